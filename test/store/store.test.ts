import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { History } from '../../src/history/history.ts';
import { readStore } from '../../src/runtime/open-store.ts';
import { Journal } from '../../src/store/journal.ts';
import { migrate, MIGRATIONS } from '../../src/store/migrations.ts';
import { Store } from '../../src/store/store.ts';
import { DAY } from '../../src/time/duration.ts';
import { ALL_TIME } from '../../src/time/range.ts';
import { FakeClock, quietLog } from '../support/clock.ts';
import { database, emptyDatabase, refuseInserts } from '../support/database.ts';

async function open() {
  const { db } = await database();
  const store = new Store(db);
  return { db, store, journal: new Journal(store, new FakeClock(), quietLog) };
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
  const { db, store, journal } = await open();
  const mend = await refuseInserts(db, 'runs', 'disk is full');
  journal.putTask(record('a'));
  journal.addRun(run('a', 1));
  await journal.flush();
  expect([journal.error, await store.tasks()]).toEqual(['disk is full', []]);

  journal.putTask({ ...record('a'), file: 'moved' });
  await mend();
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
  const { db } = await emptyDatabase();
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

it('takes any text and any time that a run may have, without failing the others', async () => {
  const { store, journal } = await open();
  journal.addRun({
    ...run('a', 1),
    reason: 'nul \0, half \ud83d, whole 😀',
    details: JSON.stringify({ tail: '\0\ud83d' }),
  });
  journal.addRun({ ...run('a', 2.4), startedAt: 2.6, period: Infinity });
  journal.addRun({ ...run('a', 3), period: NaN });
  journal.addEvent({ sequence: 1, at: 1, kind: 'action.pause', task: null, text: '\0', actor: '\0' });
  await journal.flush();
  expect(journal.error).toBeNull();
  const [first, ...others] = (await store.runs.window(['a'], ALL_TIME)).rows;
  expect(first.reason).toMatch(/^nul ., half .+, whole 😀$/);
  expect(JSON.parse(first.details)).toEqual({ tail: '\0\ud83d' });
  expect(others).toMatchObject([
    { scheduledAt: 2, startedAt: 3, period: 3650 * DAY },
    { scheduledAt: 3, period: undefined },
  ]);
});

it('gives runs in their order, however they came and were changed', async () => {
  const { db, store, journal } = await open();
  journal.putTask(record('a'));
  const [a, b, c, d] = [run('a', 1), run('a', 2), run('a', 3, 'x'), run('a', 3, 'y')];
  for (const each of [d, b, c, a]) journal.addRun(each);
  await journal.flush();
  // With statistics, PostgreSQL reads so small a table in the order in which it was written.
  await sql`analyze`.execute(db);
  expect((await store.runs.digest('a', ALL_TIME, Infinity)).rows).toEqual([a, b, c, d]);
  expect((await store.runs.window(['a'], ALL_TIME)).rows).toEqual([a, b, c, d]);
  expect((await store.tasks())[0].lastRun).toEqual(d);
});

it('lists events by task and by the start of their kind', async () => {
  const { store, journal } = await open();
  for (const [i, kind] of ['alert.firing', 'action.pause', 'alert.resolved'].entries())
    journal.addEvent({ sequence: i + 1, at: 1, kind, task: i < 2 ? 'a' : null, text: '', actor: null });
  await journal.flush();
  const found = async (query) => (await store.events({ limit: 9, ...query })).map(({ sequence }) => sequence);
  expect(await found({ kinds: ['alert'] })).toEqual([3, 1]);
  expect(await found({ tasks: ['a', 'b'], before: 999_999_999_999_999 })).toEqual([2, 1]);
  expect([await found({ tasks: [] }), await found({ kinds: [] }), await found({ tasks: ['\0'] })]).toEqual([
    [],
    [],
    [],
  ]);
});

it('keeps deliveries in order, and the newest of each fact and state', async () => {
  const { store, journal } = await open();
  for (const sequence of [3, 1, 2]) journal.addDelivery({ sequence } as any);
  journal.putTask(record('a'));
  for (const branch of ['old', 'new']) {
    journal.putFacts({ branch });
    journal.putState('a', { branch } as any);
    await journal.flush();
  }
  journal.removeDelivery(2);
  await store.feed.interrupt();
  await journal.flush();
  expect(await readStore(store)).toMatchObject({
    deliveries: [{ sequence: 1 }, { sequence: 3 }],
    facts: { branch: 'new' },
    tasks: [{ state: { branch: 'new' } }],
  });
});
