import { retentionOf } from '../config/effective.ts';
import { specOf } from '../config/revision.ts';
import type { Roster } from '../engine/roster.ts';
import type { Task } from '../engine/task.ts';
import type { RevisionArchive } from '../store/revisions.ts';
import { DAY } from '../time/duration.ts';
import { floorTo } from '../time/range.ts';

/** A shorter retention takes effect only after this, so that a slip in a commit can be undone. */
const SECOND_THOUGHTS_MS = 7 * DAY;

export const EVERYTHING = Number.MAX_SAFE_INTEGER;

/** Says how much of each task's history is past keeping, as of one time. That is whole days, by UTC. */
export class Retention {
  readonly #roster: Roster;
  readonly #revisions: Pick<RevisionArchive, 'definitionsSince'>;
  readonly #now: number;
  #heirs: { version: number; byId: Map<string, Task[]> } | undefined;

  constructor(roster: Roster, revisions: Pick<RevisionArchive, 'definitionsSince'>, now: number) {
    this.#roster = roster;
    this.#revisions = revisions;
    this.#now = now;
  }

  /** What is stored under its id from before this time may go: {@link EVERYTHING}, once it has been removed that long. */
  async cutoffFor(task: Task): Promise<number> {
    const weekAgo = this.#now - SECOND_THOUGHTS_MS;
    const all = [task, ...this.#heirsOf(task.record.id)];
    const current = all.filter(({ record }) => (record.deletedAt ?? Infinity) > weekAgo);
    let longest = 0;
    for (const { record, spec } of current.length > 0 ? current : all) {
      const earlier = await this.#revisions.definitionsSince(record.id, weekAgo);
      longest = earlier.reduce(
        (most, json) => Math.max(most, retentionOf(specOf({ json }))),
        Math.max(longest, retentionOf(spec)),
      );
    }
    const cutoff = floorTo(this.#now - longest, DAY);
    return all.every(({ record }) => (record.deletedAt ?? Infinity) < cutoff) && current.length === 0
      ? EVERYTHING
      : cutoff;
  }

  /** For events that belong to no task. */
  get engineCutoff(): number {
    const longest = this.#roster
      .tasks()
      .reduce((most, { spec }) => Math.max(most, retentionOf(spec)), retentionOf({ id: '' }));
    return floorTo(this.#now - longest, DAY);
  }

  #heirsOf(id: string): Task[] {
    const { version } = this.#roster;
    if (this.#heirs?.version !== version) {
      const byId = new Map<string, Task[]>();
      for (const task of this.#roster.tasks())
        for (const former of task.record.lineage) byId.set(former, [...(byId.get(former) ?? []), task]);
      this.#heirs = { version, byId };
    }
    return this.#heirs.byId.get(id) ?? [];
  }
}
