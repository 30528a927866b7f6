import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { move } from '../../src/backup/move.ts';
import { Leases } from '../../src/store/cluster/leases.ts';
import { migrate, MIGRATIONS } from '../../src/store/migrations.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { DAY, MINUTE } from '../../src/time/duration.ts';
import { soon } from '../cluster/support.ts';
import { run, series, stores } from '../history/support.ts';
import { sink } from '../results/support.ts';
import { cli, runtime } from '../support/cli.ts';
import { database, emptyDatabase, refuseInserts } from '../support/database.ts';
import { repository, scratch } from '../support/files.ts';
import { closedPort, receiver, reply, target } from '../support/servers.ts';

const rowsOf = (db, table) => db.selectFrom(table).selectAll().execute();

/** A data directory with 300 runs, most of them in a block. */
async function installation(options?) {
  const data = scratch();
  const { db, add, compact } = await stores(data);
  await add(series(300, (i) => ({ reason: i === 299 ? 'a "{\\,} NULL 😀' : null }), options));
  await compact();
  return { data, db };
}

it('hands everything over to a node, which resolves an alert that fired on SQLite', async () => {
  const [{ url }, web, hook, lake] = [await emptyDatabase(), await target(), await receiver(), await sink()];
  const { data, db } = await installation({ from: Date.now() - DAY });
  await db.destroy();
  const alert = { after: 1 };
  const job = { id: 'job', every: '1h', heartbeat: {} };
  const tasks = [web.task('a', { alert }), web.task('b', { alert }), web.task('quiet'), job];
  const settings = (more) => ({ ...hook.settings, results: { lake: lake.spec, api: { pull: {} } }, ...more });
  // No disk has this much room, so the runtime has an alert of its own too.
  const monitors = { disk: { threshold: '999999GiB', for: '0s' } };
  const repo = repository({ 'tasks/all.yaml': tasks, 'watchbill.yaml': settings({ monitors }) });
  const told = (task) => hook.alerts().filter((each) => each.task === task && !each.monitor);

  web.statuses['/a'] = 500;
  const alone = await runtime(repo.directory, { data, args: ['--poll', '200ms'] });
  await alone.applied(repo.first);
  await soon(() => [told('a').length, lake.runs.length > 0]).toEqual([1, true]);
  await alone.post('/engine/sample');
  await soon(() => hook.alerts().filter(({ monitor }) => monitor === 'disk').length).toBe(1);
  const { token }: any = await (await alone.post('/tokens', { name: 'ada', role: 'operator' })).json();
  await alone.post('/silences', { ids: ['quiet'], for: '1h', reason: 'Noisy' });
  await alone.post('/revision/pin', { revision: repo.first });
  repo.commit({ 'tasks/more.yaml': web.task('later') });
  // From here on, a message and the sink's results wait.
  hook.handler = lake.handler = reply(503);
  web.statuses['/b'] = 500;
  await soon(() => hook.requests.some(({ body }) => body.includes('"task":"b"'))).toBe(true);
  const standing = async ({ get }) => ({
    silences: (await get('/silences')).items,
    ids: (await get('/tasks')).items.map(({ id }) => id),
    ping: new URL((await get('/tasks/job')).pingUrl).pathname,
    old: (await get('/tasks/a/runs?limit=1000&to=1h')).items,
    actions: (await get('/events?kind=action')).items,
  });
  const [before, { next: cursor }] = [await standing(alone), await alone.get('/results')];
  expect([before.silences.length, before.old.length, before.ids.length]).toEqual([1, 300, 4]);

  const words = ['migrate', '--database', url, '--data', data, '--name', 'w1'];
  expect(await cli(words)).toMatchObject({ code: 2, stderr: expect.stringMatching(/already using.*stop it first/) });
  await alone.stop();
  const [bytes, stoppedAt] = [readFileSync(join(data, 'watchbill.db')), new Date().toISOString()];
  expect(await cli(words)).toMatchObject({ code: 0, stdout: expect.stringContaining(`--name w1 --data ${data}`) });

  [hook.handler, lake.handler] = [hook.accept, lake.accept];
  const node = await runtime(repo.directory, { args: ['--database', url, '--name', 'w1'] });
  await soon(
    async () => (await node.runs('a')).filter(({ startedAt }) => startedAt > stoppedAt).length,
  ).toBeGreaterThan(1);
  expect(await standing(node)).toEqual(before);
  expect((await fetch(node.url + before.ping)).status).toBe(200);
  expect((await node.request('/api/v1/tasks', { headers: { authorization: `Bearer ${token}` } })).status).toBe(200);
  expect((await node.get(`/results?cursor=${cursor}`)).items.length).toBeGreaterThan(0);
  const { points } = await node.get('/engine/series?worker=w1&from=10m');
  expect(points.reduce((sum, { failed }) => sum + failed, 0)).toBeGreaterThan(0);

  web.statuses['/a'] = web.statuses['/b'] = 200;
  await soon(() =>
    ['a', 'b'].map((id) =>
      told(id)
        .map(({ status }) => status)
        .join(),
    ),
  ).toEqual(['firing,resolved', 'firing,resolved']);
  expect(told('a')[1].key).toBe(told('a')[0].key);
  const { key } = hook.alerts().find(({ monitor }) => monitor === 'disk');
  await soon(() => hook.alerts().flatMap((each) => (each.key === key ? each.status : []))).toEqual([
    'firing',
    'resolved',
  ]);
  const fed = (await node.runs('b')).map(({ id }) => id);
  await soon(() => fed.filter((id) => lake.ids().filter((each) => each === id).length !== 1)).toEqual([]);
  expect(readFileSync(join(data, 'watchbill.db')).equals(bytes)).toBe(true);

  // The one has a SQLite file that is out of date, and the other has none.
  for (const [command, place] of [
    ['backup', data],
    ['restore', node.data],
  ])
    expect(await cli([command, join(scratch(), 'copy.db'), '--data', place])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/belongs to a cluster.*pg_dump/),
    });
}, 120_000);

