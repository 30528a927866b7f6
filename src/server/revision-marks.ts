/** The commits on a chart's time axis. They come from the store and git's captions, so no revision is loaded. */
import type { FastifyInstance } from 'fastify';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { diffTasks, idsIn } from '../config/diff.ts';
import { captionsOf, lastChangeIn, type Caption } from '../git-history/branch.ts';
import type { ConfigChange, RevisionArchive, VersionPair } from '../store/revisions.ts';
import { rfc3339, waitAtMost } from '../time/clock.ts';
import { branchHeadOf, type BranchHead } from './branch-head.ts';
import { pageOf, pageParameters, type Page, type PageQuery } from './paging.ts';
import { findTask, PATIENCE_MS, type Parts } from './parts.ts';
import { RANGE_PARAMETERS, rangeOf, type RangeQuery } from './range.ts';
import { storedId } from './revision-view.ts';

export type MarkView = ReturnType<typeof markView>;
export type MarksView = Page<MarkView>;

const MOST_REMEMBERED = 5000;
const MOST_WAITING = 16;

export function markRoute(api: FastifyInstance, parts: Parts): void {
  const { store, engine, clock } = parts;
  const captions = new Captions(branchHeadOf(parts));
  const effects = new TaskEffects(store.revisions);
  const { from, to } = RANGE_PARAMETERS;
  const properties = { ...pageParameters('^\\d{1,9}$'), from, to, task: { type: 'string' } };
  const schema = { summary: 'When the config in force changed', querystring: { type: 'object', properties } };
  api.get<{ Querystring: PageQuery & RangeQuery & { task?: string } }>(
    '/v1/revisions/applied',
    { schema },
    async ({ query }): Promise<MarksView> => {
      const { limit, cursor, task } = query;
      const ids = task === undefined ? undefined : [task, ...findTask(engine.roster, task).record.lineage];
      const [range, before] = [rangeOf(query, clock.now()), cursor === undefined ? undefined : Number(cursor)];
      const found = await store.revisions.changes({ range, before, limit: limit + 1 });
      const { items, next } = pageOf(found, limit, ({ sequence }) => String(sequence));
      const changing = ids && (await effects.changing(items, ids));
      // A chart does not wait for git: a caption that is late comes with the next poll.
      await waitAtMost(clock, PATIENCE_MS, captions.learn(items.flatMap(({ commit }) => commit ?? [])));
      return { items: items.map((each) => markView(each, captions.of(each.commit), changing?.has(each))), next };
    },
  );
}

function markView(change: ConfigChange, caption: Caption | undefined, changedTask: boolean | undefined) {
  const commit = caption?.commit ?? change.commit;
  return {
    /** As in the timeline. */
    id: commit ?? storedId(change.sequence),
    at: rfc3339(change.appliedAt),
    /** The commit that changed the config. */
    commit,
    /** The commit that was applied, which runs name. It is a later one when several were pushed at once. */
    head: change.commit,
    subject: caption?.subject ?? null,
    author: caption?.author ?? null,
    /** The same files had run before, as with a revert or a pin. */
    isReturn: change.isReturn,
    /** Null unless a task was named. */
    changedTask: changedTask ?? null,
  };
}

/** For an applied head, the caption of the last commit that changed its config. */
class Captions {
  readonly #branchHead: () => Promise<BranchHead | undefined>;
  readonly #known = new LRUCache<string, Caption | 'gone'>({ max: MOST_REMEMBERED });
  readonly #inTurn = pLimit(1);

  constructor(branchHead: () => Promise<BranchHead | undefined>) {
    this.#branchHead = branchHead;
  }

  of(head: string | null): Caption | undefined {
    const known = this.#known.get(head ?? '');
    return known === 'gone' ? undefined : known;
  }

  async learn(heads: string[]): Promise<void> {
    const unknown = (): string[] => [...new Set(heads)].filter((head) => !this.#known.has(head));
    if (unknown().length > 0 && this.#inTurn.pendingCount < MOST_WAITING)
      await this.#inTurn(() => this.#ask(unknown()));
  }

  async #ask(heads: string[]): Promise<void> {
    const branch = await this.#branchHead();
    if (!branch) return;
    const { head, scripts } = branch;
    for (const caption of await captionsOf(head, heads, scripts)) this.#known.set(caption.commit, caption);
    const others = heads.filter((commit) => !this.#known.has(commit));
    for (const caption of await captionsOf(head, others)) {
      const change = await lastChangeIn({ ...head, commit: caption.commit }, scripts);
      this.#known.set(caption.commit, change ?? caption);
    }
    for (const commit of others) if (!this.#known.has(commit)) this.#known.set(commit, 'gone');
  }
}

/** Which applied revisions changed a task. */
class TaskEffects {
  readonly #archive: RevisionArchive;
  readonly #known = new LRUCache<string, boolean>({ max: MOST_REMEMBERED });

  constructor(archive: RevisionArchive) {
    this.#archive = archive;
  }

  async changing(changes: ConfigChange[], ids: string[]): Promise<Set<ConfigChange>> {
    const keyOf = (sequence: number): string => [sequence, ...ids].join();
    const known = new Map(changes.map(({ sequence }) => [sequence, this.#known.get(keyOf(sequence))]));
    const unknown = [...known.keys()].filter((sequence) => known.get(sequence) === undefined);
    const pairs = unknown.length > 0 ? await this.#archive.versionPairs(unknown, ids) : [];
    const changed = new Set(pairs.filter(isChange).map(({ sequence }) => sequence));
    for (const sequence of unknown) this.#known.set(keyOf(sequence), changed.has(sequence));
    return new Set(changes.filter(({ sequence }) => known.get(sequence) ?? changed.has(sequence)));
  }
}

function isChange({ id, file, before, after }: VersionPair): boolean {
  const side = (json: string | null) => (json === null ? [] : [{ id, file, json }]);
  return idsIn(diffTasks(side(before), side(after))).length > 0;
}
