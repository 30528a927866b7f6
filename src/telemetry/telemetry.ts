import { percentOf } from '../host/proc.ts';
import type { Core } from '../runtime/core.ts';
import { openFileLimit } from '../runtime/file-limit.ts';
import { watchCollector, watchLoop } from '../threads/meter.ts';
import type { CancelTimer } from '../time/clock.ts';
import { HOUR, MINUTE, SECOND } from '../time/duration.ts';
import { floorTo, type Range } from '../time/range.ts';
import { figuresOf, rowOf, type Figures } from './figures.ts';
import { HostMeter } from './host-meter.ts';
import { Buckets } from './metrics/exposition.ts';
import { within } from './patience.ts';
import { RunMeter } from './run-meter.ts';
import { Series } from './series.ts';
import { Switches } from './switches/switches.ts';
import { fullestHeap, threadFigures, ThreadMeter, type ThreadSample } from './thread-meter.ts';
import type { Vitals } from './vitals.ts';

export interface Sample extends Range {
  figures: Figures;
  threads: ThreadSample[];
}

export const SAMPLE_JOB = 'sample';

/** Read before any thread starts: the report that it comes from waits for each of them, stuck or not. */
export const FILE_LIMIT = openFileLimit();

const FIRST_SAMPLE_MS = 2 * SECOND;
const READ_WAIT_MS = 2 * SECOND;
const STORE_WAIT_MS = 10 * SECOND;

/** Samples the engine's own health each minute, and stores it. */
export class Telemetry {
  latest: Sample | undefined;
  /** From the latest sample. */
  vitals: Vitals | undefined;
  lastReloadMs: number | null = null;
  readonly reloads = new Buckets();
  readonly runs = new RunMeter();
  readonly threads = new ThreadMeter();
  readonly series: Series;
  readonly switches: Switches;
  readonly #core: Core;
  readonly #host: HostMeter;
  /** When the sample under way began, and the CPU time used by then. Both clocks start with the process. */
  #began = { at: 0, cpuMs: 0 };
  #reloaded: number[] = [];
  #taking: Promise<Sample> | undefined;
  #baseline: Promise<unknown> | undefined;
  #stopBeat: CancelTimer | undefined;

  constructor(core: Core) {
    this.#core = core;
    this.#host = new HostMeter(core.clock, core.data);
    this.series = new Series(core.store.samples);
    this.switches = new Switches(core, FILE_LIMIT);
    core.engine.recorder.observers.push((run, task) => this.runs.add(run, task));
    core.reconciler.onApplied.push((ms) => {
      this.reloads.add((this.lastReloadMs = ms));
      this.#reloaded.push(ms);
    });
    watchCollector();
    watchLoop();
  }

  start(): void {
    const { clock, jobs, waryClock } = this.#core;
    this.runs.schedulingSince = clock.now();
    this.#baseline = this.#host.take(READ_WAIT_MS);
    jobs.add(SAMPLE_JOB, { first: FIRST_SAMPLE_MS, every: MINUTE }, () => this.#sampleAndStore());
    jobs.add('sample-purge', { first: HOUR, every: HOUR }, () => this.series.purge(waryClock.now()));
    this.#beat();
  }

  stop(): void {
    this.#stopBeat?.();
    this.switches.stop();
  }

  /** Takes a sample now, or joins the one under way. It does not wait for the store. Undefined before the start. */
  sample(): Promise<Sample> | undefined {
    void this.#core.jobs.run(SAMPLE_JOB);
    return this.#taking;
  }

  /** The job's own timer counts from the end of a round, and would drift across the minutes that samples are kept by. */
  #beat(): void {
    const { clock, jobs } = this.#core;
    const now = clock.now();
    this.#stopBeat = clock.after(floorTo(now + SECOND, MINUTE) + MINUTE - now, () => {
      this.#beat();
      void jobs.run(SAMPLE_JOB);
    });
  }

  async #sampleAndStore(): Promise<void> {
    const { from, to, figures } = await (this.#taking = this.#take());
    const saving = this.series.save({ at: Math.max((from + to) / 2, to - MINUTE / 2), row: rowOf(figures) });
    const isSaved = await within(
      this.#core.clock,
      STORE_WAIT_MS,
      saving.then(() => true),
    );
    if (!isSaved) throw new Error('the store does not answer');
  }

  async #take(): Promise<Sample> {
    const { clock, data } = this.#core;
    await this.#baseline;
    const [to, own] = [clock.now(), this.#ownFigures()];
    const [threads, host] = await Promise.all([this.threads.take(clock, READ_WAIT_MS), this.#host.take(READ_WAIT_MS)]);
    const figures = figuresOf(rowOf({ ...own, ...threadFigures(threads), ...host }));
    const { diskFree: free, diskSize: size } = figures;
    this.vitals = { heap: fullestHeap(threads), disk: free === null || !size ? undefined : { path: data, free, size } };
    return (this.latest = { from: to - own.seconds * SECOND, to, figures, threads });
  }

  #ownFigures() {
    const { clock, pool, outbox, tenure } = this.#core;
    const [began, reloaded] = [this.#began, this.#reloaded.splice(0)];
    const { at, cpuMs } = (this.#began = { at: clock.monotonic(), cpuMs: usedCpuMs() });
    return {
      ...this.runs.take(),
      seconds: (at - began.at) / SECOND,
      ...pool.takePeaks(),
      reloads: reloaded.length,
      reloadMs: reloaded.length > 0 ? Math.max(...reloaded) : null,
      outbox: outbox.status().reduce((depth, { pending }) => depth + pending, 0),
      restarts: tenure.restarts,
      crashes: tenure.crashes,
      startedAt: tenure.startedAt,
      cpuPercent: percentOf(cpuMs - began.cpuMs, at - began.at),
      rss: process.memoryUsage.rss(),
    } satisfies Partial<Figures>;
  }
}

export function usedCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
