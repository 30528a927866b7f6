import pLimit from 'p-limit';
import type { Logger } from 'pino';
import type { Roster } from '../engine/roster.ts';
import { idsOf, isLive, type Task } from '../engine/task.ts';
import { statsView } from '../history/figures.ts';
import type { History } from '../history/history.ts';
import type { Journal } from '../store/journal.ts';
import type { Clock } from '../time/clock.ts';
import { MINUTE, parseDuration, SECOND } from '../time/duration.ts';
import { pageHtml } from './html.ts';
import { pastOf, type Past, type Period } from './past.ts';
import { stateOf, type State } from './present.ts';
import { Reading } from './reading.ts';
import { chosenBy } from './schema.ts';
import { statusPageView, type Chosen } from './view.ts';

export interface StatusPageOptions {
  clock: Clock;
  log: Logger;
  roster: Roster;
  history: Pick<History, 'spans' | 'summary'>;
  journal: Pick<Journal, 'flush'>;
}

interface Documents {
  html: Buffer;
  json: Buffer;
}

interface Readings {
  past: Reading<Past>;
  /** When the task's health had last changed, as `past` was read. */
  healthSince?: number | undefined;
  latency: Partial<Record<Period, Reading<number | null>>>;
}

export const RENDER_EVERY_MS = 5 * SECOND;
const PAST_EVERY_MS = MINUTE;
const LATENCY_EVERY_MS = 5 * MINUTE;
/** The present state needs no store, and is most wanted when things are stuck. */
const PATIENCE_MS = 2 * SECOND;

/** Anyone may ask, so the work that it does depends on the time that passes and not on the number of requests. */
export class StatusPage {
  readonly #options: StatusPageOptions;
  readonly #readings = new WeakMap<Task, Readings>();
  /** The store serves callers in turn, and the journal must not queue behind a whole page. */
  readonly #inTurn = pLimit(1);
  #choice: { settings: object; version: number; page?: { chosen: Chosen; documents: Reading<Documents> } } | undefined;

  constructor(options: StatusPageOptions) {
    this.#options = options;
  }

  /** Undefined while the page is off. */
  async documents(): Promise<Documents | undefined> {
    const page = this.#current();
    if (!page) return undefined;
    const documents = await page.documents.get();
    // A commit may have taken a task off the page meanwhile.
    if (this.#current() !== page) return this.documents();
    if (!documents) throw new Error('the status page could not be made');
    return documents;
  }

  /** Undefined unless it is on the page. */
  task(id: string): Task | undefined {
    return this.#current()?.chosen.tasks.get(id);
  }

  state(task: Task): State {
    return stateOf(task, this.#options.roster.settings, this.#options.clock.now());
  }

  async uptime(task: Task, period: Period): Promise<number | null> {
    return (await this.#readingsOf(task).past.get())?.uptime[period] ?? null;
  }

  /** The median, in milliseconds. */
  async latency(task: Task, period: Period): Promise<number | null> {
    const [{ clock, history }, { latency }] = [this.#options, this.#readingsOf(task)];
    const reading = (latency[period] ??= this.#fromStore(LATENCY_EVERY_MS, async () => {
      const now = clock.now();
      const range = { from: now - parseDuration(period), to: now + 1 };
      return statsView(await history.summary(idsOf(task), range, Infinity), range, { now, isScheduled: false }).p50;
    }));
    return (await reading.get()) ?? null;
  }

  #current() {
    const { roster } = this.#options;
    const { settings, version } = roster;
    if (this.#choice?.settings === settings && this.#choice.version === version) return this.#choice.page;
    const chosen = choose(roster);
    const terms = { ...this.#options, lifetime: RENDER_EVERY_MS, patience: 2 * PATIENCE_MS };
    const page = chosen && { chosen, documents: new Reading(terms, () => this.#render(chosen)) };
    this.#choice = { settings, version, ...(page && { page }) };
    return page;
  }

  async #render(chosen: Chosen): Promise<Documents> {
    const { clock, roster } = this.#options;
    const reads = [...chosen.tasks.values()].map(async (task) => {
      const { past, healthSince } = this.#readingsOf(task);
      // An outage is among the incidents as soon as it is in the headline.
      if (healthSince !== task.healthSince) past.expire();
      return [task, await past.get()] as const;
    });
    const pasts = new Map(await Promise.all(reads));
    const [now, nothing] = [clock.now(), pastOf([], clock.now())];
    const view = statusPageView(chosen, roster.settings, (task) => pasts.get(task) ?? nothing, now);
    return { html: Buffer.from(pageHtml(view)), json: Buffer.from(JSON.stringify(view)) };
  }

  #readingsOf(task: Task): Readings {
    const known = this.#readings.get(task);
    if (known) return known;
    const { clock, history, journal } = this.#options;
    const past = this.#fromStore(PAST_EVERY_MS, async () => {
      const isNews = readings.healthSince !== task.healthSince;
      readings.healthSince = task.healthSince;
      if (isNews) await journal.flush();
      return pastOf(await history.spans(idsOf(task)), clock.now());
    });
    const readings: Readings = { past, latency: {} };
    this.#readings.set(task, readings);
    return readings;
  }

  #fromStore<T>(lifetime: number, read: () => Promise<T>): Reading<T> {
    return new Reading({ ...this.#options, lifetime, patience: PATIENCE_MS }, () => this.#inTurn(read));
  }
}

function choose(roster: Roster): Chosen | undefined {
  const page = roster.settings.statusPage;
  if (!page) return undefined;
  const entry = (task: Task): [string, Task] => [task.record.id, task];
  const live = new Map(roster.tasks().filter(isLive).map(entry));
  const groups = page.groups
    .map((group) => ({ title: group.title, tasks: chosenBy(group, live) }))
    .filter(({ tasks }) => tasks.length > 0);
  return { page, groups, tasks: new Map(groups.flatMap(({ tasks }) => tasks.map(entry))) };
}
