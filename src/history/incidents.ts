import type { Range } from '../time/range.ts';
import type { Span } from './spans.ts';

/** From a run that failed to the next that passed. A gap does not end one, since nothing says that it is over. */
export interface Incident {
  start: number;
  /** Null while no run has passed. */
  end: number | null;
  /** `broken` if the task itself was at fault throughout. */
  kind: 'down' | 'broken';
  runs: number;
  /** How much of it those runs vouch for, in milliseconds. */
  ms: number;
}

/** Those that touch a range, oldest first. */
export function incidentsIn(spans: Span[], range: Range, now: number): Incident[] {
  const incidents: Incident[] = [];
  let open: Incident | undefined;
  for (const { from, to, standing, runs } of spans) {
    if (standing === 'down' || standing === 'broken') {
      if (!open) incidents.push((open = { start: from, end: null, kind: standing, runs: 0, ms: 0 }));
      if (standing === 'down') open.kind = standing;
      open.runs += runs;
      open.ms += Math.max(0, Math.min(to, now) - from);
    } else if (open && standing !== 'planned-failure') {
      open.end = from;
      open = undefined;
    }
  }
  return incidents.filter(({ start, end }) => start < range.to && (end ?? Infinity) > range.from);
}
