/** The server of a cluster's node. It answers for its own health, and has the manager answer the rest. */
import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Throttle } from '../access/throttle.ts';
import type { Answer, Question } from '../cluster/relay/exchange.ts';
import { MOST_PINGS_A_SECOND, type Signal } from '../engine/heartbeats/heartbeats.ts';
import { messageOf } from '../text/errors.ts';
import { within } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { baseServer, takeBodiesAsBytes } from './base.ts';
import { HttpError, type Parts } from './parts.ts';
import { pingRoute, signalOf, tooManyPings } from './pings.ts';

export interface FrontParts extends Pick<Parts, 'site' | 'proxy' | 'log' | 'clock'> {
  /** Each gives the reason why it is not. */
  whyUnhealthy: () => string | undefined;
  whyUnready: () => string | undefined;
  /** The API, if this node is the manager. */
  ownServer(): FastifyInstance | undefined;
  /** Rejects if no manager has taken it up in the time given. */
  ask(question: Question, patienceMs?: number): Promise<Answer>;
  isPingKey(key: string): boolean;
  /** For the manager to hear later. Gives whether it is safe. */
  keepPing(key: string, signal: Signal, at: number): Promise<boolean>;
}

/** A job should not wait for an election. */
const PING_PATIENCE_MS = 2 * SECOND;
/** Only the manager can tell who has a token, so anyone can fill these. */
const MOST_AT_ONCE = 256;
const EVERYTHING_ELSE = '/*';

export function createFront(parts: FrontParts): FastifyInstance {
  const { clock } = parts;
  const server = baseServer(parts);
  takeBodiesAsBytes(server);
  for (const [path, why] of [
    ['/healthz', parts.whyUnhealthy],
    ['/readyz', parts.whyUnready],
  ] as const)
    server.get(path, () => {
      const reason = why();
      if (reason !== undefined) throw new HttpError(503, reason);
      return { status: 'ok' };
    });

  let underWay = 0;
  const ask = async (request: FastifyRequest, patienceMs?: number): Promise<Answer> => {
    if (underWay >= MOST_AT_ONCE) throw new HttpError(503, `${MOST_AT_ONCE} requests wait for the manager already`);
    underWay++;
    try {
      return await parts.ask(questionOf(request), patienceMs);
    } catch (error) {
      throw new HttpError(503, messageOf(error));
    } finally {
      underWay--;
    }
  };

  const kept = new Throttle(clock, 60 * MOST_PINGS_A_SECOND);
  pingRoute(server, async (request, reply) => {
    const [{ key }, at] = [request.params, clock.now()];
    const answer = await within(clock, PING_PATIENCE_MS, ask(request, PING_PATIENCE_MS)).catch(() => undefined);
    if (answer && answer.status < 500) return pass(answer, reply);
    if (!parts.isPingKey(key)) throw new HttpError(503, 'no manager answers, and this node knows no such heartbeat');
    if (kept.fail(key) !== undefined) throw tooManyPings(reply);
    if (!(await parts.keepPing(key, signalOf(request), at))) throw new HttpError(503, 'the ping could not be stored');
    return { status: 'ok' };
  });

  const onRequest = (request: FastifyRequest, reply: FastifyReply, next: () => void): void => {
    const own = parts.ownServer();
    if (!own) return next();
    request.raw.url = request.originalUrl;
    own.routing(request.raw, reply.hijack().raw);
  };
  server.all(EVERYTHING_ELSE, { onRequest }, async (request, reply) => pass(await ask(request), reply));
  return server;
}

function questionOf({ method, originalUrl: url, raw: { rawHeaders }, body, socket }: FastifyRequest): Question {
  return {
    method,
    url,
    rawHeaders,
    body: body instanceof Buffer ? body : Buffer.alloc(0),
    address: socket.remoteAddress,
  };
}

function pass({ status, rawHeaders, body }: Answer, reply: FastifyReply): FastifyReply {
  for (let i = 0; i < rawHeaders.length; i += 2) reply.header(rawHeaders[i] ?? '', rawHeaders[i + 1]);
  return reply.code(status).send(Readable.from(body, { objectMode: false }));
}
