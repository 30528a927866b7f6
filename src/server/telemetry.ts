import type { FastifyInstance } from 'fastify';
import { figuresOf, type Figures } from '../telemetry/figures.ts';
import type { Sample } from '../telemetry/sampler.ts';
import { NAME_PATTERN } from '../text/names.ts';
import { rfc3339, rfc3339OrNull, within } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { actionSchema } from './actor.ts';
import { HttpError, type Parts } from './parts.ts';
import { RANGE_PARAMETERS, steppedRangeOf, type RangeQuery } from './range.ts';
import { switchRoutes } from './switches.ts';

type SeriesQuery = RangeQuery & { worker?: string };

const STORE_WAIT_MS = 5 * SECOND;

export function telemetryRoutes(api: FastifyInstance, parts: Parts): void {
  const { sampler } = parts.telemetry;
  api.get('/v1/engine', { schema: { summary: "Give the engine's latest sample" } }, async () =>
    sampleView(sampler.latest ?? (await sampler.sample()), parts),
  );
  api.post('/v1/engine/sample', { schema: { summary: 'Sample the engine now', ...actionSchema() } }, async () =>
    sampleView(await sampler.sample(), parts),
  );

  const querystring = {
    type: 'object',
    properties: { ...RANGE_PARAMETERS, worker: { type: 'string', pattern: NAME_PATTERN } },
    additionalProperties: false,
  };
  const schema = { summary: "Give the points of the engine's charts", querystring };
  api.get<{ Querystring: SeriesQuery }>('/v1/engine/series', { schema }, ({ query }) => seriesView(query, parts));

  switchRoutes(api, parts);
}

async function seriesView(query: SeriesQuery, { telemetry, clock, worker: own }: Parts) {
  const [now, { worker = own }] = [clock.now(), query];
  const found = await within(
    clock,
    STORE_WAIT_MS,
    telemetry.sampler.series.read(steppedRangeOf(query, now), now, worker),
  );
  if (!found) throw new HttpError(503, 'the store does not answer');
  const points = found.rows.map(({ at, row }) => figuresView(figuresOf(row), { at: rfc3339(at) }));
  return { worker, from: rfc3339(found.from), to: rfc3339(found.to), step: found.step, points };
}

export type EngineSeries = Awaited<ReturnType<typeof seriesView>>;

function sampleView(sample: Sample | undefined, { telemetry: { lastReloadMs }, worker }: Parts) {
  if (!sample) throw new HttpError(503, 'the runtime is still starting');
  const { from, to, figures, threads } = sample;
  return { worker, ...figuresView(figures, { from: rfc3339(from), to: rfc3339(to) }), lastReloadMs, threads };
}

export type SampleView = ReturnType<typeof sampleView>;

function figuresView<When extends object>(figures: Figures, when: When) {
  const { passed, failed, startedAt } = figures;
  const judged = (passed ?? 0) + (failed ?? 0);
  return {
    ...figures,
    ...when,
    startedAt: rfc3339OrNull(startedAt),
    successRate: judged > 0 ? (passed ?? 0) / judged : null,
  };
}
