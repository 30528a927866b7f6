import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { DAY, MINUTE, SECOND } from '../../src/time/duration.ts';
import { floorTo } from '../../src/time/range.ts';
import { runtime } from '../support/cli.ts';
import { repository, scratch } from '../support/files.ts';
import { receiver } from '../support/servers.ts';
import { series, stores, views } from './support.ts';

const job = (id, more = {}) => ({ id, every: '1h', heartbeat: {}, ...more });
const REASON = '=HYPERLINK("x"), \u4e2d;\nnext';

async function withPast(tasks, runs, settings = {}) {
  const data = scratch();
  const { add, db } = await stores(data);
  await add(runs);
  await db.destroy();
  const repo = repository({ 'tasks/a.yaml': tasks, 'watchbill.yaml': settings });
  const watchbill = await runtime(repo.directory, { data });
  await watchbill.applied(repo.first);
  return watchbill;
}

const from = floorTo(Date.now(), DAY) - DAY;
const at = (minutes) => new Date(from + minutes * MINUTE).toISOString();
/** Ten hours of yesterday, with an outage of five minutes. */
const past = series(
  600,
  (i) => ({
    task: i < 300 ? 'old' : 'a',
    ms: 100 + (i % 100),
    details: { numbers: { rows: i } },
    ...(i >= 298 &&
      i < 303 && { outcome: 'fail', reason: REASON, details: { errorClass: 'transient', phase: 'connect' } }),
  }),
  { from },
);

it('answers from compacted history through the API and the command line, across a rename', async () => {
  const watchbill = await withPast([job('a', { previousIds: ['old'], tags: { env: 'a=b' } }), job('b')], past);
  expect((await watchbill.cli('jobs', '--trigger', 'compact')).stdout).toMatch(/compact +5m +ok/);
  const range = `from=${at(0)}&to=${at(1000)}`;

  const stats = await watchbill.get(`/tasks/a/stats?${range}`);
  expect(stats).toMatchObject({
    runs: 600,
    max: 199,
    uptime: 595 / 600,
    incidents: 1,
    time: { unknown: 400 * MINUTE },
  });
  expect(stats.p50).toBeCloseTo(149, -0.5);
  const { step, points } = await watchbill.get(`/tasks/a/series?${range}`);
  expect([step, points.length, points[60]]).toMatchObject([5 * MINUTE, 200, { at: at(300), uptime: 0.4 }]);
  expect((await watchbill.get('/tasks/a/incidents')).items).toMatchObject([
    { start: at(298), end: at(303), runs: 5, cause: { reason: REASON, errorClass: 'transient', phase: 'connect' } },
  ]);

  const listed: any[] = [];
  for (let page = { next: '' } as any; page.next !== null; listed.push(...page.items))
    page = await watchbill.get(`/tasks/a/runs?limit=77${page.next && `&cursor=${page.next}`}`);
  expect(listed).toEqual(views(past).toReversed());

  const [shown, steps, incidents, failures, lines, csv] = await Promise.all([
    watchbill.cli('stats', 'a', '--from', at(0), '--to', at(1000)),
    watchbill.cli('stats', 'a', '--from', at(0), '--to', at(720), '--step', '1h'),
    watchbill.cli('incidents', 'a', '--from', '3d'),
    watchbill.cli('runs', 'a', '--outcome', 'fail,timeout', '--to', at(300), '--format', 'json'),
    watchbill.cli('export', '--tag', 'env=a=b'),
    watchbill.cli('export', 'a', '--format', 'csv', '--outcome', 'fail', '--from', at(302)),
  ]);
  expect(shown.stdout).toContain('Uptime     99.166%: 9h55m up, 5m down, 6h40m unknown');
  expect(steps.stdout).toMatch(/T05:00:00.000Z +95% .* 57 ok, 3 fail\n[^]*T11:00:00.000Z +unknown +1h/);
  expect(incidents.stdout).toContain('5m   down  5     =HYPERLINK("x"), \u4e2d;\\u000anext');
  expect(failures.json().items.map(({ scheduledAt }) => scheduledAt)).toEqual([at(299), at(298)]);
  expect(
    lines.stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(views(past));
  expect(csv.stdout.split('\r\n')).toEqual([
    expect.stringMatching(/^id,task,scheduledAt,startedAt,outcome,ms,/),
    expect.stringMatching(/^a-\d+-x,a,.*,fail,102,1,,transient,connect,.*,"'=HYPERLINK\(""x""\), \u4e2d;\nnext",$/),
    '',
  ]);
});

it('purges by the retention in git, and refuses queries that make no sense', async () => {
  const old = series(5, () => ({}), { from: from - 30 * DAY });
  const watchbill = await withPast(job('a', { retention: '7d' }), [...old, ...past.slice(-3)]);
  expect(await (await watchbill.post('/jobs/purge/trigger')).json()).toMatchObject({
    error: null,
    isRunning: false,
  });
  expect((await watchbill.runs('a')).length).toBe(3);
  expect((await watchbill.get('/events?kind=action.job')).items).toMatchObject([
    { text: 'the purge job was triggered' },
  ]);

  const refusals = {
    '/tasks/a/stats?from=yesterday': 'from must be a time',
    '/tasks/a/stats?from=1h&to=2h': 'from must be before to',
    '/tasks/a/series?step=90s': 'whole number of minutes',
    '/tasks/a/series?from=30d&step=1m': 'more than 1500 points',
    '/tasks/a/runs?outcome=bad': 'must be ok, warn, fail',
    '/tasks/b/incidents': 'no task',
    '/export?tag=a=b': 'no task has a=b',
  };
  for (const [path, words] of Object.entries(refusals)) expect((await watchbill.get(path)).error).toContain(words);
  expect((await watchbill.get('/tasks/a/series?from=9999d')).points.length).toBeLessThanOrEqual(302);
  expect(await watchbill.cli('jobs', '--trigger', 'tidy')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('compact'),
  });
});

