import { lasting } from '../alerts/wording.ts';
import { plural } from '../text/words.ts';
import { rfc3339 } from '../time/clock.ts';
import { MINUTE } from '../time/duration.ts';
import type { Given } from './given.ts';
import type { Ledger } from './ledger.ts';

export const RESTART = { name: 'restart' } as const;

const SIGN_OF_LIFE_EVERY_MS = MINUTE;

/** Tells of a start that follows a crash. A crash leaves no time of its own, so this stores signs of life to go by. */
export class RestartWatch {
  readonly #given: Given;
  readonly #ledger: Ledger;
  /** The last that is known of the process before, on the wall clock. */
  readonly #aliveAt: number;
  /** Monotonic. */
  #signedAt = -Infinity;

  /** Call it before the engine starts, which records runs of its own. */
  constructor(given: Given, ledger: Ledger) {
    const { engine, facts, tenure } = given;
    this.#given = given;
    this.#ledger = ledger;
    this.#aliveAt = engine.roster
      .tasks()
      .reduce(
        (latest, { lastRun }) => Math.max(latest, lastRun?.startedAt ?? 0),
        Math.max(facts.aliveAt ?? 0, tenure.followsCrashOf ?? 0),
      );
  }

  start(): void {
    const { clock, tenure } = this.#given;
    if (tenure.followsCrashOf === undefined) return;
    const { alert, count = 0, awayMs: before = 0 } = this.#ledger.stateOf(RESTART) ?? {};
    const awayMs = before + Math.max(0, clock.now() - this.#aliveAt);
    const crash = `the process that started at ${rfc3339(tenure.followsCrashOf)} crashed, was killed or lost its power`;
    const tally = `that makes ${plural(count + 1, 'restart')}, and at most ${lasting(awayMs)} away`;
    // One that has yet to be sent may name lost slots, in sentences of their own.
    const amendments = alert && !alert.toldAs ? alert.reason.split('. ').slice(1) : [];
    this.#ledger.report(RESTART, [`${crash}; ${tally}`, ...amendments].join('. '), { awayMs });
  }

  tick(): void {
    const { clock, journal } = this.#given;
    if (clock.monotonic() - this.#signedAt < SIGN_OF_LIFE_EVERY_MS) return;
    this.#signedAt = clock.monotonic();
    journal.putFacts({ aliveAt: clock.now() });
  }
}
