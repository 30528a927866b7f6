import {
  chownSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import Database from 'better-sqlite3';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { backUp } from '../../src/backup/back-up.ts';
import { restore } from '../../src/backup/restore.ts';
import { findDataDirectory } from '../../src/cli/find-data.ts';
import { defaultDataOf } from '../../src/runtime/choose-source.ts';
import { writeAddress } from '../../src/runtime/data-directory.ts';
import { migrate, MIGRATIONS } from '../../src/store/migrations.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { cli, runtime } from '../support/cli.ts';
import { serverUser } from '../support/daemon.ts';
import { remoteRepository, scratch, writeFiles } from '../support/files.ts';
import { receiver, reply, target } from '../support/servers.ts';

function open(file) {
  const database = new Database(file);
  onTestFinished(() => void database.close());
  return database;
}

const factsIn = (file) => Object.fromEntries(open(file).prepare<[], any>('select name, value from facts').raw().all());

let template;
/** A data directory whose database has the fact `branch`. */
async function dataWith(branch) {
  const data = scratch();
  const file = join(data, 'watchbill.db');
  if (template) writeFileSync(file, template);
  else {
    const db = openSqlite(file);
    await migrate(db);
    await db.destroy();
    template = readFileSync(file);
  }
  new Database(file).exec(`insert into facts values ('branch', '"${branch}"')`).close();
  return { data, file };
}

async function backupWith(branch) {
  const file = join(scratch(), 'backup.db');
  await backUp((await dataWith(branch)).data, file, false);
  return file;
}

it('carries a running installation over to a new machine, and repeats no old message there', async () => {
  const [web, team] = [await target(), await receiver()];
  const failing = { every: '1h', retry: { times: 0 } };
  const tasks = [web.task('up'), web.task('paused'), web.task('still', failing), web.task('mended', failing)];
  const repo = remoteRepository({
    'watchbill.yaml': { ...team.settings, results: { api: { pull: {} } } },
    'tasks/a.yaml': [...tasks, { id: 'job', every: '1d', heartbeat: {} }],
  });
  Object.assign(web.statuses, { '/still': 503, '/mended': 503 });
  team.handler = reply(503);
  const env = { XDG_STATE_HOME: scratch() };
  const old = await runtime(repo.url, { data: null, env, args: ['--poll', '100ms'] });
  await old.applied(repo.first);
  await old.post('/tasks/paused/pause', { reason: 'moving house' });
  await old.post('/silences', { ids: ['up'], for: '1h', reason: 'noisy' });
  await old.post('/revision/pin', { revision: repo.first });
  repo.push({ 'tasks/b.yaml': { id: 'b', every: 'never' } });
  await expect.poll(() => team.requests.length).toBeGreaterThan(0);
  await expect.poll(() => old.logText()).toContain('rejected');
  await expect.poll(async () => (await old.runs('up')).length).toBeGreaterThan(0);
  const history = await old.runs('up');
  const { next } = await old.get('/results');
  const pingPath = new URL((await old.get('/tasks/job')).pingUrl).pathname;

  const file = join(scratch(), 'backup.db');
  const backup = await cli(['backup', file, '--format', 'json'], { env });
  const { data } = old.logs.find((entry) => entry.data);
  expect(backup.json()).toEqual({ file, data, bytes: statSync(file).size });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await expect(restore(file, data)).rejects.toThrow(/process \d+.* is already using .*: stop it first/);
  expect((await old.get('/status')).store.error).toBeNull();
  await old.stop('SIGKILL');

  const unsent = team.requests.map(({ body }) => JSON.parse(body).id);
  [team.handler, web.statuses['/mended'], env.XDG_STATE_HOME] = [team.accept, 200, join(scratch(), 'new')];
  expect(await cli(['restore', file, repo.url], { env })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/old messages? will not be sent.\nOpen alerts .*: mended and still/),
  });
  const fresh = await runtime(repo.url, { data: null, env });
  expect((await fresh.get(`/results?cursor=${next}`)).error).toContain('before a restore');
  expect(await fresh.runs('up')).toEqual(expect.arrayContaining(history));
  expect(await fresh.get('/tasks/paused')).toMatchObject({ state: 'paused' });
  expect((await fresh.get('/silences')).items).toMatchObject([{ reason: 'noisy' }]);
  expect(await fresh.revision()).toMatchObject({ applied: repo.first, pinned: repo.first });
  expect((await fresh.request(pingPath, { method: 'POST' })).status).toBe(200);
  expect((await fresh.get('/events?kind=action.restore')).items).toMatchObject([
    { text: expect.stringContaining(file) },
  ]);

  await expect.poll(() => team.summary()).toHaveLength(2);
  expect(await fresh.stop()).toBe(0);
  expect(team.summary().toSorted()).toEqual(['mended recovered', 'still firing']);
  expect(team.messages.filter(({ id }) => unsent.includes(id))).toEqual([]);
  expect(team.notices()).toEqual([expect.stringContaining('rejected')]);
  const { tenure } = factsIn(join(fresh.logs.find((entry) => entry.data).data, 'watchbill.db'));
  expect(JSON.parse(tenure)).toMatchObject({ restarts: 1, crashes: 0 });
});

