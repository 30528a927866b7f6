import type { Level, Logger } from 'pino';
import type { Journal } from '../store/journal.ts';
import { printable } from '../text/words.ts';
import type { Clock } from '../time/clock.ts';

export interface EngineEvent {
  sequence: number;
  at: number;
  /** `category.name`, such as `state.paused`. */
  kind: string;
  task: string | null;
  text: string;
  /** Who asked for it, if a person did. */
  actor: string | null;
}

export type NewEvent = Pick<EngineEvent, 'kind' | 'text'> & {
  task?: string | undefined;
  actor?: string | undefined;
  /** What it adds to the count of its kind, if not one. */
  count?: number;
  /** When it happened, if not now. */
  at?: number;
};

/** Whatever changes, apart from single runs, goes through here to be logged, counted and kept. */
export class Events {
  /** By kind, since the start. */
  readonly counts: Record<string, number> = {};
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #journal: Pick<Journal, 'addEvent'>;
  #sequence: number;

  constructor(clock: Clock, log: Logger, journal: Pick<Journal, 'addEvent'>, lastSequence = 0) {
    this.#clock = clock;
    this.#log = log;
    this.#journal = journal;
    this.#sequence = lastSequence;
  }

  /** `fields` go to the log alone. */
  add(
    { kind, task, actor, text: raw, count = 1, at = this.#clock.now() }: NewEvent,
    level: Level,
    fields?: object,
  ): void {
    const text = printable(raw);
    this.counts[kind] = (this.counts[kind] ?? 0) + count;
    this.#journal.addEvent({ sequence: ++this.#sequence, at, kind, text, task: task ?? null, actor: actor ?? null });
    this.#log[level]({ event: kind, task, actor, ...fields }, actor === undefined ? text : `${text} (by ${actor})`);
  }
}
