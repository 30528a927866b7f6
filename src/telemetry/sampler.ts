import { openFileLimit } from '../host/file-limit.ts';
import { percentOf } from '../host/proc.ts';
import type { Core } from '../runtime/core.ts';
import { watchCollector, watchLoop } from '../threads/meter.ts';
import { within, type CancelTimer } from '../time/clock.ts';
import { MINUTE, SECOND } from '../time/duration.ts';
import { floorTo, type Range } from '../time/range.ts';
import { figuresOf, rowOf, type Figures } from './figures.ts';
import { HostMeter } from './host-meter.ts';
import { Series } from './series.ts';
import { fullestHeap, threadFigures, ThreadMeter, type ThreadSample } from './thread-meter.ts';
import type { Vitals } from './vitals.ts';

export interface Sample extends Range {
  figures: Figures;
  threads: ThreadSample[];
}

type Sampled = Pick<Core, 'clock' | 'data' | 'jobs' | 'store' | 'pool' | 'tenure' | 'worker'>;

export const SAMPLE_JOB = 'sample';

/** Read before any thread starts: the report that it comes from waits for each of them, stuck or not. */
export const FILE_LIMIT = openFileLimit();

const FIRST_SAMPLE_MS = 2 * SECOND;
const READ_WAIT_MS = 2 * SECOND;
const STORE_WAIT_MS = 10 * SECOND;

/** Samples the health of this process each minute, and stores it. */
export class Sampler {
  /** Each gives more figures, for the time since it was last asked. */
  readonly sources = new Set<() => Partial<Figures>>();
  latest: Sample | undefined;
  /** From the latest sample. */
  vitals: Vitals | undefined;
  readonly threads = new ThreadMeter();
  readonly series: Series;
  readonly #core: Sampled;
  readonly #host: HostMeter;
  /** When the sample under way began, and the CPU time used by then. Both clocks start with the process. */
  #began = { at: 0, cpuMs: 0 };
  #taking: Promise<Sample> | undefined;
  #baseline: Promise<unknown> | undefined;
  #stopBeat: CancelTimer | undefined;

  constructor(core: Sampled) {
    this.#core = core;
    this.#host = new HostMeter(core.clock, core.data);
    this.series = new Series(core.store.samples, core.worker);
    watchCollector();
    watchLoop();
  }

  start(): void {
    const { jobs } = this.#core;
    this.#baseline = this.#host.take(READ_WAIT_MS);
    jobs.add(SAMPLE_JOB, { first: FIRST_SAMPLE_MS, every: MINUTE }, () => this.#sampleAndStore());
    this.#beat();
  }

  stop(): void {
    this.#stopBeat?.();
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
    const { clock, pool, tenure } = this.#core;
    const began = this.#began;
    const more: Partial<Figures> = {};
    for (const source of this.sources) Object.assign(more, source());
    const { at, cpuMs } = (this.#began = { at: clock.monotonic(), cpuMs: usedCpuMs() });
    return {
      ...more,
      seconds: (at - began.at) / SECOND,
      ...pool.takePeaks(),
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
