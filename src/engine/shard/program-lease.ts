import type { CancelTimer, Clock } from '../../time/clock.ts';

/** The time for which a shard may run programs. It is kept on the shard's own thread, which a stuck parent cannot delay. */
export class ProgramLease {
  readonly #clock: Clock;
  readonly #onEnd: () => void;
  #until = Infinity;
  #cancel: CancelTimer | undefined;

  constructor(clock: Clock, onEnd: () => void) {
    this.#clock = clock;
    this.#onEnd = onEnd;
  }

  /** Timers are late after a freeze or a suspend, so whoever is about to start a program asks this. */
  get isHeld(): boolean {
    return this.#clock.now() < this.#until;
  }

  /** Undefined outside a cluster. */
  get left(): number | undefined {
    return this.#until === Infinity ? undefined : Math.max(0, this.#until - this.#clock.now());
  }

  /** Gives whether it had run out. */
  extend(until: number): boolean {
    const hadEnded = !this.isHeld;
    if (hadEnded) this.#onEnd();
    this.#cancel?.();
    this.#until = until;
    this.#cancel = this.#clock.after(Math.max(0, until - this.#clock.now()), () => {
      this.#until = 0;
      this.#onEnd();
    });
    return hadEnded;
  }
}
