import type { Roster } from '../engine/roster.ts';
import { isPass, type Run } from '../engine/run.ts';
import { idsOf, type Task } from '../engine/task.ts';
import type { LatencyRule, Monitors } from '../monitors/monitors.ts';
import { DAY, formatDuration, HOUR } from '../time/duration.ts';
import { floorTo } from '../time/range.ts';
import type { Histogram } from './histogram.ts';
import type { History } from './history.ts';

type LatencyMonitor = Pick<Monitors, 'latencyRule' | 'slowTasks' | 'reportLatency'>;

const BASELINE_DAYS = 7;
/** The shortest of these that holds enough runs is the present. */
const WINDOWS = [1, 2, 6, 12, 24].map((hours) => hours * HOUR);
/** Beyond those that chance explains: the P99 of a few hundred runs is set by two or three of them. */
const SLOW_RUNS_TO_FIRE = 5;
const SLOW_RUNS_TO_STAY = 2;
const DEVIATIONS = 4;

interface Baseline {
  day: number;
  /** Infinite for a task with too little history. */
  p99: number;
  /** The P99 that is too slow, and the share of runs that are slower than that on a usual day. */
  limit: number;
  slowShare: number;
}

/** Compares each task's P99 with its own past. Only a task that has just had a slow run is looked at. */
export class Baselines {
  readonly #roster: Roster;
  readonly #history: History;
  readonly #monitor: LatencyMonitor;
  readonly #known = new WeakMap<Task, Baseline>();
  readonly #suspects = new Set<Task>();

  constructor(roster: Roster, history: History, monitor: LatencyMonitor) {
    this.#roster = roster;
    this.#history = history;
    this.#monitor = monitor;
  }

  see({ outcome, ms, startedAt }: Run, task: Task): void {
    const known = this.#known.get(task);
    const baseline = known?.day === floorTo(startedAt, DAY) ? known.p99 : 0;
    if (ms <= baseline || !isPass(outcome)) return;
    const rule = this.#monitor.latencyRule(task);
    if (rule && ms > limitOf(baseline, rule)) this.#suspects.add(task);
  }

  async round(rest: () => Promise<void>): Promise<void> {
    const slow = new Set(this.#monitor.slowTasks());
    for (const task of new Set([...slow, ...this.#suspects])) {
      this.#suspects.delete(task);
      await this.#judge(task, slow.has(task));
      await rest();
    }
  }

  async #judge(task: Task, isFiring: boolean): Promise<void> {
    const rule = this.#monitor.latencyRule(task);
    const baseline = rule && (await this.#baselineOf(task, rule));
    if (!baseline || baseline.p99 === Infinity) return this.#monitor.reportLatency(task, undefined);
    const present = await this.#presentOf(task, rule);
    // Too few runs say neither that it is slow nor that it is well again.
    if (!present) return;
    const { durations, window } = present;
    const [p99, usual] = [p99Of(durations), baseline.slowShare * durations.count];
    const [bar, runs] = isFiring
      ? [(baseline.p99 + baseline.limit) / 2, usual + SLOW_RUNS_TO_STAY]
      : [baseline.limit, usual + DEVIATIONS * Math.sqrt(usual) + SLOW_RUNS_TO_FIRE];
    const reason = `P99 is ${formatMs(p99)} over the last ${formatDuration(window)}, against a baseline of ${formatMs(baseline.p99)}`;
    this.#monitor.reportLatency(task, p99 > bar && durations.countOver(bar) >= runs ? reason : undefined);
  }

  /** By the median of the days. A P99 of the whole week would take in a slow spell after 100 minutes of it. */
  async #baselineOf(task: Task, rule: LatencyRule): Promise<Baseline> {
    const day = floorTo(this.#roster.clock.now(), DAY);
    const known = this.#known.get(task);
    if (known?.day === day && known.limit === limitOf(known.p99, rule)) return known;
    const { rollups } = await this.#history.summary(idsOf(task), { from: day - BASELINE_DAYS * DAY, to: day }, DAY);
    const days = [...rollups.values()].flatMap(({ durations }) => (durations.count >= rule.minRuns ? durations : []));
    const p99 = medianOf(days.map(p99Of)) ?? Infinity;
    const limit = limitOf(p99, rule);
    const baseline = {
      day,
      p99,
      limit,
      slowShare: medianOf(days.map((each) => each.countOver(limit) / each.count)) ?? 0,
    };
    this.#known.set(task, baseline);
    return baseline;
  }

  async #presentOf(
    task: Task,
    { minRuns }: LatencyRule,
  ): Promise<{ durations: Histogram; window: number } | undefined> {
    const to = this.#roster.clock.now();
    for (const window of WINDOWS) {
      const { rollups } = await this.#history.summary(idsOf(task), { from: to - window, to }, Infinity);
      const durations = rollups.get(0)?.durations;
      if (durations && durations.count >= minRuns) return { durations, window };
    }
    return undefined;
  }
}

function limitOf(baseline: number, { threshold, minMs }: LatencyRule): number {
  return Math.max(baseline * threshold, baseline + minMs);
}

function p99Of(durations: Histogram): number {
  return durations.percentiles(99)[0] ?? 0;
}

/** The lower one, of an even number. */
function medianOf(values: number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) / 2)];
}

function formatMs(ms: number): string {
  return `${Math.round(ms)}ms`;
}
