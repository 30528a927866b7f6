/** The manager and a stand-in on a fake clock, with the letters written by hand. */
import { describe, expect, it } from 'vitest';
import { unpack } from '../../src/cluster/letters.ts';
import { Manager } from '../../src/cluster/manager/manager.ts';
import { StandIn } from '../../src/cluster/worker/stand-in.ts';
import { assignmentOf } from '../../src/engine/roster.ts';
import { storedStateOf } from '../../src/engine/task.ts';
import { quietLog } from '../support/clock.ts';
import { simulate, task } from '../support/simulation.ts';

const hourly = (id, more = {}) => task(id, { every: '1h', ...more });

/** Each task has had its first run. */
async function started(tasks, settings = {}, answers = {}) {
  const world = simulate(tasks, { settings });
  Object.assign(world.answers, answers);
  await world.flow(5000);
  const runOf = (id, outcome, more = {}) => {
    const [now, reason] = [world.clock.now(), outcome === 'ok' ? null : 'status 500'];
    return { ...world.runsOf(id)[0], scheduledAt: now, startedAt: now, isExtra: false, outcome, reason, ...more };
  };
  return Object.assign(world, { runOf });
}

function managerOf(world) {
  const { engine, monitors, events } = world.parts;
  const core: any = {
    clock: world.clock,
    engine,
    events,
    facts: {},
    journal: { putFacts() {} },
    outbox: { adopt() {} },
    notices: { raise() {}, clear() {} },
    reconciler: { status: {} },
  };
  const manager = new Manager(core, monitors, [], () => {});
  const hear = (worker, report, process = worker) => {
    manager.read({ worker, process, reports: [report] });
    manager.coordinator.advance();
  };
  const join = (name, more = {}, process = name) =>
    hear(name, { kind: 'hello', session: process, location: 'default', allowsExec: false, ...more }, process);
  join('w1');
  manager.placement.update({
    commit: null,
    start: world.roster.tasks().map((each) => assignmentOf(each, 'steady')),
    stop: [],
  });
  const postOf = (id) => manager.placement.posts.of(id)[0];
  const orders = (session) =>
    manager
      .take({ states: new Map() })
      .orders.flatMap(({ recipient, body }) => (recipient === session ? unpack<any>(body) : []));
  return { manager, hear, join, postOf, orders };
}

describe('the manager', () => {
  it('has an hourly task run again whose failure waited for the canaries of a worker that then left', async () => {
    const world = await started([hourly('a'), hourly('canary')], { canaries: ['canary'] });
    const { hear, join, postOf } = managerOf(world);
    join('w2');
    const { execution, since } = postOf('a');
    hear('w1', { kind: 'leaving' });
    hear('w1', { kind: 'runs', runs: [world.runOf('a', 'fail', { execution })] });
    hear('w1', { kind: 'released', tasks: [{ id: 'a', since }] });
    hear('w1', { kind: 'bye' });
    world.answers.a = 500;
    await world.flow(10_000);
    expect([postOf('a').worker, world.outcomes('a'), world.said()]).toEqual([
      'w2',
      ['ok', 'cancelled', 'fail'],
      ['a critical'],
    ]);
  });

  it('pages again for a task that is still down when a worker has resolved its alert alone', async () => {
    const world = await started([task('a')], {}, { a: 500 });
    const { hear } = managerOf(world);
    const [since, { execution: basis, state, life }] = [world.clock.now(), world.task('a')];
    await world.flow(20_000);
    const recovered = { health: 'up', failures: 0, troubles: 0, life };
    const tasks = [{ id: 'a', basis, knownKey: state.alert.key, verdictAt: since + 1, state: recovered }];
    expect(world.said()).toEqual(['a critical']);
    hear('w1', { kind: 'handback', since, tasks, unsent: [] });
    await world.flow(5000);
    world.answers.a = 200;
    await world.flow(30_000);
    expect(world.said()).toEqual(['a critical', 'a critical', 'a recovered']);
  });

  it("makes the run that a worker's network outage has left owing", async () => {
    const world = await started([hourly('a')]);
    const [{ hear }, own] = [managerOf(world), world.task('a')];
    const state = { ...storedStateOf(own), life: { ...own.life, isOwedRun: true } };
    const tasks = [{ id: 'a', basis: own.execution, verdictAt: own.verdictAt, state }];
    hear('w1', { kind: 'handback', since: world.clock.now(), tasks, unsent: [] });
    await world.flow(2000);
    expect(world.outcomes('a')).toEqual(['ok', 'ok']);
  });

  it.each([
    ['stopped in an outage', 'w1', ['w1 joined'], true],
    ['crashed', undefined, ['w1 joined', 'w1 was lost', 'w1 joined'], false],
  ])('knows the heir of a process that %s', async (_, succeeds, reasons, isSameExecution) => {
    const { manager, join, postOf } = managerOf(await started([hourly('a')]));
    const { execution } = postOf('a');
    join('w1', { succeeds }, 'heir');
    expect([manager.coordinator.current.reasons, postOf('a').execution === execution]).toEqual([
      reasons,
      isSameExecution,
    ]);
  });

  it('settles after a second join in the middle of a rebalance, with a task that is never idle', async () => {
    const { manager, hear, join, postOf, orders } = managerOf(
      await started('abcdef'.split('').map((id) => hourly(id))),
    );
    const names = ['w1', 'w2', 'w3'];
    for (const name of names.slice(1)) join(name);
    const [busy, ...idle] = new Set<string>(orders('w1').flatMap(({ kind, ids }) => (kind === 'release' ? ids : [])));
    hear('w1', { kind: 'released', tasks: idle.map((id) => ({ id, since: postOf(id).since })) });
    expect(manager.coordinator.awaited()).toEqual(['w1']);
    hear('w1', { kind: 'kept', ids: [busy] });
    for (const name of names) hear(name, { kind: 'synced', generation: 3 });
    const counts = names.map((name) => manager.placement.posts.countOf(name)).toSorted((a, b) => a - b);
    expect([manager.coordinator.phase, postOf(busy).worker, counts]).toEqual(['Stable', 'w1', [1, 2, 3]]);
  });

  it('can tell a conflict with a worker that was cut off before a commit reached it', async () => {
    const world = await started([hourly('a')]);
    const { manager, hear, join, postOf } = managerOf(world);
    join('w2');
    const { execution } = postOf('a');
    world.apply([hourly('a', { http: { url: 'http://target/other' } })]);
    manager.placement.update({ commit: null, start: [assignmentOf(world.task('a'), 'now')], stop: [] });
    expect(postOf('a').execution).not.toBe(execution);
    manager.coordinator.judge([manager.members.get('w1')], new Map());
    manager.coordinator.advance();
    hear('w1', { kind: 'runs', runs: [world.runOf('a', 'ok', { execution })] });
    const { takeovers, strays } = manager.take({ states: new Map() });
    expect(strays).toMatchObject([{ task: 'a', execution }]);
    expect(takeovers).toContainEqual(expect.objectContaining({ execution, worker: 'w1', successor: 'w2' }));
  });

  it('names every task of one fault in the conflict alert', async () => {
    const world = await started([hourly('a'), hourly('b')]);
    const { manager } = managerOf(world);
    for (const id of ['a', 'b'])
      manager.watch.onConflicts([{ task: id, execution: 'x', worker: 'w1', successor: 'w2', at: 0, from: 0, to: 1 }]);
    expect(world.parts.monitors.ledger.stateOf({ name: 'conflict' }).alert.reason).toMatch(
      /^2 tasks ran on w1 .*: a and b$/,
    );
  });
});

