/** The little in which the two databases differ. */
import { PostgresAdapter, sql, type Kysely, type Migration, type RawBuilder } from 'kysely';
import type { Tables } from './tables.ts';

/** Any number that nothing else in the database locks. */
const UPKEEP_LOCK = 7470;

export function isPostgres(db: Pick<Kysely<unknown>, 'getExecutor'>): boolean {
  return db.getExecutor().adapter instanceof PostgresAdapter;
}

/** Ends the definition of a table whose rows SQLite should keep in the order of their key. */
export function inKeyOrder(db: Pick<Kysely<unknown>, 'getExecutor'>): RawBuilder<unknown> {
  return isPostgres(db) ? sql`` : sql`without rowid`;
}

/**
 * Comes before a transaction changes rows that upkeep changes too, and makes such transactions go one at a time, as
 * all do on SQLite. Two of them could else deadlock, or one miss the block that the other is making.
 */
export async function awaitTurn(transaction: Kysely<Tables>): Promise<void> {
  if (isPostgres(transaction)) await sql`select pg_advisory_xact_lock(${sql.lit(UPKEEP_LOCK)})`.execute(transaction);
}

export function inTurn<Result>(db: Kysely<Tables>, write: (db: Kysely<Tables>) => Promise<Result>): Promise<Result> {
  return db.transaction().execute((transaction) => awaitTurn(transaction).then(() => write(transaction)));
}

/** Keys sort by their bytes, as on SQLite, whatever the locale. An index then also serves `like 'start%'`. */
export const byteOrderMigration: Migration = {
  async up(db) {
    if (!isPostgres(db)) return;
    const keys = {
      revisions: ['commit_id', 'digest'],
      task_versions: ['task'],
      events: ['task'],
      tasks: ['id'],
      task_states: ['task'],
      runs: ['task', 'execution'],
      blocks: ['task'],
    };
    for (const [table, columns] of Object.entries(keys)) {
      const changes = columns.map((column) => sql`alter ${sql.id(column)} type text collate "C"`);
      await sql`alter table ${sql.id(table)} ${sql.join(changes)}`.execute(db);
    }
  },
};
