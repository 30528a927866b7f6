import type { PutFile } from '../archive/archive.ts';
import type { Events } from '../engine/events.ts';
import type { Roster } from '../engine/roster.ts';
import { isDefined, type Task } from '../engine/task.ts';
import type { Store } from '../store/store.ts';
import { DAY } from '../time/duration.ts';
import { floorTo } from '../time/range.ts';
import { blockOf } from './block.ts';
import { Consignment } from './consignment.ts';
import { History } from './history.ts';
import { unpack } from './packing.ts';
import { EVERYTHING, Retention } from './retention.ts';
import { timesOf } from './run-table.ts';
import { joined, type Table } from './table.ts';

export interface PurgeOptions {
  roster: Roster;
  store: Pick<Store, 'runs' | 'upkeep' | 'revisions'>;
  events: Pick<Events, 'add'>;
  /** That of the settings in force, if they have one. */
  archive(): PutFile | undefined;
}

/** Deletes what is past its retention, once a day, after the archive has confirmed that it has it. */
export class Purge {
  readonly #options: PurgeOptions;
  #doneDay: number | undefined;

  constructor(options: PurgeOptions) {
    this.#options = options;
  }

  async round(now: number, rest: () => Promise<void>): Promise<void> {
    const { roster, store } = this.#options;
    const day = floorTo(now, DAY);
    if (day === this.#doneDay) return;
    await new Sweep(this.#options, new Retention(roster, store.revisions, now), rest).run();
    this.#doneDay = day;
  }
}

class Sweep {
  readonly #options: PurgeOptions;
  readonly #retention: Retention;
  readonly #rest: () => Promise<void>;
  readonly #consignment = new Consignment();

  constructor(options: PurgeOptions, retention: Retention, rest: () => Promise<void>) {
    this.#options = options;
    this.#retention = retention;
    this.#rest = rest;
  }

  async run(): Promise<void> {
    const { roster } = this.#options;
    for (const task of roster.tasks()) await this.#sweepTask(task);
    await this.#sweepEvents(null, this.#retention.engineCutoff, () => Promise.resolve(true));
    await this.#deliver();
  }

  async #sweepTask(task: Task): Promise<void> {
    const { roster, events } = this.#options;
    const { id } = task.record;
    let version = roster.version;
    const cutoff = await this.#retention.cutoffFor(task);
    // A commit may restore the task, or keep it longer, at any point.
    const isStillDue = async (): Promise<boolean> => {
      for (let seen = roster.version; seen !== version; seen = roster.version) {
        if (roster.task(id) !== task || (await this.#retention.cutoffFor(task)) < cutoff) return false;
        version = seen;
      }
      return roster.task(id) === task;
    };
    await this.#sweepRuns(id, cutoff, isStillDue);
    await this.#sweepEvents(id, cutoff, isStillDue);
    if (cutoff === EVERYTHING)
      await this.#delete(async () => {
        if (!(await isStillDue()) || isDefined(task)) return;
        roster.forget(id);
        events.add({ kind: 'state.purged', text: `${id} was purged, with its runs and events` }, 'info');
      });
    await this.#rest();
  }

  async #sweepRuns(id: string, cutoff: number, isStillDue: () => Promise<boolean>): Promise<void> {
    const { store } = this.#options;
    const deleteBefore = (time: number) => async (): Promise<void> => {
      const restOf = (runs: Uint8Array) => blockOf(since(unpack(runs), time));
      while ((await isStillDue()) && !(await store.upkeep.purgeRuns(id, time, restOf))) await this.#rest();
      await this.#rest();
    };
    if (this.#options.archive()) {
      for await (const runs of new History(store.runs).runs([id], {
        range: { from: 0, to: cutoff },
        first: 'oldest',
      })) {
        this.#consignment.addRuns(runs);
        // The next slice may start with another run of the same moment.
        if (this.#consignment.isFull) await this.#delete(deleteBefore(runs.at(-1)?.scheduledAt ?? 0));
        await this.#rest();
      }
      this.#consignment.onceArchived(deleteBefore(cutoff));
    } else await deleteBefore(cutoff)();
  }

  async #sweepEvents(id: string | null, cutoff: number, isStillDue: () => Promise<boolean>): Promise<void> {
    const { upkeep } = this.#options.store;
    let old = await upkeep.oldEvents(id, cutoff, 0);
    for (; old.length > 0; old = await upkeep.oldEvents(id, cutoff, old.at(-1)?.sequence ?? 0)) {
      const sequences = old.map(({ sequence }) => sequence);
      if (this.#options.archive()) this.#consignment.addEvents(old);
      await this.#delete(async () => {
        if (await isStillDue()) await upkeep.purgeEvents(sequences);
      });
      await this.#rest();
    }
  }

  async #delete(deletion: () => Promise<void>): Promise<void> {
    this.#consignment.onceArchived(deletion);
    if (this.#consignment.isFull || !this.#options.archive()) await this.#deliver();
  }

  #deliver(): Promise<void> {
    return this.#consignment.deliver(this.#options.archive());
  }
}

function since(table: Table, time: number): Table {
  const times = timesOf(table);
  return joined([table], (row) => (times[row] ?? 0) >= time);
}
