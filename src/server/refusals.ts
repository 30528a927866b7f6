/** What the gate and the open routes refuse alike. */
import { isIP } from 'node:net';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { hostNameIn, type Site } from '../access/site.ts';
import type { Throttle } from '../access/throttle.ts';
import { shorten } from '../text/words.ts';
import { HttpError } from './parts.ts';

export const DASHBOARD_HEADER = 'x-watchbill';

/** The client's. A trusted proxy may pass on whatever text a client wrote, which is then no address. */
export function addressOf({ ip, socket }: Pick<FastifyRequest, 'ip' | 'socket'>): string {
  return isIP(ip) === 0 || ip.includes('%') ? (socket.remoteAddress ?? 'an unknown address') : ip;
}

/** Against DNS rebinding. It is `Host` that counts, since a page may set `X-Forwarded-Host` as it likes. */
export function requireKnownHost(site: Site, { headers: { host } }: FastifyRequest): void {
  if (host === undefined) return;
  const name = hostNameIn(host);
  if (name === undefined) throw new HttpError(400, 'the Host header holds no host name');
  if (site.isKnownAs(name)) return;
  const shown = shorten(name, 253);
  throw new HttpError(403, `the runtime is not known as ${shown}: pass it --allow-host ${shown}, or --public-url`);
}

/** Against CSRF. A page elsewhere cannot add a header without a preflight, which is never granted. */
export function requireOwnPage(site: Site, { headers }: FastifyRequest): void {
  if (headers[DASHBOARD_HEADER] !== 'dashboard')
    throw new HttpError(403, `without a bearer token, a change needs the header "${DASHBOARD_HEADER}: dashboard"`);
  if (!site.isOwnOrigin(headers))
    throw new HttpError(403, "the request came from another site; if that is the runtime's own, pass it --public-url");
}

/** Counts a failure against the client's address. Gives the error, or past the limit a 429 with its words. */
export function counted(throttle: Throttle, reply: FastifyReply, error: HttpError): HttpError {
  const seconds = throttle.fail(addressOf(reply.request));
  if (seconds === undefined) return error;
  reply.header('retry-after', seconds);
  return new HttpError(429, `${error.message}, and too many such requests came from this address: wait ${seconds}s`);
}
