import type { Settings } from '../config/settings-schema.ts';
import type { Events } from '../engine/events.ts';
import type { Journal } from '../store/journal.ts';
import { printable } from '../text/words.ts';
import type { Outbox } from './outbox.ts';
import { partsOf } from './receivers.ts';
import { allReceivers, engineReceivers } from './routing.ts';

export interface NoticeOptions {
  events: Pick<Events, 'add'>;
  journal: Pick<Journal, 'putFacts'>;
  outbox: Pick<Outbox, 'post'>;
  settings(): Settings;
}

/** By topic: the key of the trouble that was announced. */
export type Announced = Record<string, string>;

/** Announces the engine's own troubles, each once, also across restarts. */
export class Notices {
  readonly #options: NoticeOptions;
  #announced: Announced;

  constructor(options: NoticeOptions, announced: Announced = {}) {
    this.#options = options;
    this.#announced = announced;
  }

  /** Says nothing while the topic stands under the same key. Gives whether it was news. */
  raise(topic: string, text: string, key = '', receivers = engineReceivers(this.#options.settings())): boolean {
    if (this.#announced[topic] === key) return false;
    const { events, outbox } = this.#options;
    this.#remember({ ...this.#announced, [topic]: key });
    // A revision's own event says the same.
    if (topic !== 'revision') events.add({ kind: `engine.${topic.split(' ', 1)[0]}`, text }, 'error');
    outbox.post(receivers, [`engine ${topic}`], { kind: 'notice', text: printable(text), alerts: [] });
    return true;
  }

  /** The key under which a topic stands, if it does. */
  keyOf(topic: string): string | undefined {
    return this.#announced[topic];
  }

  /** Tells of a channel that keeps refusing, through the others. With no reason, it works again. */
  onChannelTrouble(channel: string, reason: string | undefined): void {
    if (reason === undefined) return this.clear(`channel ${channel}`);
    const settings = this.#options.settings();
    const [usual = [], all] = [engineReceivers(settings), allReceivers(settings)].map((names) =>
      names.filter((name) => partsOf(name, settings.channels).channel !== channel),
    );
    const text = `Watchbill cannot deliver to ${channel}, and keeps trying. See "watchbill status" for what is down: ${reason}`;
    this.raise(`channel ${channel}`, text, '', usual.length > 0 ? usual : all);
  }

  clear(topic: string): void {
    const { [topic]: key, ...others } = this.#announced;
    if (key !== undefined) this.#remember(others);
  }

  #remember(announced: Announced): void {
    this.#announced = announced;
    this.#options.journal.putFacts({ announced });
  }
}
