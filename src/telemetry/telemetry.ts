import type { Core } from '../runtime/core.ts';
import { HOUR } from '../time/duration.ts';
import type { Figures } from './figures.ts';
import { Buckets } from './metrics/exposition.ts';
import { RunMeter } from './run-meter.ts';
import { FILE_LIMIT, Sampler } from './sampler.ts';
import { Switches } from './switches/switches.ts';

/** What the engine counts of its runs and reloads, and adds to the samples of its process. */
export class Telemetry {
  lastReloadMs: number | null = null;
  readonly reloads = new Buckets();
  readonly runs = new RunMeter();
  readonly sampler: Sampler;
  readonly switches: Switches;
  readonly #core: Core;
  readonly #isAlone: boolean;
  readonly #reloaded: number[] = [];

  /** A cluster's node has a sampler already, which outlives the engine and has the figures of that node's own runs. */
  constructor(core: Core, sampler?: Sampler) {
    this.#core = core;
    this.#isAlone = !sampler;
    this.sampler = sampler ?? new Sampler(core);
    this.sampler.sources.add(this.#take);
    this.switches = new Switches(core, FILE_LIMIT);
    core.engine.recorder.observers.push((run, task) => this.runs.add(run, task));
    core.reconciler.onApplied.push((ms) => {
      this.reloads.add((this.lastReloadMs = ms));
      this.#reloaded.push(ms);
    });
  }

  start(): void {
    const { clock, jobs, waryClock } = this.#core;
    this.runs.schedulingSince = clock.now();
    if (this.#isAlone) this.sampler.start();
    jobs.add('sample-purge', { first: HOUR, every: HOUR }, () => this.sampler.series.purge(waryClock.now()));
  }

  stop(): void {
    if (this.#isAlone) this.sampler.stop();
    this.sampler.sources.delete(this.#take);
    this.switches.stop();
  }

  readonly #take = (): Partial<Figures> => {
    const reloaded = this.#reloaded.splice(0);
    return {
      ...(this.#isAlone && this.runs.take()),
      reloads: reloaded.length,
      reloadMs: reloaded.length > 0 ? Math.max(...reloaded) : null,
      outbox: this.#core.outbox.status().reduce((depth, { pending }) => depth + pending, 0),
    };
  };
}
