/** Serves the built dashboard from the package. It holds no data, so it needs no sign-in. */
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { PACKAGE_ROOT } from '../package-root.ts';
import { gzipReply } from './gzip.ts';
import { HttpError, type Parts } from './parts.ts';

const BUILT = new URL('dist/web/', PACKAGE_ROOT);

const PAGES = [
  '/',
  '/tasks/:id',
  '/tasks/:id/:tab',
  '/alerts',
  '/revisions',
  '/revisions/compare',
  '/compliance',
  '/cluster',
  '/cluster/assignments',
  '/cluster/rebalances',
  '/cluster/conflicts',
  '/cluster/workers/:name',
  '/engine',
  '/engine/audit',
  '/edit',
  '/sign-in',
];

const TYPES: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

export function dashboardRoutes(server: FastifyInstance, { site: { prefix } }: Pick<Parts, 'site'>): void {
  for (const page of PAGES) {
    server.get(page, async (_, reply) => {
      // With no prefix known, a relative path works behind any proxy.
      const root = prefix ? `${prefix}/` : '../'.repeat(page.split('/').length - 2) || './';
      const html = await readFile(new URL('index.html', BUILT), 'utf8');
      reply.type('text/html; charset=utf-8').header('cache-control', 'no-store');
      return html.replaceAll('"./assets/', () => `"${root}assets/`);
    });
  }

  server.get<{ Params: { name: string } }>('/assets/:name', { onSend: gzipReply }, async ({ params }, reply) => {
    const type = /^[\w-]+\.\w+$/.test(params.name) && TYPES[extname(params.name)];
    const bytes = type && (await readFile(new URL(`assets/${params.name}`, BUILT)).catch(() => undefined));
    if (!type || !bytes) throw new HttpError(404, 'there is no such file');
    // A file's name holds the hash of its content.
    return reply.type(`${type}; charset=utf-8`).header('cache-control', 'max-age=31536000, immutable').send(bytes);
  });
}
