import type { Logger } from 'pino';
import { messageOf } from '../text/errors.ts';
import { sleep, type CancelTimer, type Clock } from '../time/clock.ts';
import type { Rhythm } from '../time/repeat.ts';

/** Times are epoch milliseconds. */
export interface JobStatus {
  name: string;
  every: number;
  isRunning: boolean;
  lastRunAt: number | null;
  lastSuccessAt: number | null;
  /** Of its last round. */
  ms: number | null;
  error: string | null;
  /** Rounds in a row that failed. */
  failures: number;
  /** How long a round under way has gone with no progress, in milliseconds. Zero between rounds. */
  stuckFor: number;
}

/**
 * A long round awaits `rest` after each slice of its work. That shows progress, gives the store and the event loop to
 * others for as long as the slice took, and ends the round when the runtime stops.
 */
export type Work = (rest: () => Promise<void>) => Promise<void>;

interface Job {
  status: Omit<JobStatus, 'isRunning' | 'stuckFor'>;
  work: Work;
  round: Promise<void> | undefined;
  progressAt: number;
  cancel: CancelTimer;
}

const LONGEST_REST_MS = 100;

/** The runtime's own background work. Each job keeps a record, by which it is watched as a task is. */
export class Jobs {
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #jobs = new Map<string, Job>();
  #isStopped = false;

  constructor(clock: Clock, log: Logger) {
    this.#clock = clock;
    this.#log = log;
  }

  add(name: string, { first, every }: Rhythm, work: Work): void {
    const status = { name, every, lastRunAt: null, lastSuccessAt: null, ms: null, error: null, failures: 0 };
    const cancel = this.#clock.after(first, () => void this.run(name));
    this.#jobs.set(name, { status, work, round: undefined, progressAt: 0, cancel });
  }

  all(): JobStatus[] {
    return Array.from(this.#jobs.values(), ({ status, round, progressAt }) => ({
      ...status,
      isRunning: round !== undefined,
      stuckFor: round ? Math.round(this.#clock.monotonic() - progressAt) : 0,
    }));
  }

  /** Starts a round unless one is under way. Resolves when it ends, however that is. */
  async run(name: string): Promise<void> {
    const job = this.#jobs.get(name);
    if (job && !this.#isStopped) await (job.round ??= this.#round(job).finally(() => (job.round = undefined)));
  }

  stop(): void {
    this.#isStopped = true;
    for (const { cancel } of this.#jobs.values()) cancel();
  }

  async #round(job: Job): Promise<void> {
    const [clock, { status }] = [this.#clock, job];
    const began = (job.progressAt = clock.monotonic());
    job.cancel();
    status.lastRunAt = clock.now();
    try {
      await job.work(() => this.#rest(job));
      Object.assign(status, { lastSuccessAt: clock.now(), error: null, failures: 0 });
    } catch (error) {
      if (this.#isStopped) return;
      Object.assign(status, { error: messageOf(error), failures: status.failures + 1 });
      this.#log.warn(`the ${status.name} job failed: ${status.error}`);
    }
    status.ms = Math.round(clock.monotonic() - began);
    if (!this.#isStopped) job.cancel = clock.after(status.every, () => void this.run(status.name));
  }

  async #rest(job: Job): Promise<void> {
    const worked = Math.min(this.#clock.monotonic() - job.progressAt, LONGEST_REST_MS);
    if (worked > 0) await sleep(this.#clock, worked);
    job.progressAt = this.#clock.monotonic();
    if (this.#isStopped) throw new Error('the runtime is stopping');
  }
}