it('lists and searches the exceptions that a job reported', async () => {
  const watchbill = await withPast(job('a'), []);
  const { pingUrl } = await watchbill.get('/tasks/a');
  const exceptions = [{ type: 'IOError', message: 'reset \u001b[2J', stack: 'at read\n\tat main' }, 'out of quota'];
  await fetch(pingUrl, { method: 'POST', body: JSON.stringify({ exceptions }) });
  const [all, found] = await Promise.all([
    watchbill.cli('exceptions', '--format', 'json'),
    watchbill.cli('exceptions', 'a', '--search', 'MAIN', '--stack'),
  ]);
  expect(all.json().items).toMatchObject([{ task: 'a', type: 'IOError' }, { message: 'out of quota' }]);
  expect(found.stdout).toMatch(/^\S+ {2}a {2}IOError {2}reset \\u001b\[2J\n {4}at read\n {6}at main\n$/);
  const stats = await watchbill.get('/tasks/a/stats');
  expect([stats.exceptions, stats.delay, stats.time.unknown > DAY - 60 * SECOND]).toEqual([2, null, true]);
});

it('pages when the purge keeps failing, and purges once the archive is back', async () => {
  const [team, directory] = [await receiver(), join(scratch(), 'cold')];
  const old = series(5, () => ({}), { from: from - 100 * DAY });
  const watchbill = await withPast(job('a'), old, {
    ...team.settings,
    archive: { directory },
    monitors: { job: { for: '0s' } },
  });
  for (let round = 0; round < 3; round++) await watchbill.post('/jobs/purge/trigger');
  await expect
    .poll(() => team.alerts())
    .toMatchObject([{ monitor: 'job', reason: expect.stringContaining(directory) }]);
  expect((await watchbill.cli('status')).stdout).toContain('! the purge job failed: cannot archive');
  expect((await watchbill.runs('a')).length).toBe(5);

  mkdirSync(directory);
  await watchbill.post('/jobs/purge/trigger');
  const [file] = readdirSync(directory, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.gz'));
  const lines = gunzipSync(readFileSync(join(directory, file))).toString();
  expect([lines, await watchbill.runs('a')]).toEqual([
    views(old)
      .map((run) => `${JSON.stringify(run)}\n`)
      .join(''),
    [],
  ]);
  await expect.poll(() => team.alerts().at(-1)).toMatchObject({ monitor: 'job', status: 'resolved' });
});

it('warns the owner of a task that has become slow', async () => {
  const team = await receiver();
  const usual = [from - 2 * DAY, Date.now() - 50 * MINUTE].flatMap((start) =>
    series(200, () => ({ ms: 80 }), { from: start, period: 10 * SECOND }),
  );
  const watchbill = await withPast(job('a'), usual, team.settings);
  const { pingUrl } = await watchbill.get('/tasks/a');
  for (let ping = 0; ping < 5; ping++) await fetch(`${pingUrl}?ms=900`);
  await watchbill.post('/jobs/baseline/trigger');
  await expect
    .poll(() => team.alerts())
    .toMatchObject([
      { task: 'a', monitor: 'latency', severity: 'warning', reason: expect.stringContaining('baseline of 80ms') },
    ]);
});
