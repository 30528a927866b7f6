import type { FastifyInstance } from 'fastify';
import { Answers } from '../engine/revisions/answers.ts';
import type { BranchPage, Summary } from '../engine/revisions/history-thread.ts';
import type { PastRevisions } from '../engine/revisions/past.ts';
import { captionsOf, commitsAhead, type BranchCommit } from '../git-history/branch.ts';
import { objectOf } from '../source/revisions.ts';
import type { Application } from '../store/revisions.ts';
import { SECOND } from '../time/duration.ts';
import { ALL_TIME } from '../time/range.ts';
import { branchHeadOf, type BranchHead } from './branch-head.ts';
import { pageOf, pageParameters, type Page, type PageQuery } from './paging.ts';
import { findTask, HttpError, type Parts } from './parts.ts';
import { entryView, sequenceIn, storedId, type Standing, type TimelineEntryView } from './revision-view.ts';

export type TimelineView = Page<TimelineEntryView>;

type Query = PageQuery & { task?: string };

type Running = Application | undefined;

interface Entry {
  standing: Standing;
  /** The cursor of what follows it, if a page may end there. */
  cursor?: string;
  summary: () => Promise<Summary>;
}

/** A stored revision's id, or a commit with the other ids of the task. */
const CURSOR = '^(r[1-9]\\d{0,8}|[0-9a-f]{40,64}(,[a-z0-9][a-z0-9._-]*)*)$';
const LIMIT = { type: 'integer', minimum: 1, maximum: 100, default: 20 };
/** After this long a page ends where it has got to. */
const PAGE_MS = 3 * SECOND;
const MOST_PAGES = 50;

export function timelineRoute(api: FastifyInstance, parts: Parts, past: PastRevisions): void {
  const timeline = new Timeline(parts, past);
  const properties = { ...pageParameters(CURSOR), limit: LIMIT, task: { type: 'string' } };
  const schema = {
    summary: 'The commits that changed the config, or one task, and what became of each',
    querystring: { type: 'object', properties },
  };
  api.get<{ Querystring: Query }>('/v1/revisions', { schema }, ({ query }) => timeline.page(query));
}

class Timeline {
  readonly #parts: Parts;
  readonly #past: PastRevisions;
  readonly #branchHead: () => Promise<BranchHead | undefined>;
  readonly #pages = new Answers<Page<Entry>>(MOST_PAGES);

  constructor(parts: Parts, past: PastRevisions) {
    this.#parts = parts;
    this.#past = past;
    this.#branchHead = branchHeadOf(parts);
  }

  async page(query: Query): Promise<TimelineView> {
    const { reconciler, refusals, engine, clock } = this.#parts;
    const { limit, cursor, task } = query;
    const ids = task === undefined ? undefined : [task, ...findTask(engine.roster, task).record.lineage];
    const sync = { ...reconciler.status };
    const branch = sequenceIn(cursor ?? '') ? undefined : await this.#branchHead();
    const question = [limit, cursor, ids, branch?.head.commit, sync.applied?.sequence, refusals.version];
    const page = await this.#pages.to(question, () =>
      branch ? this.#ofBranch(branch, query, sync.applied) : this.#ofStore(query, ids, sync.applied),
    );

