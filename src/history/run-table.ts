/** Runs as the rows of a table. */
import type { Outcome, Run, RunDetails } from '../engine/run.ts';
import { parseOwnJson } from '../schema/data.ts';
import type { Range } from '../time/range.ts';
import { documentsAt, numbersAt, readerAt, tableOf, type Table } from './table.ts';

/** What is not stored is left out. */
type Row = Omit<Run, 'startedAt' | 'details' | 'cause' | 'isExtra'> & { delay: number; details: RunDetails };

/** A text that so many good runs share costs next to nothing, as the answer of a name server does. */
const SHARED_BY = 10;

export function runTable(runs: Run[]): Table {
  return tableOf(runs.map(rowOf));
}

/** For runs that are no longer recent: an `ok` one loses the free text that is its alone. */
export function agedRunTable(runs: Run[]): Table {
  const rows = runs.map(rowOf);
  const good = rows.filter(({ outcome }) => outcome === 'ok').map(({ details }) => details);
  for (const field of ['output', 'tail']) {
    const uses = new Map<unknown, number>();
    for (const details of good) uses.set(details[field], (uses.get(details[field]) ?? 0) + 1);
    for (const details of good) if ((uses.get(details[field]) ?? 0) < SHARED_BY) delete details[field];
  }
  return tableOf(rows);
}

function rowOf({
  task,
  scheduledAt,
  execution,
  startedAt,
  period,
  outcome,
  ms,
  attempts,
  commit,
  reason,
  details,
}: Run): Row {
  const delay = startedAt - scheduledAt;
  return {
    task,
    scheduledAt,
    execution,
    delay,
    period,
    outcome,
    ms,
    attempts,
    commit,
    reason,
    details: parseOwnJson<RunDetails>(details),
  };
}

export function runsAt(table: Table, rows: number[]): Run[] {
  return documentsAt<Row>(table, rows).map(
    ({ task, scheduledAt, execution, delay, period, outcome, ms, attempts, commit, reason, details }) => ({
      task,
      scheduledAt,
      execution,
      startedAt: scheduledAt + delay,
      period,
      outcome,
      ms,
      attempts,
      commit,
      reason,
      details: JSON.stringify(details),
    }),
  );
}

export function timesOf(table: Table): Float64Array {
  return numbersAt(table, 'scheduledAt');
}

export function outcomesOf(table: Table): (row: number) => Outcome {
  const outcomeAt = readerAt<Outcome>(table, 'outcome');
  return (row) => outcomeAt(row) ?? 'missed';
}

/** A run in a maintenance window, or one that a drill spoilt, says nothing of how the target does. */
export function plannedIn(table: Table): (row: number) => boolean {
  const isInMaintenance = readerAt<true>(table, 'details', 'maintenance');
  const isDrilled = readerAt<true>(table, 'details', 'drill');
  return (row) => isInMaintenance(row) ?? isDrilled(row) ?? false;
}

export function exceptionsIn(table: Table): (row: number) => boolean {
  const firstType = readerAt<string>(table, 'details', 'exceptions', 0, 'type');
  return (row) => firstType(row) !== undefined;
}

/** The rows in a range, oldest first. */
export function rowsIn(table: Table, { from, to }: Range): number[] {
  const [times, executionAt] = [timesOf(table), readerAt<string>(table, 'execution')];
  const rows: number[] = [];
  times.forEach((at, row) => at >= from && at < to && rows.push(row));
  return rows.toSorted(
    (a, b) => (times[a] ?? 0) - (times[b] ?? 0) || ((executionAt(a) ?? '') < (executionAt(b) ?? '') ? -1 : 1),
  );
}
