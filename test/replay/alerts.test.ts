import { expect, it } from 'vitest';
import { MINUTE } from '../../src/time/duration.ts';
import { series } from '../history/support.ts';
import { changed, during, hour, REFUSED, replayOf, unretried } from './support.ts';

const outages = hour({ 5: REFUSED, ...during(20, 49, REFUSED) });
const of = (task, runs) => runs.map((run) => ({ ...run, task }));

it('tells a page that is lost from one that comes later', async () => {
  const { task, text } = await changed({}, { alert: { after: 3 } }, outages);
  expect(task).toMatchObject({ lostPages: { count: 1 }, newPages: { count: 0 }, longestDelayMs: 2 * MINUTE });
  expect(text).toContain(
    [
      'Replay of the last 1h:',
      '~ a would have paged 1 time instead of 2 (60 runs, 2027-01-04T00:00Z to 2027-01-04T00:59Z)',
      '    pages come up to 2m later',
      '-   lost: 2027-01-04T00:05Z, firing for 1m: connection refused',
      '  Silences, acknowledgements, pauses, grouping, canaries and monitors are left out.',
    ].join('\n'),
  );
});

it('counts reminders and escalations apart, also between runs', async () => {
  const people = { alice: { notify: ['team'] }, bob: { notify: ['team'] } };
  const runs = series(2, (i) => i === 0 && REFUSED, { period: 30 * MINUTE });
  const after = { every: '30m', owner: { primary: 'alice', backup: 'bob' }, alert: { remind: '7m' } };
  const result = await replayOf([unretried('a', { every: '30m' })], [unretried('a', after), { people }], runs);
  expect(result.head).toEqual({ pages: 1, warnings: 0, reminders: 4, escalations: 1 });
  expect(result.text).toContain('    reminders: 0 → 4\n    escalations: 0 → 1');
});

it('sends no reminders through a gap in the history', async () => {
  const runs = outages.filter((_, i) => i <= 20 || i > 55);
  expect((await changed({}, { alert: { remind: '4m' } }, runs)).head.reminders).toBe(2);
});

it('replays a setting for the tasks that it concerns, and no others', async () => {
  const tasks = [unretried('a', { tags: { db: 'yes' } }), unretried('b')];
  const maintenance = [{ tags: { db: 'yes' }, start: '00:00', end: '00:30' }];
  const result = await replayOf([tasks], [tasks, { maintenance }], [...outages, ...of('b', outages)]);
  expect(result).toMatchObject({ asked: ['a'], pages: [2, 1], task: { longestDelayMs: 10 * MINUTE } });
});

it('says so when history lacks the run that the runtime would have asked for', async () => {
  const alert = { activeHours: [{ start: '00:30', duration: '1h' }] };
  const runs = outages.map((run) => ({ ...run, startedAt: run.startedAt + MINUTE / 2 }));
  expect((await changed({}, { alert }, runs)).task).toMatchObject({ isEstimate: true, notes: [{ about: 'recheck' }] });
});

it.each([
  ['is removed', [[unretried('b')]]],
  ['is disabled', [unretried('a', { enabled: false })]],
  ['reaches nobody', [unretried('a'), { alerts: { default: [] } }]],
])('loses the pages of a task that %s, the longest first', async (_, head) => {
  const { task } = await replayOf([unretried('a')], head, outages).then(({ tasks }) => ({
    task: tasks.find(({ id }) => id === 'a'),
  }));
  expect(task?.lostPages.examples.map(({ firingMs }) => firingMs)).toEqual([30 * MINUTE + 10, MINUTE + 10]);
});

it("follows a parent's change to its children", async () => {
  const tasks = (alert) => [[unretried('db', { alert }), unretried('a', { dependsOn: ['db'] })]];
  const result = await replayOf(tasks({}), tasks({ enabled: false }), [...of('db', outages), ...outages]);
  expect(result.tasks.map(({ id, base, head }) => [id, base.pages, head.pages])).toEqual([
    ['db', 2, 0],
    ['a', 0, 2],
  ]);
});

it('replays a dependency that is turned around', async () => {
  const tasks = (child, parent) => [[unretried(parent), unretried(child, { dependsOn: [parent] })]];
  const { tasks: found, asked } = await replayOf(tasks('a', 'b'), tasks('b', 'a'), [...outages, ...of('b', outages)]);
  expect(Object.fromEntries(found.map(({ id, base, head }) => [id, [base.pages, head.pages]]))).toEqual({
    a: [0, 2],
    b: [2, 0],
  });
  expect(asked.toSorted()).toEqual(['a', 'b']);
});

it.each([
  [{ description: 'x', runbook: 'https://wiki/', tags: { env: 'prod' }, record: { n: 'json.n' } }, []],
  [{ http: { url: 'http://elsewhere/' } }, ['probe']],
  [{ http: undefined, tcp: { host: 'localhost', port: 80 }, alert: { after: 2 } }, ['probe']],
  [{ every: '5m' }, ['schedule']],
  [{ limits: { requests: 1 }, degrade: { pauseOn: 'failure' } }, ['limits', 'pause']],
])('reads no history for %j', async (after, notes) => {
  const { asked, tasks, text } = await changed({}, after, outages);
  expect([asked, tasks.flatMap((task) => task.notes.map(({ about }) => about))]).toEqual([[], notes]);
  expect(text).toContain(notes.length > 0 ? 'History cannot tell how often' : 'There is nothing to replay');
});

it('calls it an estimate when the probe changes too, and says that the history is short', async () => {
  const after = { http: { url: 'http://elsewhere/' }, alert: { after: 2 } };
  const { text } = await replayOf([unretried('a')], [unretried('a', after)], outages, { over: '7d' });
  expect(text).toContain('! a: its probe changes, and history shows only what the old one found');
  expect(text).toContain('  a: its history covers only 1h of that time');
  expect(text).toContain(
    '7d, of which history covers 1h, this would have paged 1 time instead of 2. That is an estimate',
  );
});

it('keeps the longest lost pages when many tasks differ', async () => {
  const ids = Array.from({ length: 25 }, (_, i) => `t${i}`);
  const runs = ids.flatMap((id, i) => of(id, hour(during(0, i, REFUSED))));
  const tasks = ids.map((id) => unretried(id));
  const { text } = await replayOf([tasks], [tasks, { defaults: { alert: { after: 99 } } }], runs);
  expect(text.match(/^~ t\d+ would/gm)).toEqual(
    ids
      .slice(5)
      .toReversed()
      .map((id) => `~ ${id} would`),
  );
  expect(text).toContain('--format json has 5 more tasks that differ');
});