describe('backup', () => {
  it('takes one moment of a database that is being written, and holds up no write', async () => {
    const { data, file } = await dataWith('main');
    open(file).exec(`create table pairs (n, filler);
      with recursive each(n) as (select 1 union all select n + 1 from each where n < 2000)
      insert into pairs select 0, randomblob(4000) from each`);
    // With no timeout, a write that met a lock would throw.
    const writer = `const { workerData: { file, counts } } = require('worker_threads');
      const database = new (require('better-sqlite3'))(file, { timeout: 0 });
      database.pragma('synchronous = off');
      for (let i = 0; i < 1e6 && !Atomics.load(counts, 1); i++) {
        database.exec('begin immediate; update pairs set n = n + 1 where rowid = 1; update pairs set n = n - 1 where rowid = 2000; commit');
        Atomics.add(counts, 0, 1);
      }`;
    const counts = new Int32Array(new SharedArrayBuffer(8));
    const worker = new Worker(writer, { eval: true, workerData: { file, counts } });
    const ended = new Promise((resolve) => worker.on('error', resolve).on('exit', resolve));
    await expect.poll(() => Atomics.load(counts, 0)).toBeGreaterThan(0);
    const [copy, before] = [join(scratch(), 'copy.db'), Atomics.load(counts, 0)];
    await backUp(data, copy, false).finally(() => Atomics.store(counts, 1, 1));
    expect(await ended).toBe(0);
    const { sum, writes } = open(copy).prepare<[], any>('select sum(n) as sum, max(n) as writes from pairs').get();
    expect(sum).toBe(0);
    expect(writes).toBeGreaterThanOrEqual(before);
    expect(writes).toBeLessThan(counts[0]);
  });

  it('replaces a file only when asked, and never with a bad copy', async () => {
    const [{ data, file }, folder] = [await dataWith('main'), scratch({ 'old.db': 'precious' })];
    const copy = join(folder, 'old.db');
    await expect(backUp(data, copy, false)).rejects.toThrow('pass --force');
    await expect(backUp(scratch({ 'watchbill.db': 'x'.repeat(5000) }), copy, true)).rejects.toThrow('not a database');
    await expect(backUp(scratch({ 'watchbill.db': '' }), copy, true)).rejects.toThrow('not a Watchbill database');
    expect([readdirSync(folder), readFileSync(copy, 'utf8')]).toEqual([['old.db'], 'precious']);
    await expect(backUp(data, file, true)).rejects.toThrow("the runtime's own database");

    expect(await cli(['backup', copy, '--data', data, '--force'])).toMatchObject({ code: 0 });
    expect([readdirSync(folder), factsIn(copy)]).toEqual([['old.db'], { branch: '"main"' }]);
  });

  it('replaces nothing in the data directory but an earlier backup', async () => {
    const { data } = await dataWith('main');
    const own = { token: 'secret', 'other.json': '{}', 'mirror.git/HEAD': 'ref', 'replaced-1/watchbill.db': template };
    writeFiles(data, own);
    const alias = join(scratch(), 'alias');
    symlinkSync(data, alias);
    for (const name of [...Object.keys(own), 'lock', 'runtime.json'])
      await expect(backUp(data, join(alias, name), true)).rejects.toThrow('belongs to the data directory');
    expect(readFileSync(join(data, 'token'), 'utf8')).toBe('secret');
    for (const _ of [1, 2]) await backUp(data, join(data, 'nightly.db'), true);
    expect(factsIn(join(data, 'nightly.db'))).toEqual({ branch: '"main"' });
  });

  it('does not take - for the name of a file', async () => {
    const [{ data }, cwd] = [await dataWith('main'), scratch()];
    const { code, stderr } = await cli(['backup', '-', '--data', data], { cwd });
    expect([code, stderr, readdirSync(cwd)]).toEqual([2, expect.stringContaining('standard output'), []]);
  });

  it('names what is wrong with its source or its place', async () => {
    const [{ data }, folder] = [await dataWith('main'), scratch({ 'used.db-wal': '' })];
    await expect(backUp(folder, join(folder, 'a.db'), true)).rejects.toThrow('it has no watchbill.db');
    await expect(backUp(data, join(folder, 'no/a.db'), true)).rejects.toThrow('there is no directory');
    await expect(backUp(data, folder, true)).rejects.toThrow('is not a file');
    await expect(backUp(data, join(folder, 'used.db'), true)).rejects.toThrow('used.db-wal for part of the backup');
  });

  it('finds the data directory that runs, or else the only one, or that of the config directory', () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('XDG_STATE_HOME', scratch());
    const [a, b, elsewhere] = [scratch(), scratch(), scratch()];
    const [dataA, dataB] = [a, b].map((source) => defaultDataOf({ target: source }));
    expect(() => findDataDirectory(a)).toThrow('there is no data directory');
    writeFiles(dataA, { 'watchbill.db': '' });
    expect(findDataDirectory(elsewhere)).toBe(dataA);
    writeFiles(dataB, { 'watchbill.db': '' });
    expect([findDataDirectory(a), findDataDirectory(b)]).toEqual([dataA, dataB]);
    expect(() => findDataDirectory(elsewhere)).toThrow(`--data ${dataB}`);
    writeAddress(dataB, { url: 'http://127.0.0.1:2', pid: process.pid, source: b });
    expect(findDataDirectory(a)).toBe(dataB);
    writeAddress(dataA, { url: 'http://127.0.0.1:1', pid: process.pid, source: a });
    expect(findDataDirectory(a)).toBe(dataA);
    vi.stubEnv('WATCHBILL_URL', 'http://127.0.0.1:2/');
    expect(findDataDirectory(a)).toBe(dataB);
    vi.stubEnv('WATCHBILL_URL', 'http://127.0.0.1:3');
    expect(() => findDataDirectory(a)).toThrow('WATCHBILL_URL names no runtime whose data is here');
  });
});

