import { expect, it } from 'vitest';
import { revisionOf } from '../../src/config/revision.ts';
import { Alerter } from '../../src/engine/alerting/alerter.ts';
import { Recorder } from '../../src/engine/recorder.ts';
import { applyRevision } from '../../src/engine/revisions/apply.ts';
import { Roster } from '../../src/engine/roster.ts';
import { FakeClock } from '../support/clock.ts';
import { load, minimal, PROMPTLY } from '../support/config.ts';

const SETTINGS = { channels: { team: { webhook: { url: 'http://x/' } } }, ...PROMPTLY };

function setUp(tasks) {
  const clock = new FakeClock();
  const [said, updates]: [string[], any[]] = [[], []];
  const journal: any = { addRun() {}, putTask() {}, putState() {}, endVerdict() {} };
  const roster = new Roster({
    clock,
    events: { add() {} },
    journal,
    outbox: { gather: (_, { content: { alert } }) => said.push(`${alert.task} ${alert.resolution ?? alert.status}`) },
    owners: { update: (update) => updates.push(update) },
  } as any);
  const apply = (next, file = 'tasks/a.yaml') => {
    const config = load(next, SETTINGS);
    expect(config.findings).toEqual([]);
    const revision = revisionOf(config);
    applyRevision(roster, { ...revision, tasks: revision.tasks.map((each) => ({ ...each, file })) }, 'commit');
    return updates.at(-1);
  };
  const task = (id): any => roster.task(id);
  const run = (id, outcome, execution = task(id).execution) =>
    new Recorder(roster, new Alerter(roster, {} as any), {} as any, journal).record({
      task: id,
      execution,
      outcome,
      reason: outcome === 'ok' ? null : 'why',
      startedAt: clock.now(),
      scheduledAt: clock.now(),
    } as any);
  apply(tasks);
  roster.start();
  return { apply, run, task, said };
}

const third = { alert: { after: 3 } };
const elsewhere = { http: { url: 'http://elsewhere/' } };

it('touches only the task that a commit changes', () => {
  const { apply, run, said } = setUp([minimal('a'), minimal('b', third), minimal('c')]);
  for (const id of ['a', 'b', 'b']) run(id, 'fail');
  expect(apply([minimal('a'), minimal('b', third), minimal('c', elsewhere)])).toMatchObject({
    start: [{ id: 'c', runNow: true }],
    stop: [],
  });
  for (const id of ['a', 'b']) run(id, 'fail');
  expect(said).toEqual(['a firing', 'b firing']);
});

it('takes a move to another file as no change', () => {
  const { apply, run, task } = setUp([minimal('a')]);
  run('a', 'fail');
  expect(apply([minimal('a')], 'tasks/moved.yaml')).toMatchObject({ start: [], stop: [] });
  expect(task('a')).toMatchObject({ record: { file: 'tasks/moved.yaml' }, state: { health: 'down' } });
});

it.each([
  [{ description: 'new', every: '5s' }, ['a firing']],
  [elsewhere, []],
  [{ expect: ['ms < 5'] }, []],
])('after the edit %j, a third failure sends %j', (edit, expected) => {
  const { apply, run, said } = setUp([minimal('a', third)]);
  run('a', 'fail');
  run('a', 'fail');
  apply([minimal('a', { ...third, ...edit })]);
  run('a', 'fail');
  expect(said).toEqual(expected);
});

it('keeps an alert open through a new probe until a run of that probe settles it', () => {
  const { apply, run, task, said } = setUp([minimal('a')]);
  run('a', 'fail');
  const old = task('a').execution;
  apply([minimal('a', elsewhere)]);
  run('a', 'ok', old);
  run('a', 'fail');
  expect(said).toEqual(['a firing']);
  run('a', 'ok');
  expect(said).toEqual(['a firing', 'a recovered']);
});

it.each([
  [[], 'removed', ['a']],
  [[minimal('a', { enabled: false })], 'disabled', ['a']],
  [[minimal('a', { alert: { enabled: false } })], 'disabled', []],
])('closes an alert under its own name for %j, and fires again when the task is back', (next, resolution, stop) => {
  const { apply, run, task, said } = setUp([minimal('a')]);
  run('a', 'fail');
  const { execution } = task('a');
  expect(apply(next).stop).toEqual(stop);
  run('a', 'fail', execution);
  expect(said).toEqual(['a firing', `a ${resolution}`]);
  apply([minimal('a')]);
  run('a', 'fail');
  expect(said.at(-1)).toBe('a firing');
});

it('carries the alert and the history through a rename and through its revert', () => {
  const { apply, run, task, said } = setUp([minimal('old')]);
  run('old', 'fail');
  apply([minimal('new', { previousIds: ['old'] })]);
  run('new', 'fail');
  expect(task('new').record.lineage).toEqual(['old']);
  apply([minimal('old')]);
  run('old', 'fail');
  run('old', 'ok');
  expect(task('old').record.lineage).toEqual(['new']);
  expect(said).toEqual(['old firing', 'old recovered']);
});

it('finds the history again when previousIds comes a commit late', () => {
  const { apply, task } = setUp([minimal('old')]);
  apply([minimal('new')]);
  apply([minimal('new', { previousIds: ['old'] })]);
  apply([minimal('new')]);
  expect(task('new').record.lineage).toEqual(['old']);
});
