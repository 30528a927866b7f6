import type { FastifyInstance } from 'fastify';
import type { Finding } from '../config/finding.ts';
import type { ComplianceReport } from '../engine/revisions/compliance-report.ts';
import { pageParameters, type Page, type PageQuery } from './paging.ts';
import { HttpError, type Parts } from './parts.ts';

export interface ComplianceView extends ComplianceReport {
  /** The applied revision. Null for files on disk. */
  commit: string | null;
}

export type FindingsView = Page<Finding>;

export function complianceRoutes(api: FastifyInstance, { reconciler, loader }: Parts): void {
  const about = { summary: 'Lint findings by rule and by owner, and waivers', querystring: { type: 'object' } };
  api.get('/v1/compliance', { schema: about }, async (): Promise<ComplianceView> => {
    await reconciler.settled();
    const commit = reconciler.status.applied?.commit ?? null;
    return { commit, ...((await loader.call.compliance()) ?? notAtHand()) };
  });

  const filters = {
    task: { type: 'string' },
    rule: { type: 'string' },
    owner: { type: 'string', description: 'A primary owner. Empty for the findings that have none.' },
  };
  const schema = {
    summary: 'The lint findings of the applied revision',
    querystring: { type: 'object', properties: { ...pageParameters('^\\d{1,9}$'), ...filters } },
  };
  api.get<{ Querystring: PageQuery & { task?: string; rule?: string; owner?: string } }>(
    '/v1/findings',
    { schema },
    async ({ query: { limit, cursor = '0', task, rule, owner } }): Promise<FindingsView> => {
      const offset = Number(cursor);
      await reconciler.settled();
      const query = { offset, limit, task, rule, owner: owner === '' ? null : owner };
      const page = (await loader.call.findings(query)) ?? notAtHand();
      return { items: page.findings, next: page.isLast ? null : String(offset + limit) };
    },
  );
}

function notAtHand(): never {
  throw new HttpError(503, 'the files of the applied revision are not at hand, so it cannot be linted');
}
