/** What the manager alone writes: who has which task, and the mail that says so. */
import { sql, type Kysely } from 'kysely';
import type { Arrival } from '../../cluster/manager/intake.ts';
import { parseOwnJson } from '../../schema/data.ts';
import { DAY, MINUTE } from '../../time/duration.ts';
import { inSlices } from '../slices.ts';
import type { Tables } from '../tables.ts';
import type { Envelope } from './mail.ts';
import { signal } from './signals.ts';
import { DATABASE_NOW } from './tables.ts';

export type StoredPost = Tables['assignments'];
export type Takeover = Omit<Tables['takeovers'], 'overlap_from' | 'overlap_to'>;
export type Conflict = Takeover & { from: number; to: number };

/** The latest run of an execution that is not its task's any more. */
export interface Stray {
  task: string;
  execution: string;
  began: number;
  ended: number;
}

/** It is written in the transaction of the journal's batch. */
export interface ChargeBatch {
  /** The letters that the batch has dealt with. */
  read: number[];
  /** Whether the mail was looked at for it. No other write shows the workers that they are heard. */
  isAfterMail: boolean;
  orders: Envelope[];
  /** Workers to signal. */
  processes: string[];
  /** Recipients who will never come for their mail. */
  gone: string[];
  /** Workers by name. */
  forgotten: string[];
  /** By task: all its posts. */
  posts: Map<string, StoredPost[]>;
  takeovers: Takeover[];
  strays: Stray[];
  undecided: Arrival[];
}

export interface ConflictQuery {
  task?: string | undefined;
  before?: Pick<Conflict, 'at' | 'task' | 'execution'> | undefined;
  limit: number;
}

export class Deposed extends Error {}

const KEPT_MS = { relays: 2 * MINUTE, takeovers: 7 * DAY, conflicts: 90 * DAY, marks: 90 * DAY };

/** Refuses a manager whose term is over. Gives the conflicts that the strays show. */
export async function writeCharge(db: Kysely<Tables>, term: number, batch: ChargeBatch): Promise<Conflict[]> {
  const fence = await db
    .updateTable('cluster')
    .set({ written_at: batch.isAfterMail ? DATABASE_NOW : undefined, undecided: JSON.stringify(batch.undecided) })
    .where('term', '=', term)
    .returning('term')
    .executeTakeFirst();
  if (!fence) throw new Deposed('another node has been elected');
  await inSlices(batch.read, (slice) => db.deleteFrom('mail').where('sequence', 'in', slice));
  await inSlices(batch.orders, (slice) => db.insertInto('mail').values(slice));
  await inSlices(batch.gone, (slice) => db.deleteFrom('mail').where('recipient', 'in', slice));
  await inSlices(batch.forgotten, (names) =>
    db.deleteFrom('workers').where('name', 'in', names).where('lease_until', '<', DATABASE_NOW),
  );
  await inSlices([...batch.posts.keys()], (ids) => db.deleteFrom('assignments').where('task', 'in', ids));
  await inSlices([...batch.posts.values()].flat(), (slice) => db.insertInto('assignments').values(slice));
  await inSlices(batch.takeovers, (slice) =>
    db
      .insertInto('takeovers')
      .values(slice)
      .onConflict((conflict) => conflict.doNothing()),
  );
  await signal(db, batch.processes);
  return batch.strays.length === 0 ? [] : extendConflicts(db, batch.strays);
}

/** A conflict spans the takeover and the stray's last run, which may have come first and so been made up for. */
async function extendConflicts(db: Kysely<Tables>, strays: Stray[]): Promise<Conflict[]> {
  const { rows } = await sql<Conflict>`
    update takeovers as t set
      overlap_from = least(at, greatest(overlap_from, began)), overlap_to = greatest(at, overlap_to, ended)
    from json_to_recordset(${JSON.stringify(strays)}) as stray(task text, execution text, began bigint, ended bigint)
    where t.task = stray.task and t.execution = stray.execution
    returning t.task, t.execution, worker, successor, at, overlap_from as "from", overlap_to as "to"
  `.execute(db);
  return rows;
}

export class Charge {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  posts(): Promise<StoredPost[]> {
    return this.#db.selectFrom('assignments').selectAll().execute();
  }

  async undecided(): Promise<Arrival[]> {
    const { undecided } = await this.#db.selectFrom('cluster').select('undecided').executeTakeFirstOrThrow();
    return parseOwnJson<Arrival[]>(undecided);
  }

  /** Newest first. */
  conflicts({ task, before, limit }: ConflictQuery): Promise<Conflict[]> {
    let query = this.#db
      .selectFrom('takeovers')
      .select(['task', 'execution', 'worker', 'successor', 'at', 'overlap_from as from', 'overlap_to as to'])
      .where('overlap_from', 'is not', null);
    if (task !== undefined) query = query.where('task', '=', task);
    if (before)
      query = query.where(sql<boolean>`(at, task, execution) < (${before.at}, ${before.task}, ${before.execution})`);
    const newestFirst = query.orderBy('at', 'desc').orderBy('task', 'desc').orderBy('execution', 'desc');
    return newestFirst.limit(limit).$castTo<Conflict>().execute();
  }

  async tidy(): Promise<void> {
    const db = this.#db;
    const ago = (ms: number) => sql<number>`${DATABASE_NOW} - ${ms}::bigint`;
    await db.deleteFrom('relays').where('at', '<', ago(KEPT_MS.relays)).execute();
    await db.deleteFrom('mail_marks').where('at', '<', ago(KEPT_MS.marks)).execute();
    await db
      .deleteFrom('takeovers')
      .where('at', '<', ago(KEPT_MS.takeovers))
      .where((is) => is.or([is('overlap_from', 'is', null), is('at', '<', ago(KEPT_MS.conflicts))]))
      .execute();
  }
}
