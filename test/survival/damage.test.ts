import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, it, onTestFinished } from 'vitest';
import { openStore } from '../../src/runtime/open-store.ts';
import { openOrRenewStore } from '../../src/runtime/renew-store.ts';
import { Journal } from '../../src/store/journal.ts';
import { FakeClock, quietLog } from '../support/clock.ts';
import { scratch } from '../support/files.ts';
import { SILENCE, watching } from './support.ts';

const PAGE = 4096;

function using(file, use) {
  const database = new Database(file);
  const result = use(database);
  database.close();
  return result;
}

function overwrite(file, from, to) {
  writeFileSync(file, readFileSync(file).fill('Z', from, to), { flag: 'r+' });
}

function overwriteTable(file, name) {
  const page = using(file, (db) => db.prepare('select rootpage from sqlite_schema where name = ?').pluck().get(name));
  overwrite(file, (page - 1) * PAGE, page * PAGE);
}

const cut = (file, share) => writeFileSync(file, readFileSync(file).subarray(0, readFileSync(file).length * share));

function keptCopy(file) {
  const folder = readdirSync(dirname(file)).find((name) => name.startsWith('damaged-'));
  return readFileSync(join(dirname(file), folder ?? '', 'watchbill.db'));
}

it('pages from memory when its database is overwritten, and carries that memory to a new one', async () => {
  const { web, inbox, watchbill, ping, database } = await watching();
  await watchbill.post('/silences', SILENCE);
  const intruder = new Database(database);
  // The checkpoint also makes the runtime read the file again.
  await expect
    .poll(
      () => {
        intruder.pragma('wal_checkpoint(truncate)');
        overwrite(database, 2 * PAGE, undefined);
        return inbox.notices();
      },
      { interval: 500 },
    )
    .toEqual([expect.stringContaining('database is damaged')]);
  intruder.close();
  web.statuses['/a'] = 500;
  await expect.poll(inbox.summary).toEqual(['a firing']);
  expect((await watchbill.request(ping)).status).toBe(202);
  expect(await watchbill.stop()).toBe(0);

  const restarted = await watchbill.restart();
  expect((await restarted.get('/silences')).items).toMatchObject([{ ids: ['b'] }]);
  expect((await restarted.request(ping)).status).toBe(200);
  expect(await restarted.runs('beat')).toHaveLength(2);
  web.statuses['/a'] = 200;
  await expect.poll(inbox.summary).toEqual(['a firing', 'a recovered']);
  expect(keptCopy(database).includes('Z'.repeat(PAGE))).toBe(true);
});

it('starts on a database that is cut short, says so, and pages', async () => {
  const { web, inbox, watchbill, database } = await watching();
  await watchbill.restart('SIGTERM', () => {
    cut(database, 0.5);
    web.statuses['/a'] = 500;
  });
  await expect.poll(inbox.notices).toEqual([expect.stringMatching(/database was damaged.*The old one is in/)]);
  await expect.poll(inbox.summary).toEqual(['a firing']);
});

async function filled() {
  const file = join(scratch(), 'watchbill.db');
  const { store } = await openStore(file);
  const journal = new Journal(store, new FakeClock(), quietLog);
  const task = { id: 'a', file: 'tasks/a.yaml', json: '{"id":"a"}' };
  const revision = { sequence: 7, commit: 'abcd', digest: 'd', taskSet: 't', appliedAt: 1, settings: {} };
  journal.addRevision({ ...revision, versions: [task] });
  journal.putTask({ ...task, lineage: ['a'], changedAt: 1, deletedAt: null });
  journal.addEvent({ sequence: 1, at: 1, kind: 'action.pin', task: null, text: 'pinned', actor: 'ada' });
  journal.putFacts({ branch: 'main', pinned: { commit: 'abcd', reason: null, actor: 'ada', since: 1 } });
  await journal.flush();
  await store.close();
  // As history does in a real one, this takes up the end of the file.
  using(file, (db) => db.exec('create table filler as select zeroblob(100000)'));
  return file;
}

it.each([
  [
    'its history',
    (file) => overwriteTable(file, 'events'),
    { tasks: 1, facts: ['branch', 'pinned'] },
    /history\. The old/,
  ],
  ['its tasks', (file) => overwriteTable(file, 'tasks'), { tasks: 0, facts: ['branch'] }, /the pin, pauses/],
  [
    'one value',
    (file) => using(file, (db) => db.exec("update facts set value = 'ZZ' where name = 'branch'")),
    { tasks: 1, facts: ['pinned'] },
    /not JSON.*silences/,
  ],
  ['its end', (file) => cut(file, 0.9), { tasks: 1, facts: ['branch', 'pinned'] }, /malformed/],
  ['its header', (file) => overwrite(file, 0, 100), { tasks: 0, facts: [] }, /not a database.*ping URLs/],
  ['every byte', (file) => cut(file, 0), { tasks: 0, facts: [] }, /is empty.*ping URLs/],
])('saves what it can of a database that has lost %s, and keeps the file as it was', async (_, harm, saved, notice) => {
  const file = await filled();
  harm(file);
  const before = readFileSync(file);
  const { store, tasks, facts, damage } = await openOrRenewStore(file);
  onTestFinished(() => store.close());
  expect({ tasks: tasks.length, facts: Object.keys(facts).toSorted() }).toEqual(saved);
  expect((await store.revisions.find('abcd'))?.revision.tasks.length ?? 0).toBe(saved.tasks);
  expect(damage).toMatch(notice);
  expect(keptCopy(file).equals(before)).toBe(true);
});

it('leaves a sound database of a newer version where it is', async () => {
  const file = await filled();
  using(file, (db) => db.exec("insert into kysely_migration values ('999-later', '2030-01-01')"));
  await expect(openOrRenewStore(file)).rejects.toThrow('written by a newer version');
  expect(readdirSync(dirname(file)).join()).not.toContain('damaged');
});