it('copies nothing unless it can copy all, and then every row as it was', async () => {
  const [{ data, db: source }, { db, url }] = [await installation(), await database()];
  const mend = await refuseInserts(db, 'blocks', 'no room');
  await expect(move(data, url, undefined)).rejects.toThrow('no room');
  await mend();
  await sql`create rule lose as on insert to blocks do instead nothing`.execute(db);
  await expect(move(data, url, undefined)).rejects.toThrow('blocks has 1 rows, but 0 arrived');
  await sql`drop rule lose on blocks`.execute(db);
  expect([await rowsOf(db, 'runs'), readdirSync(data).includes('cluster')]).toEqual([[], false]);

  const sample = (worker, at) => ({ worker, step: MINUTE, at, figures: '[]' });
  await source
    .insertInto('samples')
    .values([sample('local', 0), sample('local', 1), sample('old', 1)])
    .execute();
  expect((await move(data, url, 'w1')).rows).toMatchObject({ runs: 20, blocks: 1, samples: 2 });
  const plain = (rows) =>
    JSON.stringify(rows, (_, value) => (value instanceof Uint8Array ? Buffer.from(value).toJSON() : value));
  for (const table of ['runs', 'blocks', 'feed_head'])
    expect(plain(await rowsOf(db, table))).toBe(plain(await rowsOf(source, table)));
  expect(await rowsOf(db, 'samples')).toEqual([sample('w1', 0), sample('w1', 1)]);
  await expect(move(data, url, undefined)).rejects.toThrow('it holds data already, in the table runs');
});

it('refuses a database with a live worker, one that is out of reach, and a directory with no data', async () => {
  const [{ data }, { db, url }] = [await installation(), await database()];
  await new Leases(db).enrol({ name: 'w2', process: 'p', publicKey: '' }, DAY, {} as any, () => ({}) as any);
  await expect(move(data, url, undefined)).rejects.toThrow('a cluster runs there, on w2');
  const place = `127.0.0.1:${await closedPort()}/db`;
  await expect(move(data, `postgres://ada:hunter2@${place}`, undefined)).rejects.toThrow(
    new RegExp(`^cannot move ${data} to ${place}: connect ECONNREFUSED [\\d.:]+$`),
  );
  await expect(move(scratch(), url, undefined)).rejects.toThrow('it has no watchbill.db');
});

it('reads the file of an older version without changing it, with what only SQLite would store', async () => {
  const [data, { db, url }] = [scratch(), await emptyDatabase()];
  const file = join(data, 'watchbill.db');
  const old = openSqlite(file);
  await migrate(old, Object.fromEntries(Object.entries(MIGRATIONS).slice(0, 1)));
  const { task, execution, ms, outcome, attempts, details } = run(0);
  const row = { task, execution, ms, outcome, attempts, details, scheduled_at: 5 };
  await old
    .insertInto('runs')
    .values({ ...row, started_at: 5.25, reason: 'a\0b' })
    .execute();
  await old.destroy();
  const bytes = readFileSync(file);
  await move(data, url, undefined);
  expect(await rowsOf(db, 'runs')).toMatchObject([{ ...row, started_at: 5, reason: 'a\uFFFDb', period: null }]);
  expect([readFileSync(file).equals(bytes), readdirSync(data).join()]).toEqual([
    true,
    expect.not.stringContaining('partial'),
  ]);
});
