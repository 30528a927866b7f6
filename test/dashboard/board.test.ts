import { beforeAll, expect, it } from 'vitest';
import { RECENT_RUNS, RecentRuns } from '../../src/board/recent-runs.ts';
import { ADMIN, sharedRuntime } from '../access/support.ts';
import { eventually } from '../support/cli.ts';

const job = (id, tags = {}, more = {}) => ({ id, every: '1h', heartbeat: {}, tags, ...more });
const fleet = Array.from({ length: 12 }, (_, i) => job(`fleet-${i}`, { env: 'edge' }));
const tasks = [
  job('acked', { env: 'prod', priority: 'P0' }),
  job('busy', { env: 'prod' }, { name: 'Nightly Export', owner: { primary: 'ada', backup: 'bob' } }),
  ...fleet,
  job('minor', { env: 'test', priority: 'P3' }),
  job('off', {}, { enabled: false }),
  job('resting', { env: 'test' }),
  job('urgent', { env: 'prod', priority: 'P1' }),
];
const watchbill = sharedRuntime(tasks, { settings: { people: { ada: {}, bob: {} } } });

const get = async (path) => (await watchbill.as(ADMIN, `GET /api/v1${path}`)).json;
const post = (path, body = {}) => watchbill.as(ADMIN, `POST /api/v1${path}`, body);
const idsOf = ({ items }) => items.map(({ id }) => id);
const ids = async (query) => (await get(`/board?${query}`)).groups.flatMap(idsOf);
const ping = async (id, signal = '') =>
  watchbill.ask(`POST ${new URL((await get(`/tasks/${id}`)).pingUrl).pathname}${signal}`);

beforeAll(async () => {
  await ping('busy');
  await post('/silences', { ids: ['fleet-0'], for: '1h', reason: 'known' });
  for (const id of ['acked', 'fleet-0', 'minor', 'urgent', 'resting']) await ping(id, '/fail');
  await eventually(async () => {
    if ((await get('/status')).tasks.firing < 5) throw new Error('not all are firing');
  });
  await post('/tasks/acked/ack');
  await post('/tasks/resting/pause', { reason: 'moving' });
});

it('puts first what is wrong and nobody has taken, the most urgent before the rest', async () => {
  const { counts, total, groups } = await get('/board');
  expect([total, counts]).toMatchObject([18, { down: 4, paused: 1, unknown: 11, up: 1, disabled: 1 }]);
  expect(idsOf(groups[0]).slice(0, 5)).toEqual(['urgent', 'minor', 'acked', 'fleet-0', 'resting']);
  expect(groups[0].items.slice(-2)).toMatchObject([
    { id: 'busy', condition: 'up', owner: 'ada', kind: 'heartbeat' },
    { id: 'off', condition: 'disabled', nextRunAt: null },
  ]);
  expect(groups[0].items[4]).toMatchObject({ condition: 'paused', health: 'down', reason: 'moving' });
});

it.each([
  ['search=EXPORT+nightly', ['busy']],
  ['search=bob', ['busy']],
  ['search=fleet-1', ['fleet-1', 'fleet-10', 'fleet-11']],
  ['show=unknown&limit=3', ['fleet-1', 'fleet-2', 'fleet-3']],
  ['search=priority%3Dp1', ['urgent']],
  ['search=.*', []],
  ['tag=env=prod&tag=env=test&tag=priority=P3', ['minor']],
  ['tag=env=', ['off']],
  ['tag=constructor=&owner=ada', ['busy']],
  ['show=wrong&tag=env=prod', ['urgent', 'acked']],
  ['alert=held&tag=env=edge', ['fleet-0']],
])('finds with %s', async (query, expected) => {
  expect(await ids(query)).toEqual(expected);
});

it('counts every condition whichever is shown', async () => {
  expect(await get('/board?show=up')).toMatchObject({ total: 1, counts: { down: 4 } });
});

it('pages with no task lost or repeated, and gives the last page for one past the end', async () => {
  const pages = await Promise.all([1, 2, 3].map((page) => ids(`limit=7&page=${page}`)));
  expect(pages.flat()).toEqual(await ids(''));
  expect(await get('/board?limit=7&page=9')).toMatchObject({ page: 3, pages: 3 });
});

it('shows the worst of each group, however large another is', async () => {
  const { groups } = await get('/board?group=tag:env&limit=7');
  expect(groups.map((group) => [group.value, group.total, ...idsOf(group)])).toEqual([
    ['edge', 12, 'fleet-0', 'fleet-1'],
    ['prod', 3, 'urgent', 'acked'],
    ['test', 2, 'minor', 'resting'],
    [null, 1, 'off'],
  ]);
});

it('lists the ids that a filter finds, and what there is to filter by', async () => {
  expect(await get('/board/ids?search=o&tag=env=&tag=env=test')).toEqual({
    active: ['minor'],
    disabled: ['off'],
  });
  expect(await get('/board/facets')).toMatchObject({
    owners: ['ada'],
    tags: [
      { key: 'env', values: ['edge', 'prod', 'test'] },
      { key: 'priority', values: ['P0', 'P1', 'P3'] },
    ],
  });
});

it('keeps the recent runs up, oldest first and each once', async () => {
  const outcomes = async () => (await get('/board?search=minor')).groups[0].items[0].recent.map(([outcome]) => outcome);
  expect(await outcomes()).toEqual(['fail']);
  await ping('minor');
  await expect.poll(outcomes).toEqual(['fail', 'ok']);
});

it('keeps the latest runs, and counts once a run that ends while the store is read', async () => {
  const runs: any[] = Array.from({ length: 40 }, (_, i) => ({ task: 'a', scheduledAt: i, execution: 'x' }));
  const task: any = { record: { id: 'a', lineage: [] } };
  const recent = new RecentRuns({ latest: async () => runs.slice(0, 39).toReversed() }, async () => {});
  const loading = recent.load([task]);
  for (const run of runs.slice(38)) recent.see(run);
  await loading;
  expect(recent.of(task).map(({ scheduledAt }) => scheduledAt)).toEqual([...runs.keys()].slice(-RECENT_RUNS));
});

it.each(['/assets/..%2Findex.html', '/assets/..%2F..%2Fcli%2Fmain.js', '/assets/nothing.js'])(
  'serves no file for %s',
  async (path) => expect((await watchbill.ask(`GET ${path}`)).status).toBe(404),
);
