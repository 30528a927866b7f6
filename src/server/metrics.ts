import { pipeline, Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import type { FastifyInstance } from 'fastify';
import { engineMetrics } from '../telemetry/metrics/engine.ts';
import { CONTENT_TYPE } from '../telemetry/metrics/exposition.ts';
import { taskMetrics } from '../telemetry/metrics/tasks.ts';
import { agreeOnGzip, QUICK_GZIP } from './gzip.ts';
import { HttpError, type Parts } from './parts.ts';

interface Query {
  tasks: boolean;
  engine: boolean;
  tag: string[];
}

const QUERY = {
  type: 'object',
  properties: {
    tasks: { type: 'boolean', default: true },
    engine: { type: 'boolean', default: true },
    tag: { type: 'array', items: { type: 'string' }, default: [] },
  },
  additionalProperties: false,
};

export function metricsRoute(api: FastifyInstance, parts: Parts): void {
  async function* page({ engine, tasks }: Query, tags: Record<string, string>): AsyncGenerator<string> {
    if (engine) yield engineMetrics(parts);
    if (tasks) yield* taskMetrics(parts.engine.roster.tasks(), tags, parts.telemetry.runs);
  }

  const schema = { summary: 'Give metrics, as Prometheus text', querystring: QUERY };
  const options = { config: { role: 'viewer' }, schema } as const;
  api.get<{ Querystring: Query }>('/metrics', options, (request, reply) => {
    const text = Readable.from(page(request.query, tagsIn(request.query.tag)), { objectMode: false });
    reply.type(CONTENT_TYPE);
    // An error on either side destroys the stream that is sent, which Fastify deals with.
    return reply.send(agreeOnGzip(request, reply) ? pipeline(text, createGzip(QUICK_GZIP), () => undefined) : text);
  });
}

function tagsIn(pairs: string[]): Record<string, string> {
  const tags = new Map<string, string>();
  for (const pair of pairs) {
    const at = pair.indexOf('=');
    if (at < 1) throw new HttpError(400, 'tag must be key=value, such as env=prod');
    const key = pair.slice(0, at);
    if (tags.has(key)) throw new HttpError(400, `a task must have every tag given, and has only one ${key}`);
    tags.set(key, pair.slice(at + 1));
  }
  return Object.fromEntries(tags);
}
