/** Rollups and spans as the API shows them. */
import { OUTCOMES } from '../engine/run.ts';
import { rfc3339 } from '../time/clock.ts';
import type { Range } from '../time/range.ts';
import type { Summary } from './history.ts';
import { incidentsIn } from './incidents.ts';
import { Rollup, tidy, type Measure } from './rollup.ts';
import { timeSpent, uptimeOf, type TimeSpent } from './spans.ts';

export interface Viewpoint {
  now: number;
  /** A heartbeat has no scheduling delay. */
  isScheduled: boolean;
}

const NO_RUNS = new Rollup();

export function statsView({ rollups, spans }: Summary, range: Range, { now, isScheduled }: Viewpoint) {
  const figures = figuresOf(rollups.get(0), timeSpent(spans, range, now), isScheduled);
  const incidents = incidentsIn(spans, range, now).length;
  return { from: rfc3339(range.from), to: rfc3339(range.to), ...figures, incidents };
}

export type StatsView = ReturnType<typeof statsView>;

/** Every step has a point, so that a gap shows as one. */
export function seriesView(
  { rollups, spans }: Summary,
  range: Range & { step: number },
  { now, isScheduled }: Viewpoint,
) {
  const { from, to, step } = range;
  const points = Array.from({ length: (to - from) / step }, (_, i) => {
    const at = from + i * step;
    const time = timeSpent(spans, { from: at, to: at + step }, now);
    return { at: rfc3339(at), ...figuresOf(rollups.get(at), time, isScheduled) };
  });
  return { from: rfc3339(from), to: rfc3339(to), step, points };
}

export type SeriesView = ReturnType<typeof seriesView>;

function figuresOf({ counts, measures, durations }: Rollup = NO_RUNS, time: TimeSpent, isScheduled: boolean) {
  const [ms, delay] = [measures.get('ms'), isScheduled ? measures.get('delay') : undefined];
  const [, , least = 0, most = 0] = ms ?? [];
  const [p50 = null, p90 = null, p99 = null] = durations
    .percentiles(50, 90, 99)
    .map((value) => value && Math.min(most, Math.max(least, value)));
  const outcomes = OUTCOMES.map((outcome) => [outcome, counts.get(`outcome.${outcome}`) ?? 0] as const);
  const planned = counts.get('planned') ?? 0;
  const total = (name: string): number => tidy(measures.get(name)?.[1] ?? 0);
  return {
    runs: outcomes.reduce((sum, [, count]) => sum + count, planned),
    outcomes: Object.fromEntries(outcomes),
    planned,
    p50,
    p90,
    p99,
    max: ms ? most : null,
    mean: ms ? meanOf(ms) : null,
    uptime: uptimeOf(time),
    time,
    failures: { byClass: under('class.', counts, Number), byPhase: under('phase.', counts, Number) },
    delay: delay ? { mean: meanOf(delay), max: delay[3] } : null,
    timing: under('timing.', measures, meanOf),
    bytes: total('bytes'),
    requests: total('requests'),
    exceptions: total('numbers.exceptions'),
    numbers: under('numbers.', measures, (measure) => {
      const [count, sum, min, max] = measure;
      return { count, sum: tidy(sum), min, mean: meanOf(measure), max };
    }),
  };
}

function meanOf([count, sum, min, max]: Measure): number {
  return min === max ? min : tidy(tidy(sum) / count, 6);
}

function under<Value, View>(
  prefix: string,
  all: Map<string, Value>,
  viewOf: (value: Value) => View,
): Record<string, View> {
  const found: [string, View][] = [];
  for (const [name, value] of all) if (name.startsWith(prefix)) found.push([name.slice(prefix.length), viewOf(value)]);
  return Object.fromEntries(found);
}
