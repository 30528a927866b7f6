import type { Notices } from '../../alerts/notices.ts';
import { tellsOfDamage } from '../../store/damage.ts';
import type { Journal } from '../../store/journal.ts';
import type { Clock } from '../../time/clock.ts';
import { formatDuration, SECOND } from '../../time/duration.ts';
import { QUIET_MS } from './troubles.ts';

/** A lock that another program holds for a moment wakes nobody. */
const FAILING_MS = 5 * SECOND;
const STUCK_MS = 60 * SECOND;
const MEANWHILE = 'Checks and alerts go on from memory';

/** Tells of a store that cannot be written. One that comes and goes, as a nearly full disk does, is told of once. */
export class StoreWatch {
  readonly #clock: Clock;
  readonly #journal: Pick<Journal, 'error' | 'writingFor'>;
  readonly #notices: Pick<Notices, 'raise' | 'clear'>;
  #workedAt: number;
  #failedAt: number;

  constructor(clock: Clock, journal: Pick<Journal, 'error' | 'writingFor'>, notices: Pick<Notices, 'raise' | 'clear'>) {
    this.#clock = clock;
    this.#journal = journal;
    this.#notices = notices;
    this.#workedAt = this.#failedAt = clock.monotonic();
  }

  tick(): void {
    const now = this.#clock.monotonic();
    const isStuck = this.#journal.writingFor >= STUCK_MS;
    const error = isStuck ? `a write has not ended in ${formatDuration(STUCK_MS)}` : this.#journal.error;
    if (error === null) {
      this.#workedAt = now;
      if (now - this.#failedAt >= QUIET_MS) for (const topic of ['store', 'store damaged']) this.#notices.clear(topic);
      return;
    }
    this.#failedAt = now;
    if (tellsOfDamage(error))
      this.#notices.raise(
        'store damaged',
        `Watchbill's database is damaged (${error}). ${MEANWHILE}. Restart it to go on with a new database that has no history, or see "watchbill restore"`,
      );
    else if (now - this.#workedAt >= FAILING_MS)
      this.#notices.raise(
        'store',
        `Watchbill cannot write to its database: ${error}. ${MEANWHILE}, and are stored once it can. A restart before then loses new runs, pings, pauses and silences`,
      );
  }
}