describe('a stand-in', () => {
  function standInOf(world, lastRuns = {}) {
    const said: string[] = [];
    const send = async (_, { alerts }) => (said.push(...alerts.map((alert) => `${alert.task} ${alert.status}`)), []);
    const pool: any = { update() {}, trigger() {}, holdings: async () => [], load: world.parts.shard.load() };
    const duties = world.roster.tasks().map((each) => ({
      ...each.record,
      assignment: assignmentOf(each, 'steady'),
      state: structuredClone(storedStateOf(each)),
      verdictAt: each.verdictAt,
      lastRun: lastRuns[each.record.id],
    }));
    const brief = { commit: null, settings: world.roster.settings, silences: [] };
    const standIn = new StandIn(
      { clock: world.clock, log: quietLog, name: 'w1', location: 'ap', send, pool, keep: async () => {} },
      { since: world.clock.now(), brief, duties, changed: {}, unsent: [], facts: {} } as any,
      true,
    );
    return { standIn, said };
  }

  it.each([
    ['fail', []],
    ['ok', ['a firing']],
  ])('asks the canaries about a failure that it had posted, and they say %s', async (outcome, expected) => {
    const world = await started([hourly('a'), hourly('canary')], { canaries: ['canary'] });
    const { standIn, said } = standInOf(world, { a: world.runOf('a', 'fail') });
    standIn.begin('is cut off', []);
    await world.flow(100);
    standIn.onRuns([world.runOf('canary', outcome)]);
    await world.flow(5000);
    expect([said, (standIn.takePast() as any).runs.map((run) => run.task)]).toEqual([expected, ['canary']]);
  });

  it('ends the alert of a task with several locations only if it has seen it fail', async () => {
    const world = await started([hourly('a', { locations: ['eu', 'us', 'ap'] })], {}, { a: 500 });
    const { standIn, said } = standInOf(world);
    const see = async (outcome) => (standIn.onRuns([world.runOf('a', outcome)]), await world.flow(5000), [...said]);
    expect([await see('ok'), await see('fail'), await see('ok')]).toEqual([[], [], ['a resolved']]);
  });

  it("leaves a program's last run to the manager", async () => {
    const world = await started([hourly('p', { fallback: { exec: { command: 'true' } } })]);
    const failure = world.runOf('p', 'fail');
    expect(standInOf(world).standIn.begin('is cut off', [failure])).toEqual([failure]);
  });
});
