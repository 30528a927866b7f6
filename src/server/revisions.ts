import type { FastifyInstance, FastifyReply } from 'fastify';
import { PastRevisions } from '../engine/revisions/past.ts';
import { actionSchema, actorOf, REASON, type ActionBody } from './actor.ts';
import { complianceRoutes } from './compliance.ts';
import { storeChange, type Parts } from './parts.ts';
import { comparisonRoute } from './revision-comparison.ts';
import { markRoute } from './revision-marks.ts';
import { timelineRoute } from './revision-timeline.ts';
import { revisionView } from './status.ts';

export function revisionRoutes(api: FastifyInstance, parts: Parts): void {
  const { reconciler } = parts;
  const revision = { type: 'string', minLength: 1, maxLength: 200 };
  const outcome = async (work: Promise<void>, reply: FastifyReply) => {
    await work;
    await storeChange(parts, reply);
    return { revision: revisionView(reconciler.status) };
  };

  api.post<{ Body: ActionBody & { revision: string } }>(
    '/v1/revision/pin',
    {
      schema: {
        summary: 'Hold the runtime on a revision',
        ...actionSchema({ revision, reason: REASON }, ['revision']),
      },
    },
    (request, reply) =>
      outcome(
        reconciler.pin(request.body.revision, { reason: request.body.reason ?? null, actor: actorOf(request) }),
        reply,
      ),
  );
  api.post<{ Body: ActionBody }>(
    '/v1/revision/unpin',
    { schema: { summary: 'Follow the branch again', ...actionSchema() } },
    (request, reply) => outcome(reconciler.unpin(actorOf(request)), reply),
  );
  api.post<{ Body: ActionBody & { revision?: string } }>(
    '/v1/revision/approve',
    {
      config: { role: 'admin' },
      schema: { summary: 'Apply the revision that is held', ...actionSchema({ revision }) },
    },
    (request, reply) => outcome(reconciler.approve(request.body.revision, actorOf(request)), reply),
  );

  const past = new PastRevisions(parts.store.revisions);
  api.addHook('onClose', () => past.stop());
  timelineRoute(api, parts, past);
  comparisonRoute(api, parts, past);
  markRoute(api, parts);
  complianceRoutes(api, parts);
}
