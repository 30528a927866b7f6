import type { Kysely, Migration } from 'kysely';
import type { Revision } from '../config/revision.ts';
import type { Settings } from '../config/settings-schema.ts';
import { parseOwnJson } from '../schema/data.ts';
import type { Range } from '../time/range.ts';
import { inSlices } from './slices.ts';
import type { Tables } from './tables.ts';

/** What a revision is recognised by: its files, and the ids of its tasks. */
export interface RevisionMarks {
  digest: string;
  taskSet: string;
}

export interface AppliedRevision extends RevisionMarks {
  sequence: number;
  /** Null for files on disk. */
  commit: string | null;
  appliedAt: number;
  settings: Settings;
}

export interface TaskVersion {
  id: string;
  file: string;
  /** Null for a removal. */
  json: string | null;
}

export type NewRevision = AppliedRevision & { versions: TaskVersion[] };

export interface Pin {
  commit: string;
  since: number;
  reason: string | null;
  actor: string;
}

export type Application = Pick<AppliedRevision, 'sequence' | 'commit' | 'appliedAt'>;

/** A time that the config in force became another. */
export interface ConfigChange extends Application {
  /** The same files had run before. */
  isReturn: boolean;
}

export interface ChangeQuery {
  range: Range;
  /** A sequence. */
  before: number | undefined;
  limit: number;
}

/** A task as a revision found it and as it left it: JSON, or null where there was none. */
export interface VersionPair {
  sequence: number;
  id: string;
  file: string;
  before: string | null;
  after: string | null;
}

/** In a monorepo each commit is a revision, and each row holds the settings: a scan would keep the journal waiting. */
export const revisionIndexesMigration: Migration = {
  async up({ schema }) {
    await schema.createIndex('revisions_by_commit').on('revisions').columns(['commit_id', 'applied_at']).execute();
    await schema.createIndex('revisions_by_digest').on('revisions').columns(['digest', 'sequence']).execute();
    await schema.createIndex('revisions_by_time').on('revisions').column('applied_at').execute();
    await schema.createIndex('task_versions_by_revision').on('task_versions').column('revision').execute();
  },
};

