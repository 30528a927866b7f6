import { hasVerdict, isFailure, isPass, OUTCOMES, type Outcome, type Run } from '../engine/run.ts';
import type { Task } from '../engine/task.ts';
import { Histogram } from '../history/histogram.ts';
import type { Figures } from './figures.ts';
import { Buckets } from './metrics/exposition.ts';

export interface TaskTally {
  /** In the order of {@link OUTCOMES}. */
  counts: number[];
  /** Its last run that reached a verdict. */
  last: Run | undefined;
}

const newSpan = () => ({
  counts: { passed: 0, failed: 0, noVerdict: 0 },
  delays: new Histogram(),
  delayMax: 0,
  durations: new Histogram(),
  durationMax: 0,
});

/** Counts every run: for the sample under way, and for /metrics since the start. */
export class RunMeter {
  readonly counts = OUTCOMES.map(() => 0);
  readonly delays = new Buckets();
  readonly durations = new Buckets();
  /** A slot before this is a catch-up: it is late because the runtime was down. */
  schedulingSince = 0;
  readonly #tallies = new WeakMap<Task, TaskTally>();
  #span = newSpan();

  add(run: Run, task: Task | undefined): void {
    if (task) this.#tally(run, task);
    // A heartbeat's times are its job's.
    this.measure(run, task !== undefined && !task.spec.heartbeat);
  }

  /** Counts it for the process, and for no task. */
  measure(run: Run, isTimed = true): void {
    const [span, { outcome, ms }] = [this.#span, run];
    count(this.counts, outcome);
    span.counts[isPass(outcome) ? 'passed' : isFailure(outcome) ? 'failed' : 'noVerdict']++;
    if (!isTimed || run.attempts === 0) return;
    if (isPass(outcome)) {
      span.durations.add(ms);
      span.durationMax = Math.max(span.durationMax, ms);
      this.durations.add(ms);
    }
    // A run that was asked for has no slot, and may wait for the task's own.
    if (run.isExtra || run.scheduledAt < this.schedulingSince) return;
    const delay = Math.max(0, run.startedAt - run.scheduledAt);
    span.delays.add(delay);
    span.delayMax = Math.max(span.delayMax, delay);
    this.delays.add(delay);
  }

  countsOf(task: Task): readonly number[] {
    return this.#tallies.get(task)?.counts ?? [];
  }

  lastVerdictOf(task: Task): Run | undefined {
    return verdictIn(task.lastRun) ?? this.#tallies.get(task)?.last;
  }

  /** Since the call before. */
  take(): Partial<Figures> {
    const { counts, delays, delayMax, durations, durationMax } = this.#span;
    this.#span = newSpan();
    const [delayP50, delayP99] = percentilesUpTo(delayMax, delays, 50, 99);
    const [durationP50, durationP90, durationP99] = percentilesUpTo(durationMax, durations, 50, 90, 99);
    return {
      ...counts,
      ...(delays.count > 0 && { delayP50, delayP99, delayMax }),
      ...(durations.count > 0 && { durationP50, durationP90, durationP99, durationMax }),
    };
  }

  #tally(run: Run, task: Task): void {
    let tally = this.#tallies.get(task);
    if (!tally) this.#tallies.set(task, (tally = { counts: OUTCOMES.map(() => 0), last: undefined }));
    count(tally.counts, run.outcome);
    tally.last = verdictIn(task.lastRun) ?? tally.last;
  }
}

/** The middle of a bucket can be just over the greatest value in it. */
export function percentilesUpTo(max: number, histogram: Histogram, ...percents: number[]): (number | null)[] {
  return histogram.percentiles(...percents).map((value) => value && Math.min(value, max));
}

function verdictIn(run: Run | undefined): Run | undefined {
  return run && hasVerdict(run.outcome) ? run : undefined;
}

function count(counts: number[], outcome: Outcome): void {
  const index = OUTCOMES.indexOf(outcome);
  counts[index] = (counts[index] ?? 0) + 1;
}
