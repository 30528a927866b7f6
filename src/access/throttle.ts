import { LRUCache } from 'lru-cache';
import type { Clock } from '../time/clock.ts';
import { MINUTE, SECOND } from '../time/duration.ts';

export const MOST_ADDRESSES = 10_000;

/**
 * Counts each address's failures by the minute. It is asked only once a request has failed, since many may share an
 * address, and one of them must not shut out a job whose ping is due.
 */
export class Throttle {
  readonly #clock: Clock;
  readonly #mostAMinute: number;
  #minutes: LRUCache<string, { endsAt: number; failures: number }> | undefined;

  constructor(clock: Clock, mostAMinute: number) {
    this.#clock = clock;
    this.#mostAMinute = mostAMinute;
  }

  /** Gives the seconds to wait, if the address is over the limit. */
  fail(address: string): number | undefined {
    const now = this.#clock.monotonic();
    this.#minutes ??= new LRUCache({ max: MOST_ADDRESSES });
    let minute = this.#minutes.get(address);
    if (!minute || minute.endsAt <= now) this.#minutes.set(address, (minute = { endsAt: now + MINUTE, failures: 0 }));
    return ++minute.failures > this.#mostAMinute ? Math.ceil((minute.endsAt - now) / SECOND) : undefined;
  }
}
