import type { Clock } from '../time/clock.ts';
import { keyOf, type Post } from './announcer.ts';
import type { Ledger } from './ledger.ts';

/** Waits out a monitor's `for`. */
export class Patience {
  readonly #clock: Clock;
  readonly #ledger: Ledger;
  /** On the monotonic clock. */
  readonly #wrongSince = new Map<string, number>();

  constructor(clock: Clock, ledger: Ledger) {
    this.#clock = clock;
    this.#ledger = ledger;
  }

  /** Whether it is wrong now, and has been for as long as its rule asks. An open alert does not wait again. */
  lasts(post: Post, isWrong: boolean): boolean {
    const key = keyOf(post);
    if (!isWrong) {
      this.#wrongSince.delete(key);
      return false;
    }
    const now = this.#clock.monotonic();
    const since = this.#wrongSince.get(key) ?? now;
    this.#wrongSince.set(key, since);
    return now - since >= this.#ledger.rules.of(post.name).for || this.#ledger.stateOf(post)?.alert !== undefined;
  }
}
