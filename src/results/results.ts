import type { Core } from '../runtime/core.ts';
import { own } from '../schema/data.ts';
import { messageOf } from '../text/errors.ts';
import { plural } from '../text/words.ts';
import type { CancelTimer } from '../time/clock.ts';
import { formatDuration, MINUTE, SECOND } from '../time/duration.ts';
import { repeat } from '../time/repeat.ts';
import { keepOf, type SinkSpec } from './schema.ts';
import { Sink, topicsOf, type SinkStatus } from './sink.ts';
import { FEED_BOUNDS, trimFeed } from './trim.ts';

type Parts = Pick<
  Core,
  'clock' | 'waryClock' | 'log' | 'vault' | 'resolver' | 'store' | 'journal' | 'events' | 'notices' | 'engine' | 'jobs'
>;

/** Keeps the feed, and a {@link Sink} for each entry that is pushed to, in step with `results:`. */
export class Results {
  readonly #core: Parts;
  readonly #sinks = new Map<string, Sink>();
  #cancel: CancelTimer | undefined;
  #hasLooked = false;

  constructor(core: Parts) {
    this.#core = core;
    core.store.feed.follow(() => ({
      now: core.clock.now(),
      isOn: Object.keys(this.#entries).length > 0,
      sinks: this.#pushed.map(([name]) => name),
    }));
  }

  /** How long runs are kept for the API. Undefined if they are not. */
  get pullMs(): number | undefined {
    const keeps = Object.values(this.#entries).flatMap(({ pull }) => (pull ? keepOf(pull) : []));
    return keeps.length > 0 ? Math.max(...keeps) : undefined;
  }

  start(): void {
    const { clock, log, jobs } = this.#core;
    this.#cancel = repeat(
      clock,
      { first: 0, every: SECOND },
      () => this.#wakeSinks().then(() => undefined),
      // The journal tells of a store in trouble.
      (error) => log.debug(`cannot read the feed of results: ${messageOf(error)}`),
    );
    jobs.add('results', { first: MINUTE, every: MINUTE }, (rest) => this.#trim(rest));
  }

  /** Sends the last runs. The caller need not wait for the end: what is not sent now is sent after the next start. */
  async stop(): Promise<void> {
    this.#cancel?.();
    await this.#core.journal.flush();
    await Promise.all(await this.#wakeSinks());
  }

  status(): SinkStatus[] {
    return this.#pushed.map(([name]) => this.#sinks.get(name)?.status ?? { name, behind: 0, lost: 0, error: null });
  }

  get #entries(): Record<string, SinkSpec> {
    return this.#core.engine.roster.settings.results ?? {};
  }

  get #pushed(): [string, SinkSpec][] {
    return Object.entries(this.#entries).filter(([, { pull }]) => !pull);
  }

  /** Gives their work. Only a stop waits for it, so that no sink holds up another. */
  async #wakeSinks(): Promise<Promise<void>[]> {
    if (this.#hasLooked && this.#sinks.size === 0 && this.#pushed.length === 0) return [];
    const { feed } = this.#core.store;
    const [cursors, head] = [await feed.cursors(), await feed.head()];
    this.#hasLooked = true;
    return cursors.flatMap((cursor) => {
      const spec = own(this.#entries, cursor.sink);
      if (!spec || spec.pull) {
        this.#retire(cursor.sink);
        return [];
      }
      const sink = this.#sinks.get(cursor.sink) ?? new Sink(cursor, this.#core);
      this.#sinks.set(cursor.sink, sink);
      return sink.wake(spec, head.position);
    });
  }

  #retire(name: string): void {
    const { events, notices } = this.#core;
    for (const topic of Object.values(topicsOf(name))) notices.clear(topic);
    const sink = this.#sinks.get(name);
    sink?.stop();
    this.#sinks.delete(name);
    if (!sink?.status.behind) return;
    const kept = `They are kept for ${formatDuration(FEED_BOUNDS.removedSinkMs)}, in case it comes back`;
    const text = `the sink ${name} left the config ${plural(sink.status.behind, 'result')} behind. ${kept}`;
    events.add({ kind: 'config.sink-removed', text }, 'warn');
  }

  #trim(rest: () => Promise<void>): Promise<void> {
    const { waryClock, store } = this.#core;
    const isFailing = (name: string): boolean => Boolean(this.#sinks.get(name)?.status.error);
    return trimFeed(store.feed, { now: waryClock.now(), pullMs: this.pullMs, isFailing }, rest);
  }
}
