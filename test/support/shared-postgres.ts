/** The global setup of the `postgres` project: one server, with a migrated database for each test to copy. */
import { sql } from 'kysely';
import { migrate } from '../../src/store/migrations.ts';
import { openPostgres } from '../../src/store/postgres.ts';
import { postgres } from './postgres.ts';

class Missing extends Error {}

async function on(url, work) {
  const { db } = openPostgres(url, { name: 'setup', connections: 1, patienceMs: 60_000 });
  await work(db).finally(() => db.destroy());
}

export default async function setup(project) {
  const endings: any[] = [];
  const end = async () => {
    for (const ending of endings.toReversed()) await ending();
  };
  const context = {
    task: { name: 'the tests on PostgreSQL' },
    skip(why) {
      throw new Missing(why);
    },
  };
  try {
    const { url } = await postgres(context, { atEnd: (ending) => endings.push(ending) });
    const server = url.replace(/\/\w+$/, '');
    // Most servers sort text for people, where SQLite sorts it by its bytes.
    for (const name of ['empty', 'migrated'])
      await on(url, (db) =>
        sql`create database ${sql.id(name)} template template0 locale_provider icu icu_locale 'en-US'`.execute(db),
      );
    await on(`${server}/migrated`, migrate);
    project.provide('postgres', { server });
  } catch (error) {
    await end();
    if (!(error instanceof Missing)) throw error;
    project.provide('postgres', { missing: error.message });
  }
  return end;
}
