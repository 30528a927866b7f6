import type { Clock } from './clock.ts';
import { DAY } from './duration.ts';

/** What it keeps across restarts. */
export interface Trust {
  time: number;
  /** For how much running time the wall clock has been far from that. */
  doubtedMs: number;
}

const TOLERATED_MS = DAY;
const BELIEVED_AFTER_MS = 3 * DAY;

/**
 * The time to delete things by, since a clock may be years wrong and a deletion cannot be undone. After a leap of the wall
 * clock, also one across a restart, it goes on by the time that really passes until the leap has lasted.
 */
export class WaryClock {
  readonly #clock: Clock;
  readonly #store: (trust: Trust) => void;
  #trust: Trust;
  #askedAt: number;

  constructor(clock: Clock, stored: Trust | undefined, store: (trust: Trust) => void) {
    this.#clock = clock;
    this.#store = store;
    this.#trust = stored ?? { time: clock.now(), doubtedMs: 0 };
    this.#askedAt = clock.monotonic();
  }

  /** Never later than the wall clock. */
  now(): number {
    const [wall, monotonic] = [this.#clock.now(), this.#clock.monotonic()];
    const elapsed = Math.round(monotonic - this.#askedAt);
    const doubted = { time: this.#trust.time + elapsed, doubtedMs: this.#trust.doubtedMs + elapsed };
    const isBelieved = Math.abs(wall - doubted.time) <= TOLERATED_MS || doubted.doubtedMs >= BELIEVED_AFTER_MS;
    [this.#trust, this.#askedAt] = [isBelieved ? { time: wall, doubtedMs: 0 } : doubted, monotonic];
    this.#store(this.#trust);
    return Math.min(wall, this.#trust.time);
  }
}
