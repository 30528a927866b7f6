import type { FastifyInstance } from 'fastify';
import type { JobStatus } from '../runtime/jobs.ts';
import { listed } from '../text/words.ts';
import { rfc3339OrNull, waitAtMost } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { actionSchema, actorOf, type ActionBody } from './actor.ts';
import { HttpError, stored, type Parts } from './parts.ts';

const WAIT_MS = 20 * SECOND;

export function jobRoutes(api: FastifyInstance, { jobs, events, journal, clock }: Parts): void {
  api.get('/v1/jobs', { schema: { summary: "List the runtime's own jobs" } }, () => ({
    items: jobs.all().map(jobView),
    next: null,
  }));

  api.post<{ Params: { name: string }; Body: ActionBody }>(
    '/v1/jobs/:name/trigger',
    { config: { role: 'admin' }, schema: { summary: "Run one of the runtime's own jobs now", ...actionSchema() } },
    async (request) => {
      const [{ name }, names] = [request.params, jobs.all().map((job) => job.name)];
      if (!names.includes(name)) throw new HttpError(404, `there is no such job: try ${listed(names, 'or')}`);
      events.add({ kind: 'action.job', text: `the ${name} job was triggered`, actor: actorOf(request) }, 'info');
      await stored(journal);
      await waitAtMost(clock, WAIT_MS, jobs.run(name));
      return jobs.all().map(jobView)[names.indexOf(name)];
    },
  );
}

export function jobView({ lastRunAt, lastSuccessAt, ...rest }: JobStatus) {
  return { ...rest, lastRunAt: rfc3339OrNull(lastRunAt), lastSuccessAt: rfc3339OrNull(lastSuccessAt) };
}

export type JobView = ReturnType<typeof jobView>;
