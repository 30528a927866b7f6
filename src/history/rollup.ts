/** What the runs of one task in a stretch of time add up to. Rollups of any two sets of runs merge into that of both. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { isFailure, isPass } from '../engine/run.ts';
import { parseOwnJson } from '../schema/data.ts';
import { floorTo, type Range } from '../time/range.ts';
import { Histogram, type PackedHistogram } from './histogram.ts';
import { outcomesOf, plannedIn, timesOf } from './run-table.ts';
import { numbersAt, readerAt, type Column, type Table } from './table.ts';

export type Measure = [count: number, sum: number, min: number, max: number];

type PackedRollup = [
  at: number,
  counts: [string, number][],
  measures: [string, ...Measure][],
  durations: PackedHistogram,
];

/** A job that puts an id or a date in the names of its numbers has no end of them. */
const MOST_MEASURES = 210;

export class Rollup {
  /** Of runs, by `outcome.NAME`, and of failures by `class.NAME` and `phase.NAME`. A planned run counts as `planned` alone. */
  readonly counts = new Map<string, number>();
  /** `delay`, `bytes`, `requests` and `numbers.NAME`; and over the runs that are in `durations`, `ms` and `timing.PHASE`. */
  readonly measures = new Map<string, Measure>();
  /** Of the runs in which the main probe passed. */
  readonly durations = new Histogram();

  count(name: string, count = 1): void {
    this.counts.set(name, (this.counts.get(name) ?? 0) + count);
  }

  measure(name: string, count: number, sum: number, min: number, max: number): void {
    const known = this.measures.get(name);
    if (!known) {
      if (this.measures.size < MOST_MEASURES || !name.startsWith('numbers.') || name === 'numbers.exceptions')
        this.measures.set(name, [count, sum, min, max]);
      return;
    }
    known[0] += count;
    known[1] += sum;
    known[2] = Math.min(known[2], min);
    known[3] = Math.max(known[3], max);
  }
}

/** A rollup for each step of a range that has any run. A step of Infinity gives one, at 0. */
export class Rollups {
  readonly byStart = new Map<number, Rollup>();
  readonly #range: Range;
  readonly #step: number;

  constructor(range: Range, step: number) {
    this.#range = range;
    this.#step = step;
  }

  addRuns(table: Table): void {
    const [times, attempts, ms] = [timesOf(table), numbersAt(table, 'attempts'), numbersAt(table, 'ms')];
    const [outcomeAt, isPlanned] = [outcomesOf(table), plannedIn(table)];
    const [classAt, phaseAt, isFallback] = ['errorClass', 'phase', 'fallback'].map((field) =>
      readerAt<string | true>(table, 'details', field),
    );
    const [attempted, timed]: [(Rollup | undefined)[], (Rollup | undefined)[]] = [[], []];
    const { from, to } = this.#range;
    for (let row = 0; row < table.length; row++) {
      const [at, outcome] = [times[row] ?? 0, outcomeAt(row)];
      const rollup = at >= from && at < to ? this.#at(at) : undefined;
      const isCounted = rollup && !isPlanned(row);
      attempted.push(attempts[row] ? rollup : undefined);
      timed.push(isCounted && isPass(outcome) && !isFallback?.(row) ? rollup : undefined);
      timed[row]?.durations.add(ms[row] ?? 0);
      rollup?.count(isCounted ? (outcome === 'ok' ? 'outcome.ok' : `outcome.${outcome}`) : 'planned');
      if (!isCounted || !isFailure(outcome)) continue;
      rollup.count(`class.${classAt?.(row) ?? 'unknown'}`);
      rollup.count(`phase.${phaseAt?.(row) ?? 'unknown'}`);
    }
    for (const column of table.columns) {
      const name = (column.path[0] === 'details' ? column.path.slice(1) : column.path).join('.');
      if (column.texts) continue;
      if (/^(ms$|timing\.)/.test(name)) addMeasure(name, column, timed);
      else if (/^((delay|bytes|requests)$|numbers\.)/.test(name)) addMeasure(name, column, attempted);
    }
  }

  /** Each of the rollups must lie within one step, and wholly inside or outside the range. */
  addPacked(packed: Uint8Array): void {
    const { from, to } = this.#range;
    for (const [at, counts, measures, durations] of parseOwnJson<PackedRollup[]>(inflateRawSync(packed).toString())) {
      if (this.#step !== Infinity && (at < from || at >= to)) continue;
      const rollup = this.#at(at);
      for (const count of counts) rollup.count(...count);
      for (const measure of measures) rollup.measure(...measure);
      rollup.durations.merge(durations);
    }
  }

  pack(): Buffer {
    const all = Array.from(this.byStart, ([at, { counts, measures, durations }]): PackedRollup => {
      const tidied = Array.from(measures, ([name, [count, sum, min, max]]): [string, ...Measure] => [
        name,
        count,
        tidy(sum),
        min,
        max,
      ]);
      return [at, [...counts], tidied, durations.pack()];
    });
    return deflateRawSync(JSON.stringify(all));
  }

  #at(time: number): Rollup {
    const start = this.#step === Infinity ? 0 : floorTo(time, this.#step);
    let rollup = this.byStart.get(start);
    if (!rollup) this.byStart.set(start, (rollup = new Rollup()));
    return rollup;
  }
}

/** Neighbouring rows mostly share a rollup, and are added to it together. */
function addMeasure(name: string, { rows, values }: Column, rollupOf: (Rollup | undefined)[]): void {
  for (let i = 0; i < rows.length;) {
    const rollup = rollupOf[rows[i] ?? 0];
    let [count, sum, min, max] = [0, 0, Infinity, -Infinity];
    for (; i < rows.length && rollupOf[rows[i] ?? 0] === rollup; i++, count++) {
      const value = values[i] ?? 0;
      sum += value;
      if (value < min) min = value;
      if (value > max) max = value;
    }
    rollup?.measure(name, count, sum, min, max);
  }
}

/** Drops the digits that adding fractions makes up. */
export function tidy(value: number, digits = 12): number {
  // JSON has no infinity.
  if (!Number.isFinite(value)) return Math.sign(value || 0) * Number.MAX_VALUE;
  return Number.isInteger(value) ? value : Number(value.toPrecision(digits));
}
