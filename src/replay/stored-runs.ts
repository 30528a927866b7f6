/** Stored runs as the replay reads them: straight from their columns, since it needs few of those and many rows. */
import type { StoredValue } from '../assertions/language.ts';
import { hasVerdict, type Outcome, type RunDetails } from '../engine/run.ts';
import { outcomesOf, rowsIn, timesOf } from '../history/run-table.ts';
import { numbersAt, readerAt, type Table } from '../history/table.ts';
import type { Path } from '../schema/problem.ts';
import type { Range } from '../time/range.ts';

export interface StoredAttempt {
  outcome: Outcome;
  ms: number;
  reason: string | null;
}

/** A run is its last attempt. Only that has details. */
export interface StoredRun extends StoredAttempt, Pick<RunDetails, 'phase' | 'errorClass'> {
  scheduledAt: number;
  startedAt: number;
  period: number;
  execution: string | undefined;
  isFallback: boolean;
  earlier: readonly StoredAttempt[];
  /** Undefined if this run does not have it. */
  detail(value: StoredValue): unknown;
}

type Reader = (row: number) => unknown;

const NONE: readonly StoredAttempt[] = [];

/** Those that reached a verdict, oldest first. A drill's say nothing of the target, and are left out. */
export function storedRuns(table: Table, range: Range): StoredRun[] {
  const [times, outcomeAt] = [timesOf(table), outcomesOf(table)];
  const [delays, ms, periods, attempts] = ['delay', 'ms', 'period', 'attempts'].map((name) => numbersAt(table, name));
  const [reasonAt, executionAt] = [readerAt<string>(table, 'reason'), readerAt<string>(table, 'execution')];
  const phaseAt = readerAt<RunDetails['phase']>(table, 'details', 'phase');
  const errorClassAt = readerAt<RunDetails['errorClass']>(table, 'details', 'errorClass');
  const [isDrill, isFallback] = [readerAt(table, 'details', 'drill'), readerAt(table, 'details', 'fallback')];
  const retriedAt = retriedIn(table);
  const readers = new Map<StoredValue, Reader>();
  const readerOf = (value: StoredValue): Reader => {
    let reader = readers.get(value);
    if (!reader) readers.set(value, (reader = detailsIn(table, value)));
    return reader;
  };
  return rowsIn(table, range)
    .filter((row) => hasVerdict(outcomeAt(row)) && !isDrill(row))
    .map((row) => ({
      outcome: outcomeAt(row),
      ms: ms?.[row] ?? 0,
      reason: reasonAt(row) ?? null,
      phase: phaseAt(row),
      errorClass: errorClassAt(row),
      scheduledAt: times[row] ?? 0,
      startedAt: (times[row] ?? 0) + (delays?.[row] ?? 0),
      period: periods?.[row] || 0,
      execution: executionAt(row),
      isFallback: isFallback(row) === true,
      earlier: (attempts?.[row] ?? 1) > 1 ? retriedAt(row) : NONE,
      detail: (value) => readerOf(value)(row),
    }));
}

function detailsIn(table: Table, value: StoredValue): Reader {
  const path: Path = ['details', ...value.at];
  const [numbers, otherAt] = [numbersAt(table, ...path), readerAt(table, ...path)];
  return (row) => {
    const stored = Number.isNaN(numbers[row]) ? otherAt(row) : numbers[row];
    // Where a secret was hidden, this is not what the assertions saw.
    if (stored === undefined || (typeof stored === 'string' && stored.includes('[secret '))) return undefined;
    return value.revive ? value.revive(stored) : stored;
  };
}

function retriedIn(table: Table): (row: number) => StoredAttempt[] {
  const places: ((row: number) => StoredAttempt | undefined)[] = [];
  const readerFor = (place: number): (typeof places)[number] => {
    const path = ['details', 'retried', place];
    const [outcomeAt, reasonAt] = [
      readerAt<Outcome>(table, ...path, 'outcome'),
      readerAt<string>(table, ...path, 'reason'),
    ];
    const ms = numbersAt(table, ...path, 'ms');
    return (row) => {
      const outcome = outcomeAt(row);
      return outcome && { outcome, ms: ms[row] ?? 0, reason: reasonAt(row) ?? null };
    };
  };
  return (row) => {
    const found: StoredAttempt[] = [];
    for (;;) {
      const attempt = (places[found.length] ??= readerFor(found.length))(row);
      if (!attempt) return found;
      found.push(attempt);
    }
  };
}
