/** A real database for one test: PostgreSQL in the project of that name (see vitest.config.ts), and else SQLite. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { sql } from 'kysely';
import { Client } from 'pg';
import { inject, onTestFinished, TestRunner } from 'vitest';
import { migrate } from '../../src/store/migrations.ts';
import { openPostgres } from '../../src/store/postgres.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { scratch } from './files.ts';

const shared: any = inject('postgres' as never);

/** A heavy test, whose queries lighter ones make too, runs on SQLite alone. */
export const isOnPostgres = shared !== undefined;

/** `connect` opens it once more, as another process would. */
function opened(open, place: { file?: any; url?: any }) {
  const connect = () => {
    const db = open();
    onTestFinished(() => db.destroy());
    return db;
  };
  return { ...place, db: connect(), connect };
}

function sqliteIn(directory) {
  const file = join(directory, 'watchbill.db');
  return opened(() => openSqlite(file), { file });
}

async function administer(statement) {
  const client = new Client(`${shared.server}/postgres`);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** `terms` end the `create database`. */
export async function postgresDatabase(terms) {
  if (shared.missing) TestRunner.getCurrentTest<any>().context.skip(shared.missing);
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await administer(`create database ${name} ${terms}`);
  onTestFinished(() => administer(`drop database ${name} with (force)`));
  const url = `${shared.server}/${name}`;
  return opened(() => openPostgres(url, { name: 'test', connections: 5, patienceMs: 60_000 }).db, { url });
}

export async function emptyDatabase() {
  return isOnPostgres ? postgresDatabase('template empty') : sqliteIn(scratch());
}

/** It is migrated. One in a data directory is always SQLite. */
export async function database(directory?) {
  if (isOnPostgres && !directory) return postgresDatabase('template migrated');
  const sqlite = sqliteIn(directory ?? scratch());
  await migrate(sqlite.db);
  return sqlite;
}

/** Fails inserts as a full disk would, until the function that it gives is called. */
export async function refuseInserts(db, table, message, when = 'true') {
  const run = (text) => sql.raw(text).execute(db);
  const trigger = `create trigger refusal before insert on ${table} for each row when (${when})`;
  await run(
    isOnPostgres
      ? `create function refuse() returns trigger language plpgsql as $$ begin raise '${message}'; end $$;
         ${trigger} execute function refuse()`
      : `${trigger} begin select raise(abort, '${message}'); end`,
  );
  return () => run(isOnPostgres ? 'drop function refuse cascade' : 'drop trigger refusal');
}

/** For a heavy test that makes no query which lighter ones do not. On PostgreSQL it is no test at all. */
export const onSqlite = (define: () => void) => isOnPostgres || define();
