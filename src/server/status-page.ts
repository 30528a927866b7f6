import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Task } from '../engine/task.ts';
import { healthBadge, latencyBadge, uptimeBadge } from '../status-page/badge.ts';
import { PERIODS, type Period } from '../status-page/past.ts';
import { RENDER_EVERY_MS, StatusPage } from '../status-page/status-page.ts';
import { PAGE_POLICY } from '../status-page/style.ts';
import { SECOND } from '../time/duration.ts';
import type { Parts } from './parts.ts';
import type { ById } from './tasks.ts';

export type { StatusPageView } from '../status-page/view.ts';

const TYPES = { html: 'text/html', json: 'application/json', svg: 'image/svg+xml' };

/** Open to anyone. What is not on the page gets the same answer as any path that does not exist. */
export function statusPageRoutes(
  server: FastifyInstance,
  { engine: { roster }, clock, log, history, journal }: Parts,
): void {
  const page = new StatusPage({ clock, log, roster, history, journal });

  const document = (path: string, type: 'html' | 'json', summary: string): void => {
    server.get(path, { schema: { summary } }, async (_, reply) => {
      const documents = await page.documents();
      return documents ? send(reply, type, documents[type]) : notFound(reply);
    });
  };
  document('/status', 'html', 'The public status page');
  document('/status.json', 'json', 'The public status page, as data');

  const badge = (
    name: string,
    summary: string,
    usual: Period | undefined,
    draw: (task: Task, period: Period) => string | Promise<string>,
  ): void => {
    const properties = usual ? { period: { type: 'string', enum: PERIODS, default: usual } } : {};
    const options = { schema: { summary, querystring: { type: 'object', properties } }, attachValidation: true };
    server.get<ById & { Querystring: { period: Period } }>(
      `/status/badges/:id/${name}.svg`,
      options,
      async ({ params, query, validationError }, reply) => {
        const task = page.task(params.id);
        if (!task) return notFound(reply);
        if (validationError) throw validationError;
        return send(reply, 'svg', await draw(task, query.period));
      },
    );
  };
  badge('health', "A badge of a public task's state", undefined, (task) => healthBadge(page.state(task)));
  badge('uptime', "A badge of a public task's uptime", '30d', async (task, period) =>
    uptimeBadge(await page.uptime(task, period), period),
  );
  badge('latency', "A badge of a public task's median latency", '24h', async (task, period) =>
    latencyBadge(await page.latency(task, period), period),
  );
}

function send(reply: FastifyReply, type: keyof typeof TYPES, body: string | Buffer): FastifyReply {
  return reply
    .headers({
      'content-type': `${TYPES[type]}; charset=utf-8`,
      'content-security-policy': type === 'html' ? PAGE_POLICY : "default-src 'none'",
      'cache-control': `public, max-age=${RENDER_EVERY_MS / SECOND}`,
    })
    .send(body);
}

function notFound(reply: FastifyReply): FastifyReply {
  reply.callNotFound();
  return reply;
}
