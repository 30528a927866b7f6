/** The little in which the schemas of the two databases differ. */
import { PostgresAdapter, sql, type Kysely, type RawBuilder } from 'kysely';

export function isPostgres(db: Pick<Kysely<unknown>, 'getExecutor'>): boolean {
  return db.getExecutor().adapter instanceof PostgresAdapter;
}

/** Ends the definition of a table whose rows SQLite should keep in the order of their key. */
export function inKeyOrder(db: Pick<Kysely<unknown>, 'getExecutor'>): RawBuilder<unknown> {
  return isPostgres(db) ? sql`` : sql`without rowid`;
}