export async function writeRevision(db: Kysely<Tables>, revision: NewRevision): Promise<void> {
  const { sequence, commit, digest, taskSet, appliedAt, settings, versions } = revision;
  await db
    .insertInto('revisions')
    .values({
      sequence,
      commit_id: commit,
      digest,
      task_set: taskSet,
      applied_at: appliedAt,
      settings: JSON.stringify(settings),
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await inSlices(versions, (slice) =>
    db
      .insertInto('task_versions')
      .values(slice.map(({ id, file, json }) => ({ task: id, revision: sequence, file, definition: json })))
      .onConflict((conflict) => conflict.doNothing()),
  );
}

/** Every revision that was applied. */
export class RevisionArchive {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  async last(): Promise<AppliedRevision | undefined> {
    const row = await this.#newestFirst().limit(1).executeTakeFirst();
    return row && revisionOf(row);
  }

  marks(): Promise<RevisionMarks[]> {
    return this.#db.selectFrom('revisions').select(['digest', 'task_set as taskSet']).distinct().execute();
  }

  /** By its commit id, or by a start of it that no other has. */
  async locate(start: string): Promise<{ sequence: number; commit: string; digest: string } | undefined> {
    if (!/^[0-9a-f]{4,64}$/.test(start)) return undefined;
    const [row, ...others] = await this.#db
      .selectFrom('revisions')
      .select(['sequence', 'commit_id as commit', 'digest'])
      .where('commit_id', 'like', `${start}%`)
      .orderBy('sequence', 'desc')
      .execute();
    return row?.commit && others.every(({ commit }) => commit === row.commit)
      ? { ...row, commit: row.commit }
      : undefined;
  }

  /** The whole of the revision that {@link locate} finds. */
  async find(start: string): Promise<{ revision: Revision; commit: string; digest: string } | undefined> {
    const found = await this.locate(start);
    const revision = found && (await this.at(found.sequence));
    return revision && { revision, commit: found.commit, digest: found.digest };
  }

  async at(sequence: number): Promise<Revision | undefined> {
    const row = await this.#newestFirst().where('sequence', '=', sequence).executeTakeFirst();
    return row && this.#whole(row);
  }

  /** Each time that one of these commits was applied. */
  async applications(commits: string[]): Promise<Application[]> {
    const found: Application[] = [];
    const query = this.#db
      .selectFrom('revisions')
      .select(['sequence', 'commit_id as commit', 'applied_at as appliedAt']);
    await inSlices(commits, (slice) => ({
      execute: async () => found.push(...(await query.where('commit_id', 'in', slice).execute())),
    }));
    return found;
  }

  /** Newest first. A commit that left the config's files as they were is no change. */
  async changes({ range, before, limit }: ChangeQuery, tasks?: string[]): Promise<ConfigChange[]> {
    let query = this.#db
      .selectFrom('revisions as this')
      .leftJoin('revisions as last', (join) => join.on((is) => is('last.sequence', '=', is('this.sequence', '-', 1))))
      .select((row) => [
        'this.sequence',
        'this.commit_id as commit',
        'this.applied_at as appliedAt',
        row
          .selectFrom('revisions as same')
          .select(({ fn }) => fn.min('same.sequence').as('first'))
          .whereRef('same.digest', '=', 'this.digest')
          .as('first'),
      ])
      .where('this.applied_at', '>=', range.from)
      .where('this.applied_at', '<', range.to)
      .where((is) => is.or([is('last.digest', 'is', null), is('last.digest', '!=', is.ref('this.digest'))]));
    if (before !== undefined) query = query.where('this.sequence', '<', before);
    if (tasks) {
      const versions = this.#db.selectFrom('task_versions').select('revision').where('task', 'in', tasks);
      query = query.where('this.sequence', 'in', versions);
    }
    const rows = await query.orderBy('this.sequence', 'desc').limit(limit).execute();
    return rows.map(({ first, ...change }) => ({ ...change, isReturn: first !== change.sequence }));
  }

  /** What these revisions did to some tasks, or to all. A move or a new spelling is among it. */
  versionPairs(sequences: number[], tasks?: string[]): Promise<VersionPair[]> {
    const query = this.#db
      .selectFrom('task_versions as this')
      .select((row) => [
        'revision as sequence',
        'task as id',
        'file',
        'definition as after',
        row
          .selectFrom('task_versions as earlier')
          .select('earlier.definition')
          .whereRef('earlier.task', '=', 'this.task')
          .whereRef('earlier.revision', '<', 'this.revision')
          .orderBy('earlier.revision', 'desc')
          .limit(1)
          .as('before'),
      ])
      .where('revision', 'in', sequences);
    return (tasks ? query.where('task', 'in', tasks) : query).orderBy('task').orderBy('revision').execute();
  }

  async settingsAt(sequence: number): Promise<Settings> {
    const row = await this.#newestFirst().where('sequence', '=', sequence).executeTakeFirst();
    return row ? revisionOf(row).settings : {};
  }

  async #whole(row: Tables['revisions']): Promise<Revision> {
    const versions = await this.#db
      .selectFrom('task_versions as version')
      .select(['task as id', 'file', 'definition'])
      .where('revision', '=', (query) =>
        query
          .selectFrom('task_versions as all')
          .select((all) => all.fn.max('all.revision').as('last'))
          .whereRef('all.task', '=', 'version.task')
          .where('all.revision', '<=', row.sequence),
      )
      .orderBy('task')
      .execute();
    const tasks = versions.flatMap(({ id, file, definition: json }) => (json === null ? [] : { id, file, json }));
    return { settings: revisionOf(row).settings, tasks };
  }

  /** The definitions that a task has had since a time, from the last one that it had before. */
  async definitionsSince(task: string, time: number): Promise<string[]> {
    const versions = this.#db.selectFrom('task_versions').where('task', '=', task).where('definition', 'is not', null);
    const lastBefore = versions
      .innerJoin('revisions', 'sequence', 'revision')
      .select(({ fn }) => fn.max('revision').as('last'))
      .where('applied_at', '<=', time);
    const rows = await versions
      .select('definition')
      .where('revision', '>=', (is) => is.fn.coalesce(lastBefore, is.lit(0)))
      .execute();
    return rows.flatMap(({ definition }) => definition ?? []);
  }

  #newestFirst() {
    return this.#db.selectFrom('revisions').selectAll().orderBy('sequence', 'desc');
  }
}

function revisionOf(row: Tables['revisions']): AppliedRevision {
  return {
    sequence: row.sequence,
    commit: row.commit_id,
    digest: row.digest,
    taskSet: row.task_set,
    appliedAt: row.applied_at,
    settings: parseOwnJson<Settings>(row.settings),
  };
}
