import type { Notices } from '../../alerts/notices.ts';
import type { Clock } from '../../time/clock.ts';
import { MINUTE } from '../../time/duration.ts';

const TOPICS = ['clock', 'overload', 'missed', 'descriptors'] as const;

export type Topic = (typeof TOPICS)[number];

export const QUIET_MS = 10 * MINUTE;

/** Troubles that come and go. Each is announced once, and is news again after it has been gone for a while. */
export class Troubles {
  /** When one was last announced, on the monotonic clock. */
  announcedAt = -Infinity;
  readonly #clock: Clock;
  readonly #notices: Pick<Notices, 'raise' | 'clear' | 'keyOf'>;
  readonly #seenAt: Map<Topic, number>;

  constructor(clock: Clock, notices: Pick<Notices, 'raise' | 'clear' | 'keyOf'>) {
    this.#clock = clock;
    this.#notices = notices;
    // An earlier process may have announced any of them.
    this.#seenAt = new Map(TOPICS.map((topic) => [topic, clock.monotonic()]));
  }

  see(topic: Topic, text: string): void {
    this.#seenAt.set(topic, this.#clock.monotonic());
    if (this.toldAt(topic) !== undefined) return;
    this.#notices.raise(topic, text, String(this.#clock.now()));
    this.announcedAt = this.#clock.monotonic();
  }

  /** When a trouble that still stands was announced, by this process or an earlier one, on the wall clock. */
  toldAt(topic: Topic): number | undefined {
    const key = this.#notices.keyOf(topic);
    return key === undefined ? undefined : Number(key);
  }

  isSeenWithin(topic: Topic, ms: number): boolean {
    return this.#clock.monotonic() - (this.#seenAt.get(topic) ?? -Infinity) < ms;
  }

  forgetOld(): void {
    for (const topic of TOPICS) if (!this.isSeenWithin(topic, QUIET_MS)) this.#notices.clear(topic);
  }
}
