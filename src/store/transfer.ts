/** Copies a SQLite file into PostgreSQL. Its reads block, so it is for commands alone. */
import Database from 'better-sqlite3';
import { DEFAULT_MIGRATION_LOCK_TABLE, DEFAULT_MIGRATION_TABLE, sql, type Kysely } from 'kysely';
import { listed } from '../text/words.ts';
import { Leases } from './cluster/leases.ts';
import { migrate } from './migrations.ts';
import type { Tables } from './tables.ts';

export interface TransferOptions {
  /** Who gets all the engine's samples. */
  worker: string | undefined;
  /** The last step of the transaction. */
  finish(db: Kysely<Tables>): Promise<void>;
}

type Column = { name: string; type: string };

/** With one row more, a statement holds no more than this. */
const AT_ONCE = { rows: 5000, bytes: 2_000_000 };
/** A migration gives it a row, so that row is no sign of use. */
const SEEDED = 'feed_head';

/** The file must be migrated. It is all or nothing. Gives the number of rows, by table. */
export async function transfer(
  file: string,
  target: Kysely<Tables>,
  options: TransferOptions,
): Promise<Record<string, number>> {
  const source = new Database(file, { readonly: true, fileMustExist: true });
  try {
    // It is asked first too, since a migration would change the tables of a cluster that is in use.
    await refuseIfUsed(source, target);
    await migrate(target);
    return await target.transaction().execute((db) => copyAll(source, db, options));
  } finally {
    source.close();
  }
}

async function copyAll(
  source: Database.Database,
  db: Kysely<Tables>,
  options: TransferOptions,
): Promise<Record<string, number>> {
  const columns = await columnsByTable(db);
  const tables = tablesIn(source, columns);
  const all = sql.join(tables.map((table) => sql.table(table)));
  // A node that starts meanwhile waits to enrol, and so never sees the database empty.
  await sql`set local statement_timeout = 0; lock table workers, ${all} in exclusive mode`.execute(db);
  await refuseIfUsed(source, db);
  await db.deleteFrom(SEEDED).execute();
  const counts: Record<string, number> = {};
  for (const table of tables) counts[table] = await copy(source, db, table, columns.get(table) ?? [], options.worker);
  await options.finish(db);
  // The first start would else be planned as for empty tables.
  await sql`analyze ${all}`.execute(db);
  return counts;
}

async function copy(
  source: Database.Database,
  db: Kysely<Tables>,
  table: string,
  columns: Column[],
  worker: string | undefined,
): Promise<number> {
  const isRenamed = table === 'samples' && worker !== undefined;
  // A runtime that changed its name has two rows for that minute and that hour, of which one is kept.
  const [from, values] = isRenamed
    ? ['(select ? as worker, step, at, max(figures) as figures from samples group by step, at)', [worker]]
    : [`"${table}"`, []];
  // SQLite keeps a fraction even in a column of whole numbers.
  const read = columns.map(({ name, type }) =>
    /^(bigint|integer)$/.test(type) ? `cast("${name}" as integer)` : `"${name}"`,
  );
  const rows = source.prepare<string[], unknown[]>(`select ${read.join()} from ${from}`).raw();
  const names = sql.join(columns.map(({ name }) => sql.id(name)));
  for (const batch of inBatches(rows.iterate(...values))) {
    // An array for each column is much quicker to build and to parse than a parameter for each value.
    const arrays = columns.map(({ type }, i) => sql`${batch.map((row) => row[i])}::${sql.raw(type)}[]`);
    await sql`insert into ${sql.table(table)} (${names}) select * from unnest(${sql.join(arrays)})`.execute(db);
  }

  const expected = Number(source.prepare(`select count(*) from ${from}`).pluck().get(values));
  const { rows: counted } = await sql<{ count: number }>`select count(*) from ${sql.table(table)}`.execute(db);
  if (counted[0]?.count !== expected)
    throw new Error(`${table} has ${expected} rows, but ${counted[0]?.count} arrived`);
  return expected;
}

function* inBatches(rows: Iterable<unknown[]>): Generator<unknown[][]> {
  let batch: unknown[][] = [];
  let bytes = 0;
  for (const row of rows) {
    for (const value of row) if (typeof value === 'string' || value instanceof Uint8Array) bytes += value.length;
    if (batch.push(row) < AT_ONCE.rows && bytes < AT_ONCE.bytes) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

async function refuseIfUsed(source: Database.Database, db: Kysely<Tables>): Promise<void> {
  const existing = await columnsByTable(db);
  const workers = existing.has('workers') && existing.has('cluster') ? await new Leases(db).all() : [];
  const live = workers.filter(({ leaseLeft }) => leaseLeft > 0).map(({ name }) => name);
  if (live.length > 0)
    throw new Error(
      `a cluster runs there, on ${listed(live.toSorted(), 'and')}: name an empty database, and start nodes only after the move`,
    );
  for (const table of tablesIn(source, existing).filter((name) => name !== SEEDED)) {
    const { rows } = await sql`select from ${sql.table(table)} limit 1`.execute(db);
    if (rows.length > 0) throw new Error(`it holds data already, in the table ${table}: name an empty database`);
  }
}

/** Those that both have, so that a table which a later version adds is copied too. */
function tablesIn(source: Database.Database, target: Map<string, Column[]>): string[] {
  const names = source.prepare<[], string>("select name from sqlite_schema where type = 'table'").pluck().all();
  return names.filter(
    (name) => target.has(name) && name !== DEFAULT_MIGRATION_TABLE && name !== DEFAULT_MIGRATION_LOCK_TABLE,
  );
}

async function columnsByTable(db: Kysely<Tables>): Promise<Map<string, Column[]>> {
  const { rows } = await sql<{ name: string; columns: Column[] }>`
    select table_name as name, json_agg(json_build_object('name', column_name, 'type', data_type)) as columns
    from information_schema.columns where table_schema = current_schema() group by table_name
  `.execute(db);
  return new Map(rows.map(({ name, columns }) => [name, columns]));
}
