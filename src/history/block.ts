import type { Block } from '../store/runs.ts';
import { DAY, HOUR, MINUTE } from '../time/duration.ts';
import { ALL_TIME, floorTo } from '../time/range.ts';
import { pack } from './packing.ts';
import { Rollups } from './rollup.ts';
import { exceptionsIn, outcomesOf, timesOf } from './run-table.ts';
import { packSpans, spansOf } from './spans.ts';
import type { Table } from './table.ts';

/** Fewer runs than this add up about as fast as their rollup is read, and take less room. */
const RUNS_WORTH_A_ROLLUP = 40;
const BYTES_PER_PLAIN_RUN = 160;
const BYTES_PER_COLUMN = 300;
const BYTES_PER_VALUE = 4;

/** A block holds all that is known of its runs, so blocks can be added, merged and purged with no regard to others. */
export function blockOf(table: Table): Block {
  const [times, outcomeAt, hasExceptions] = [timesOf(table), outcomesOf(table), exceptionsIn(table)];
  let [first, last, troubles, exceptions] = [Infinity, -Infinity, 0, 0];
  times.forEach((at, row) => {
    first = Math.min(first, at);
    last = Math.max(last, at);
    if (outcomeAt(row) !== 'ok') troubles++;
    if (hasExceptions(row)) exceptions++;
  });
  const weight = weightOf(table);
  const rollups = (grain: number): Buffer | null => {
    const starts = new Set<number>();
    for (const at of times) starts.add(floorTo(at, grain));
    if (weight < starts.size * RUNS_WORTH_A_ROLLUP) return null;
    const all = new Rollups(ALL_TIME, grain);
    all.addRuns(table);
    return all.pack();
  };
  return {
    first_at: first,
    last_at: last,
    weight,
    troubles,
    exceptions,
    spans: packSpans(spansOf(table)),
    by_day: rollups(DAY),
    by_hour: rollups(HOUR),
    by_five_minutes: rollups(5 * MINUTE),
    by_minute: rollups(MINUTE),
    runs: pack(table),
  };
}

/** The work that it is to read or rewrite, in plain runs. Long texts and many names make it more than its length. */
function weightOf({ length, columns }: Table): number {
  let bytes = 0;
  for (const { rows, texts = [] } of columns)
    bytes += texts.reduce((sum, text) => sum + text.length, BYTES_PER_COLUMN + rows.length * BYTES_PER_VALUE);
  return Math.max(length, Math.ceil(bytes / BYTES_PER_PLAIN_RUN));
}
