import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Throttle } from '../access/throttle.ts';
import { MOST_PINGS_A_SECOND, type Signal } from '../engine/heartbeats/heartbeats.ts';
import { HttpError, storeChange, type Parts } from './parts.ts';
import { counted } from './refusals.ts';

interface PingRequest {
  Params: { key: string; signal?: string };
  Querystring: { run?: string; ms?: number };
  Body: Buffer | undefined;
}

export const PING_ROUTE = '/ping/:key/:signal?';

const MOST_UNKNOWN_A_MINUTE = 60;

const querystring = {
  type: 'object',
  properties: {
    run: { type: 'string', minLength: 1, maxLength: 100 },
    ms: { type: 'number', minimum: 0, maximum: 1e12 },
  },
};

/** The key in the URL is all the credential that a job needs. */
export function pingRoute(
  server: FastifyInstance,
  handler: (request: FastifyRequest<PingRequest>, reply: FastifyReply) => Promise<unknown>,
): void {
  server.route<PingRequest>({
    method: ['GET', 'HEAD', 'POST', 'PUT'],
    url: PING_ROUTE,
    config: { anyHost: true },
    schema: { summary: 'Ping a heartbeat, with start, fail or an exit code as the signal', querystring },
    handler: (request, reply) => handler(request, reply.header('cache-control', 'no-store')),
  });
}

export function pingRoutes(server: FastifyInstance, parts: Parts): void {
  const { heartbeats } = parts.engine;
  const unknown = new Throttle(parts.clock, MOST_UNKNOWN_A_MINUTE);
  pingRoute(server, async (request, reply) => {
    const task = heartbeats.find(request.params.key);
    if (!task) throw counted(unknown, reply, new HttpError(404, 'no heartbeat has this URL'));
    const status = heartbeats.receive(task, signalOf(request));
    if (status === 'too-many') throw tooManyPings(reply);
    await storeChange(parts, reply);
    return { status };
  });
}

export function signalOf({
  params: { signal = '' },
  query: { run, ms },
  headers,
  body,
}: FastifyRequest<PingRequest>): Signal {
  if (signal === 'start') return { ping: undefined, run, ms };
  const claimsJson = /^application\/json\b/i.test(headers['content-type'] ?? '');
  return { ping: { exitCode: exitCodeOf(signal), body: new TextDecoder().decode(body), claimsJson }, run, ms };
}

export function tooManyPings(reply: FastifyReply): HttpError {
  reply.header('retry-after', 1);
  return new HttpError(429, `a heartbeat takes at most ${MOST_PINGS_A_SECOND} pings a second`);
}

function exitCodeOf(signal: string): number | undefined {
  if (signal === 'fail') return undefined;
  // Windows has exit codes of 32 bits, which PowerShell shows with a sign.
  if (/^(-?\d{1,10})?$/.test(signal)) return Number(signal);
  throw new HttpError(404, 'a ping URL may be followed only by /start, /fail or an exit code');
}
