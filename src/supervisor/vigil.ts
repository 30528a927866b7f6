import { messageOf } from '../text/errors.ts';
import type { CancelTimer, Clock } from '../time/clock.ts';
import { formatDuration, SECOND } from '../time/duration.ts';

/** Resolves to what /healthz complains of, if anything. Rejects when there is no answer. */
export type AskHealth = () => Promise<string | undefined>;

export interface Patience {
  startMs: number;
  silenceMs: number;
}

const TICK_MS = SECOND;
/** A runtime that answers may be about to replace a hung probe thread by itself, which it does after this long. */
const SELF_REPAIR_MS = 15 * SECOND;

/**
 * Watches one runtime for a hang. Its times are counted in ticks and never read off a clock, so that a suspend, or a
 * stall of the supervisor itself, is not held against the runtime.
 */
export class Vigil {
  /** How long it has been seen to work, in all. */
  healthyMs = 0;
  ranOutOfStartTime = false;
  readonly #clock: Clock;
  readonly #patience: Patience;
  readonly #onHang: (why: string) => void;
  #ask: AskHealth | undefined;
  #isAsking = false;
  #silentMs = 0;
  #unwellMs = 0;
  #complaint = '';
  #cancel: CancelTimer;

  constructor(clock: Clock, patience: Patience, onHang: (why: string) => void) {
    this.#clock = clock;
    this.#patience = patience;
    this.#onHang = onHang;
    this.#cancel = clock.after(TICK_MS, () => this.#tick());
  }

  get hasListened(): boolean {
    return this.#ask !== undefined;
  }

  onListening(ask: AskHealth): void {
    [this.#ask, this.#silentMs, this.#unwellMs] = [ask, 0, 0];
  }

  stop(): void {
    this.#cancel();
  }

  #tick(): void {
    const why = this.#whyHung();
    if (why !== undefined) {
      this.ranOutOfStartTime = !this.hasListened;
      return this.#onHang(why);
    }
    this.#cancel = this.#clock.after(TICK_MS, () => this.#tick());
    this.#silentMs += TICK_MS;
    this.#unwellMs += TICK_MS;
    if (this.#ask && !this.#isAsking) void this.#hear(this.#ask);
  }

  #whyHung(): string | undefined {
    const { startMs, silenceMs } = this.#patience;
    if (!this.hasListened)
      return this.#silentMs >= startMs ? `has not started within ${formatDuration(startMs)}` : undefined;
    if (this.#silentMs >= silenceMs) return `has not answered for ${formatDuration(this.#silentMs)}`;
    if (this.#unwellMs < silenceMs + SELF_REPAIR_MS) return undefined;
    return `has been unhealthy for ${formatDuration(this.#unwellMs)} (${this.#complaint})`;
  }

  async #hear(ask: AskHealth): Promise<void> {
    this.#isAsking = true;
    try {
      const complaint = await ask();
      this.#silentMs = 0;
      if (complaint === undefined) [this.#unwellMs, this.healthyMs] = [0, this.healthyMs + TICK_MS];
      else this.#complaint = complaint;
    } catch (error) {
      this.#complaint = messageOf(error);
    }
    this.#isAsking = false;
  }
}
