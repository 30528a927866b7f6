/** What the public may know of a task's history: times, and nothing that a run said. */
import { incidentsIn } from '../history/incidents.ts';
import { timeSpent, uptimeOf, type Span, type TimeSpent } from '../history/spans.ts';
import { rfc3339, rfc3339OrNull } from '../time/clock.ts';
import { DAY, parseDuration } from '../time/duration.ts';
import { floorTo } from '../time/range.ts';

export const DAYS_SHOWN = 90;
export const INCIDENT_DAYS = 14;
export const MOST_INCIDENTS = 20;
export const PERIODS = ['24h', '7d', '30d', '90d'] as const;

export type Period = (typeof PERIODS)[number];
export type DayState = 'operational' | 'degraded' | 'outage' | 'maintenance' | 'partial' | 'unknown';

/** Shares of a day. One slow run, or a restart, does not mark it. */
const DEGRADED_FROM = 0.01;
const PARTIAL_FROM = 0.05;

export function pastOf(spans: Span[], now: number) {
  const uptime = (period: Period): number | null =>
    uptimeOf(timeSpent(spans, { from: now - parseDuration(period), to: now }, now));
  const days = Array.from({ length: DAYS_SHOWN }, (_, i) => {
    const from = floorTo(now, DAY) - (DAYS_SHOWN - 1 - i) * DAY;
    const time = timeSpent(spans, { from, to: from + DAY }, now);
    return { date: rfc3339(from).slice(0, 10), state: dayStateOf(time), uptime: uptimeOf(time), time };
  });
  // A broken task says nothing of its target.
  const telling = spans.filter(({ standing }) => standing !== 'broken');
  return {
    uptime: { '24h': uptime('24h'), '7d': uptime('7d'), '30d': uptime('30d'), '90d': uptime('90d') },
    days,
    incidents: incidentsIn(telling, { from: now - INCIDENT_DAYS * DAY, to: Infinity }, now)
      .slice(-MOST_INCIDENTS)
      .map(({ start, end }) => ({ start: rfc3339(start), end: rfc3339OrNull(end) })),
  };
}

export type Past = ReturnType<typeof pastOf>;

function dayStateOf({ up, degraded, down, planned, unknown }: TimeSpent): DayState {
  if (down > 0) return 'outage';
  if (degraded > DEGRADED_FROM * (up + degraded)) return 'degraded';
  if (planned > 0) return 'maintenance';
  if (up === 0) return 'unknown';
  return unknown > PARTIAL_FROM * (up + degraded + unknown) ? 'partial' : 'operational';
}