    const items: TimelineEntryView[] = [];
    let deadline: number | undefined;
    for (const entry of page.items) {
      const view = entryView(entry.standing, await entry.summary(), sync);
      // The first may have had to start a thread and read the whole config, which the others need not.
      deadline ??= clock.monotonic() + PAGE_MS;
      if (!ids || hasChanges(view)) items.push(view);
      if (entry.cursor && entry !== page.items.at(-1) && clock.monotonic() > deadline)
        return { items, next: entry.cursor };
    }
    return { items, next: page.next };
  }

  async #ofBranch(branch: BranchHead, query: Query, running: Running): Promise<Page<Entry>> {
    const { store, refusals } = this.#parts;
    const { head } = branch;
    const { commits, next } = await this.#commits(branch, query);
    const appliedAt = lastBeginnings(
      commits,
      await store.revisions.applications(commits.flatMap(({ heads }) => heads)),
    );
    const place = running?.commit ? await commitsAhead(head, running.commit) : undefined;
    const ahead = new Set(place?.ahead);

    const items = commits.map(({ heads, summary, ...caption }): Entry => {
      const { commit } = caption;
      const standing = {
        id: commit,
        commit,
        caption,
        isOnBranch: true,
        isHead: heads[0] === head.commit,
        isRunning: heads.includes(running?.commit ?? ''),
        isAhead: ahead.has(commit),
        appliedAt: appliedAt.get(commit),
        refusal: heads.map((each) => refusals.of(each)).find(Boolean),
      };
      return summary
        ? { standing, summary: () => Promise.resolve(summary) }
        : { standing, cursor: commit, summary: () => this.#past.summary({ ...head, commit }) };
    });
    if (running?.commit && !place?.isOnBranch && query.cursor === undefined && query.task === undefined) {
      const [caption] = await captionsOf(head, [running.commit]);
      const began = (await this.#lastChange(running)) ?? running;
      const { standing, summary } = this.#storedEntry({ ...began, commit: running.commit }, undefined, true);
      items.unshift({ standing: { ...standing, caption, isOnBranch: false }, summary });
    }
    return { items, next: next && [next.after, ...next.ids].join(',') };
  }

  async #commits({ head, scripts }: BranchHead, { limit, cursor, task }: Query): Promise<BranchPage> {
    const [after, ...ids] = cursor?.split(',') ?? [];
    const commit = after === undefined ? head.commit : await objectOf(head.repository, `${after}^`, 'commit');
    if (commit === undefined) throw staleCursor();
    const query = { start: { ...head, commit }, limit, scripts };
    return this.#past.read((call) =>
      task === undefined ? call.commits(query) : call.taskCommits(query, [task, ...ids], PAGE_MS),
    );
  }

  async #ofStore({ limit, cursor }: Query, ids: string[] | undefined, running: Running): Promise<Page<Entry>> {
    const { revisions } = this.#parts.store;
    const before = cursor === undefined ? (running?.sequence ?? 0) + 1 : sequenceIn(cursor);
    if (before === undefined) throw staleCursor();
    const found = await revisions.changes({ range: ALL_TIME, before, limit: limit + 1 }, ids);
    const last = running && (await this.#lastChange(running));
    const { items, next } = pageOf(found, limit, ({ sequence }) => storedId(sequence));
    return { items: items.map((each) => this.#storedEntry(each, ids, each.sequence === last?.sequence)), next };
  }

  /** The revision with which the running config came. */
  async #lastChange({ sequence }: Application): Promise<Application | undefined> {
    return (await this.#parts.store.revisions.changes({ range: ALL_TIME, before: sequence + 1, limit: 1 }))[0];
  }

  #storedEntry({ sequence, commit, appliedAt }: Application, ids: string[] | undefined, isRunning: boolean): Entry {
    const id = commit ?? storedId(sequence);
    const unplaced = { caption: undefined, refusal: undefined, isOnBranch: true, isHead: false, isAhead: false };
    const base = sequence > 1 ? storedId(sequence - 1) : null;
    return {
      standing: { ...unplaced, id, commit, isRunning, appliedAt },
      cursor: storedId(sequence),
      summary: async () => ({ ...(await this.#past.storedSummary(sequence, ids)), base }),
    };
  }
}

/** When each commit's config last took the place of another. A later head with the same config goes on with it. */
function lastBeginnings(commits: BranchCommit[], applications: Application[]): Map<string | undefined, number> {
  const commitOf = new Map(commits.flatMap(({ commit, heads }) => heads.map((head) => [head, commit])));
  const ran = new Map(applications.map(({ sequence, commit }) => [sequence, commitOf.get(commit ?? '')]));
  const beginnings = applications.filter(({ sequence }) => ran.get(sequence) !== ran.get(sequence - 1));
  const inOrder = beginnings.toSorted((a, b) => a.sequence - b.sequence);
  return new Map(inOrder.map(({ sequence, appliedAt }) => [ran.get(sequence), appliedAt]));
}

/** The store also knows when a task was moved or respelt, which changes nothing. */
function hasChanges({ changes }: TimelineEntryView): boolean {
  return (
    changes !== null &&
    [changes.added, changes.removed, changes.renamed, changes.changed].some(({ total }) => total > 0)
  );
}

function staleCursor(): HttpError {
  return new HttpError(400, 'the cursor names no commit that the runtime has: start again from the first page');
}
