import { promisify } from 'node:util';
import { constants, gzip } from 'node:zlib';
import type { FastifyReply, FastifyRequest } from 'fastify';

export const QUICK_GZIP = { level: constants.Z_BEST_SPEED };

/** Says whether the client takes gzip, and if so marks the reply as that. */
export function agreeOnGzip({ headers }: FastifyRequest, reply: FastifyReply): boolean {
  const isTaken = /\bgzip\b(?!\s*;\s*q=0(?!\.\d*[1-9]))/i.test(headers['accept-encoding'] ?? '');
  reply.header('vary', 'accept-encoding');
  if (isTaken) reply.header('content-encoding', 'gzip');
  return isTaken;
}

/** An `onSend` hook. Not for a reply that holds a credential, which its compressed size can give away. */
export async function gzipReply(request: FastifyRequest, reply: FastifyReply, payload: unknown): Promise<unknown> {
  const isWhole = typeof payload === 'string' || Buffer.isBuffer(payload);
  return isWhole && agreeOnGzip(request, reply) ? promisify(gzip)(payload, QUICK_GZIP) : payload;
}
