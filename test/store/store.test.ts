import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, it, onTestFinished } from 'vitest';
import { History } from '../../src/history/history.ts';
import { Journal } from '../../src/store/journal.ts';
import { migrate, MIGRATIONS } from '../../src/store/migrations.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { Store } from '../../src/store/store.ts';
import { ALL_TIME } from '../../src/time/range.ts';
import { FakeClock, quietLog } from '../support/clock.ts';
import { scratch } from '../support/files.ts';

async function open() {
  const file = join(scratch(), 'test.db');
  const db = openSqlite(file);
  onTestFinished(() => db.destroy());
  await migrate(db);
  const store = new Store(db);
  return { file, db, store, journal: new Journal(store, new FakeClock(), quietLog) };
}

const run = (task, scheduledAt, execution = 'x'): any => ({
  task,
  scheduledAt,
  execution,
  startedAt: scheduledAt,
  ms: 1.5,
  outcome: 'ok',
  attempts: 1,
  commit: null,
  reason: null,
  details: '{}',
});
const record = (id) => ({ id, file: 'f', json: '{}', lineage: [], changedAt: 1, deletedAt: null });

it('gives each task back with its last run', async () => {
  const { store, journal } = await open();
  for (const id of ['a', 'b']) journal.putTask(record(id));
  for (const at of [1, 3, 2]) journal.addRun(run('a', at));
  await journal.flush();
  expect(await store.tasks()).toEqual([{ record: record('a'), lastRun: run('a', 3) }, { record: record('b') }]);
});

it('keeps what it cannot write, and writes the newest state once it can', async () => {
  const { file, store, journal } = await open();
  const intruder = new Database(file);
  intruder.exec("create trigger no_room before insert on runs begin select raise(abort, 'disk is full'); end");
  journal.putTask(record('a'));
  journal.addRun(run('a', 1));
  await journal.flush();
  expect([journal.error, await store.tasks()]).toEqual(['disk is full', []]);

  journal.putTask({ ...record('a'), file: 'moved' });
  intruder.exec('drop trigger no_room').close();
  await journal.flush();
  expect(journal.error).toBeNull();
  expect(await store.tasks()).toMatchObject([{ record: { file: 'moved' }, lastRun: { scheduledAt: 1 } }]);
});

it('applies a migration whole or not at all, and refuses a newer database', async () => {
  const { db } = await open();
  const create = (later) => later.schema.createTable('later').addColumn('a', 'text').execute();
  const broken = { up: (later) => create(later).then(() => Promise.reject(new Error('halfway'))) };
  await expect(migrate(db, { ...MIGRATIONS, '999': broken })).rejects.toThrow('halfway');
  await migrate(db, { ...MIGRATIONS, '999': { up: create } });
  await expect(migrate(db)).rejects.toThrow('written by a newer version');
});

it('opens a database from before there were blocks with its runs whole, and their time unknown', async () => {
  const db = openSqlite(join(scratch(), 'old.db'));
  onTestFinished(() => db.destroy());
  await migrate(db, Object.fromEntries(Object.entries(MIGRATIONS).slice(0, 1)));
  const { scheduledAt, startedAt, commit, ...rest } = run('a', 5);
  await db
    .insertInto('runs')
    .values({ ...rest, scheduled_at: scheduledAt, started_at: startedAt, commit_id: commit })
    .execute();
  await migrate(db);
  const history = new History(new Store(db).runs);
  expect((await history.runs(['a'], { range: ALL_TIME, first: 'oldest' }).next()).value).toEqual([run('a', 5)]);
  expect(await history.spans(['a'])).toMatchObject([{ from: 5, to: 5 }]);
});
