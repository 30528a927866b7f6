import type { Logger } from 'pino';
import { messageOf } from '../text/errors.ts';
import { waitAtMost, type Clock } from '../time/clock.ts';

interface Terms {
  clock: Clock;
  log: Logger;
  /** How long an answer is used. A failure is not tried again any sooner. */
  lifetime: number;
  /** How long after a read began callers stop waiting for it. */
  patience: number;
}

/** One answer that all callers share, with one read under way at most. */
export class Reading<T> {
  readonly #terms: Terms;
  readonly #read: () => Promise<T>;
  #value: T | undefined;
  /** Monotonic, and infinite during a read. */
  #goodUntil = -Infinity;
  #ready = Promise.resolve();

  constructor(terms: Terms, read: () => Promise<T>) {
    this.#terms = terms;
    this.#read = read;
  }

  /** If the read fails or is slow, this gives the answer before it, if any. */
  async get(): Promise<T | undefined> {
    const { clock, patience } = this.#terms;
    if (clock.monotonic() >= this.#goodUntil) this.#ready = waitAtMost(clock, patience, this.#renew());
    await this.#ready;
    return this.#value;
  }

  expire(): void {
    if (this.#goodUntil !== Infinity) this.#goodUntil = -Infinity;
  }

  async #renew(): Promise<void> {
    const { clock, log, lifetime } = this.#terms;
    this.#goodUntil = Infinity;
    try {
      this.#value = await this.#read();
    } catch (error) {
      log.warn(`the status page is not up to date: ${messageOf(error)}`);
    }
    this.#goodUntil = clock.monotonic() + lifetime;
  }
}