describe('restore', () => {
  const edited = (sql) => (file) => new Database(file).exec(sql).close();
  const rewritten = (change) => (file) => writeFileSync(file, change(readFileSync(file)));

  it.each([
    ['text', rewritten(() => 'hello'.repeat(100)), 'file is not a database'],
    ['an empty file', rewritten(() => ''), 'it is not a Watchbill database'],
    ["another program's database", edited('delete from kysely_migration'), 'it is not a Watchbill database'],
    ['half a backup', rewritten((bytes) => bytes.subarray(0, 8 * 4096)), 'malformed'],
    ['a backup that lacks a byte', rewritten((bytes) => bytes.subarray(0, -1)), 'it is cut short'],
    ['a damaged backup', rewritten((bytes) => bytes.fill(0, bytes.length - 4096)), 'it is damaged'],
    ['a newer backup', edited("insert into kysely_migration values ('999-next', '')"), 'a newer version of Watchbill'],
  ])('refuses %s before it touches anything', async (_, spoil, reason) => {
    const [file, data] = [await backupWith('main'), join(scratch(), 'data')];
    spoil(file);
    await expect(restore(file, data)).rejects.toThrow(reason);
    expect(existsSync(data)).toBe(false);
  });

  it('leaves the old database in place if the backup does not open', async () => {
    const [file, old] = [await backupWith('new'), await dataWith('old')];
    edited('drop table outbox')(file);
    await expect(restore(file, old.data)).rejects.toThrow('no such table: outbox');
    expect([readdirSync(old.data), factsIn(old.file)]).toEqual([['lock', 'watchbill.db'], { branch: '"old"' }]);
  });

  it('keeps what it replaces with its WAL, which never reaches the restored file, and can be undone', async () => {
    const [file, live, data] = [await backupWith('new'), await dataWith('old'), scratch()];
    open(live.file).exec(`update facts set value = '"in the WAL"'`);
    for (const name of readdirSync(live.data)) copyFileSync(join(live.data, name), join(data, name));
    const bytes = readFileSync(file);

    const { replaced } = (await restore(file, data)) as any;
    expect(readdirSync(replaced)).toEqual(['watchbill.db', 'watchbill.db-shm', 'watchbill.db-wal']);
    expect(readdirSync(data)).toEqual(['lock', expect.stringMatching(/^replaced-/), 'watchbill.db']);
    expect(factsIn(join(data, 'watchbill.db')).branch).toBe('"new"');
    expect(readFileSync(file).equals(bytes)).toBe(true);

    const undone = scratch();
    await restore(join(replaced, 'watchbill.db'), undone);
    expect(factsIn(join(undone, 'watchbill.db')).branch).toBe('"in the WAL"');
  });

  it("migrates an older version's backup, and gives it to the directory's owner", async () => {
    const [older, data, { uid, gid }] = [join(scratch(), 'older.db'), join(scratch(), 'data'), serverUser().ids];
    const db = openSqlite(older);
    await migrate(db, Object.fromEntries(Object.entries(MIGRATIONS).slice(0, 1)));
    await db.destroy();
    mkdirSync(data);
    chownSync(data, uid, gid);
    expect(await restore(older, data)).toMatchObject({ replaced: null, commit: null });
    const file = join(data, 'watchbill.db');
    expect([statSync(file).uid, statSync(join(data, 'lock')).uid, statSync(file).mode & 0o777]).toEqual([
      uid,
      uid,
      0o600,
    ]);
    expect(open(file).prepare('select name from kysely_migration').pluck().all()).toEqual(Object.keys(MIGRATIONS));
  });

  it('keeps a link to the database, also when its file is lost', async () => {
    const [file, disk, data] = [await backupWith('new'), await dataWith('old'), scratch()];
    const link = join(data, 'watchbill.db');
    symlinkSync(disk.file, link);
    await expect(backUp(data, link, true)).rejects.toThrow('belongs to the data directory');
    const { replaced } = (await restore(file, data)) as any;
    expect([readlinkSync(link), factsIn(join(replaced, 'watchbill.db')).branch]).toEqual([disk.file, '"old"']);
    rmSync(disk.file);
    await restore(file, data);
    expect([readlinkSync(link), factsIn(disk.file).branch]).toEqual([disk.file, '"new"']);
    rmSync(disk.data, { recursive: true });
    await expect(restore(file, data)).rejects.toThrow(`is a link into ${disk.data}, which does not exist`);
  });

  it('replaces a database that cannot be read, and says that its alerts are unknown', async () => {
    const data = scratch({ 'watchbill.db': 'x'.repeat(5000) });
    expect(await restore(await backupWith('new'), data)).toMatchObject({ unreadable: 'file is not a database' });
  });

  it('resolves an alert that was opened after the backup, unless a later backup has seen it end', async () => {
    const [web, team, folder] = [await target(), await receiver(), scratch()];
    const task = web.task('shop', { every: '1h', retry: { times: 0 } });
    const repo = remoteRepository({ 'watchbill.yaml': team.settings, 'tasks/a.yaml': task });
    const old = await runtime(repo.url);
    await expect.poll(() => old.runs('shop')).toHaveLength(1);
    await backUp(old.data, join(folder, 'early.db'), false);
    web.statuses['/shop'] = 503;
    await old.post('/tasks/shop/trigger');
    await expect.poll(() => old.logText()).toContain('sent to team');
    await old.stop();

    const { replaced, carriedAlerts } = (await restore(join(folder, 'early.db'), old.data)) as any;
    expect(carriedAlerts).toEqual(['shop']);
    web.statuses['/shop'] = 200;
    await runtime(repo.url, { data: old.data });
    await expect.poll(() => team.summary()).toEqual(['shop firing', 'shop recovered']);
    expect(new Set(team.alerts().map(({ key }) => key)).size).toBe(1);

    await backUp(old.data, join(folder, 'late.db'), false);
    expect(await restore(join(folder, 'late.db'), replaced)).toMatchObject({ carriedAlerts: [], unreadable: null });
  });

  it('does not guess where to', async () => {
    expect(await cli(['restore', await backupWith('main')])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('say where to restore to'),
    });
  });
});
