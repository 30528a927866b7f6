import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Outcome, Run } from '../engine/run.ts';
import type { Only, RunReader, Window } from '../store/runs.ts';
import { ALL_TIME, type Range } from '../time/range.ts';
import { unpack } from './packing.ts';
import { Rollups, type Rollup } from './rollup.ts';
import { exceptionsIn, outcomesOf, rowsIn, runsAt, runTable, timesOf } from './run-table.ts';
import { joinSpans, spansOf, unpackSpans, type Span } from './spans.ts';
import { joined } from './table.ts';

export interface RunQuery {
  range: Range;
  first: 'oldest' | 'newest';
  outcomes?: Outcome[] | undefined;
  withExceptions?: boolean;
  /** Only those that were scheduled at these times. */
  at?: Set<number>;
  /** How many to give at a time, at most. */
  size?: number;
}

export interface Summary {
  /** By the start of their step. */
  rollups: Map<number, Rollup>;
  /** They cover the range, and may reach beyond it. */
  spans: Span[];
}

const RUNS_AT_ONCE = 1000;
/** Alerts are decided on this thread too. */
const LONGEST_TURN_MS = 10;

/** Answers questions about runs, whether or not they have been compacted. */
export class History {
  readonly #reader: RunReader;

  constructor(reader: RunReader) {
    this.#reader = reader;
  }

  /** Splits a range into parts that are quick to read. Compaction between two of them neither hides nor repeats a run. */
  async *windows(ids: string[], query: RunQuery): AsyncGenerator<Window & { range: Range }> {
    const { first, outcomes, withExceptions, size = RUNS_AT_ONCE } = query;
    const only: Only = withExceptions ? 'exceptions' : outcomes && !outcomes.includes('ok') ? 'troubles' : undefined;
    for (let left = query.range; left.from < left.to;) {
      const range = await this.#reader.endOf(ids, left, first, size, only);
      yield { range, ...(await this.#reader.window(ids, range, only)) };
      left = first === 'oldest' ? { ...left, from: range.to } : { ...left, to: range.from };
    }
  }

  async *runs(ids: string[], query: RunQuery): AsyncGenerator<Run[]> {
    const { first, outcomes, withExceptions, at, size = RUNS_AT_ONCE } = query;
    for await (const { range, rows, blocks } of this.windows(ids, query)) {
      const tables = [...blocks.map(unpack), ...(rows.length > 0 ? [runTable(rows)] : [])];
      const table = tables[0] && tables.length === 1 ? tables[0] : joined(tables);
      const [times, outcomeAt, hasExceptions] = [timesOf(table), outcomesOf(table), exceptionsIn(table)];
      const wanted = rowsIn(table, range).filter(
        (row) =>
          (outcomes?.includes(outcomeAt(row)) ?? true) &&
          (!withExceptions || hasExceptions(row)) &&
          (at?.has(times[row] ?? 0) ?? true),
      );
      if (first === 'newest') wanted.reverse();
      for (let i = 0; i < wanted.length; i += size) {
        if (i > 0) await nextTurn();
        yield runsAt(table, wanted.slice(i, i + size));
      }
    }
  }

  /** Newest first. `isWanted` may pass over a few. */
  async latest(
    ids: string[],
    count: number,
    query?: Partial<RunQuery>,
    isWanted: (run: Run) => boolean = () => true,
  ): Promise<Run[]> {
    const found: Run[] = [];
    for await (const runs of this.runs(ids, { range: ALL_TIME, ...query, first: 'newest', size: count + 1 }))
      if (found.push(...runs.filter(isWanted)) >= count) break;
    return found.slice(0, count);
  }

  /** A step must be whole minutes, with the range on it; or Infinity, for one rollup of any range. */
  async summary(ids: string[], range: Range, step: number): Promise<Summary> {
    const rollups = new Rollups(range, step);
    return { spans: await this.#read(ids, range, step, rollups), rollups: rollups.byStart };
  }

  spans(ids: string[]): Promise<Span[]> {
    return this.#read(ids, ALL_TIME);
  }

  async #read(ids: string[], range: Range, step?: number, rollups?: Rollups): Promise<Span[]> {
    const spans: Span[][] = [];
    for (const id of ids) {
      const { rows, blocks } = await this.#reader.digest(id, range, step);
      let turnBegan = performance.now();
      for (const block of blocks) {
        spans.push(unpackSpans(block.spans));
        if (block.rollups) rollups?.addPacked(block.rollups);
        if (block.runs) rollups?.addRuns(unpack(block.runs));
        if (performance.now() - turnBegan > LONGEST_TURN_MS) turnBegan = await nextTurn().then(() => performance.now());
      }
      for (let i = 0; i < rows.length; i += RUNS_AT_ONCE) {
        if (i > 0) await nextTurn();
        const table = runTable(rows.slice(i, i + RUNS_AT_ONCE));
        spans.push(spansOf(table));
        rollups?.addRuns(table);
      }
    }
    return joinSpans(spans);
  }
}
