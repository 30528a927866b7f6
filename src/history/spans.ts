/** How a task stood over time. A verdict stands until the next one, or for its period: what is left is unknown. */
import { hasVerdict, isPass, type Outcome } from '../engine/run.ts';
import { parseOwnJson } from '../schema/data.ts';
import { ALL_TIME, type Range } from '../time/range.ts';
import { outcomesOf, plannedIn, rowsIn, timesOf } from './run-table.ts';
import { numbersAt, readerAt, type Table } from './table.ts';

/** Stored by their places in this list. */
const STANDINGS = ['up', 'degraded', 'down', 'broken', 'planned-pass', 'planned-failure'] as const;

export type Standing = (typeof STANDINGS)[number];

export interface Span extends Range {
  standing: Standing;
  runs: number;
}

/** In milliseconds. A broken task tells nothing of its target, so that time is unknown. */
export type TimeSpent = Record<'up' | 'degraded' | 'down' | 'planned' | 'unknown', number>;

/** A step of the clock moves slots by a few milliseconds. */
const SEAM_MS = 20;

/** They may overlap until they are joined. */
export function spansOf(table: Table): Span[] {
  const [times, periods] = [timesOf(table), numbersAt(table, 'period')];
  const [outcomeAt, isPlanned] = [outcomesOf(table), plannedIn(table)];
  const executionAt = readerAt<string>(table, 'execution');
  const spans: Span[] = [];
  let execution: string | undefined;
  for (const row of rowsIn(table, ALL_TIME)) {
    const [from, outcome] = [times[row] ?? 0, outcomeAt(row)];
    if (!hasVerdict(outcome)) continue;
    const span = { from, to: from + (periods[row] || 0), standing: standingOf(outcome, isPlanned(row)), runs: 1 };
    // Between two executions the task may have run under another id, whose spans must fit in.
    if (executionAt(row) === execution) append(spans, span);
    else spans.push(span);
    execution = executionAt(row);
  }
  return spans;
}

function standingOf(outcome: Outcome, isPlanned: boolean): Standing {
  if (isPlanned) return isPass(outcome) ? 'planned-pass' : 'planned-failure';
  return outcome === 'ok' ? 'up' : outcome === 'warn' ? 'degraded' : outcome === 'error' ? 'broken' : 'down';
}

/** In order, and with no overlap. Takes the spans over. */
export function joinSpans(lists: Span[][]): Span[] {
  const spans: Span[] = [];
  for (const span of lists.flat().toSorted((a, b) => a.from - b.from)) append(spans, span);
  return spans;
}

function append(spans: Span[], next: Span): void {
  const last = spans.at(-1);
  if (last && next.from <= last.to + SEAM_MS) {
    last.to = next.from;
    if (last.standing === next.standing) {
      last.to = next.to;
      last.runs += next.runs;
      return;
    }
  }
  spans.push(next);
}

export function packSpans(spans: Span[]): string {
  return JSON.stringify(
    spans.flatMap(({ from, to, standing, runs }, i) => [
      from - (spans[i - 1]?.to ?? 0),
      to - from,
      STANDINGS.indexOf(standing),
      runs,
    ]),
  );
}

export function unpackSpans(json: string): Span[] {
  const flat = parseOwnJson<number[]>(json);
  const spans: Span[] = [];
  for (let i = 0, to = 0; i < flat.length; i += 4) {
    const from = to + (flat[i] ?? 0);
    to = from + (flat[i + 1] ?? 0);
    spans.push({ from, to, standing: STANDINGS[flat[i + 2] ?? 0] ?? 'broken', runs: flat[i + 3] ?? 0 });
  }
  return spans;
}

/** Time that has not come yet counts for nothing. */
export function timeSpent(spans: Span[], { from, to: end }: Range, now: number): TimeSpent {
  const to = Math.max(from, Math.min(end, now));
  const time = { up: 0, degraded: 0, down: 0, planned: 0, unknown: to - from };
  for (let i = firstEndingAfter(spans, from), span = spans[i]; span && span.from < to; span = spans[++i]) {
    const { standing } = span;
    if (standing === 'broken') continue;
    const ms = Math.min(span.to, to) - Math.max(span.from, from);
    time[standing === 'planned-pass' || standing === 'planned-failure' ? 'planned' : standing] += ms;
    time.unknown -= ms;
  }
  return time;
}

function firstEndingAfter(spans: Span[], time: number): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((spans[middle]?.to ?? Infinity) > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The share of the known time in which it was not down. Null when none is known. */
export function uptimeOf({ up, degraded, down }: TimeSpent): number | null {
  return up + degraded + down === 0 ? null : (up + degraded) / (up + degraded + down);
}
