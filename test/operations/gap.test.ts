import { describe, expect, it, vi } from 'vitest';
import { bridgeGap } from '../../src/backup/gap.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { cronTask, hooks, simulate, task } from '../support/simulation.ts';

async function backupOf(sim) {
  const { tasks, states, pending, facts } = sim.stored;
  await sim.flow(0);
  return structuredClone({
    tasks: [...tasks].map(([id, record]): any => ({ record, state: states.get(id), lastRun: undefined })),
    deliveries: [...pending.values()],
    facts,
    applied: { settings: sim.roster.settings } as any,
  });
}

/** Starts after the gap from an earlier backup, which replaces the simulation's store, or else from one of that store. */
async function restoreAfter(gap, sim, earlier?) {
  const { tasks, states, pending, facts } = sim.stored;
  const present = await backupOf(sim);
  const backup = earlier ?? present;
  const replaced = earlier && {
    ...present,
    settings: present.applied.settings,
    tasks: present.tasks.map(({ record, state }) => ({ ...record, state })),
  };
  for (const table of [tasks, states, pending]) table.clear();
  for (const { record } of backup.tasks) tasks.set(record.id, record);
  sim.roster.settings = backup.applied.settings;
  const journal = {
    putState: (id, state) => states.set(id, state),
    putFacts: (changed) => Object.assign(facts, changed),
    addDelivery: (each) => pending.set(each.sequence, each),
    removeDelivery: (sequence) => pending.delete(sequence),
  };
  const bridged = bridgeGap(backup, journal, sim.clock.now() + gap, replaced);
  sim.messages.length = 0;
  sim.answers['to team'] = undefined;
  await sim.restart(gap);
  return bridged;
}

/** Runs until the tasks, which all fail, have alerts. */
async function failing(tasks, { isDelivered = true, ...options }: any = {}) {
  const sim = simulate(tasks, options);
  Object.assign(sim.answers, { '*': 503, 'to team': !isDelivered });
  await sim.clock.until(() => tasks.every(({ id }) => sim.task(id).state.alert?.toldAs));
  await sim.flow(10 * SECOND);
  return sim;
}

const vitals = (bytes) => ({
  heap: { thread: 'main', used: 1, limit: 9 },
  disk: { path: '/data', free: bytes, size: 1e12 },
});
const heartbeat = (id, every) => ({ id, every, heartbeat: { grace: '1m' } });

describe.each([
  ['sent', true],
  ['still in the outbox', false],
])('an alert that was %s', (_, isDelivered) => {
  it.each([0, 2 * HOUR])('pages once if it is still true, and otherwise only ends (gap: %i ms)', async (gap) => {
    const sim = await failing([task('still', { every: '1h' }), task('mended', { every: '1h' })], { isDelivered });
    const { key } = sim.task('still').state.alert;
    sim.answers.mended = 200;
    const bridged = await restoreAfter(gap, sim);
    await sim.flow(3 * MINUTE);
    expect(sim.said().toSorted()).toEqual(['mended recovered', 'still critical']);
    expect(sim.messages.flatMap(({ alerts }) => alerts).find((alert) => alert.task === 'still').key).toBe(key);
    expect(bridged).toMatchObject({ openAlerts: ['mended', 'still'], unresolvedAlerts: [] });
    expect(bridged.droppedMessages > 0).toBe(!isDelivered);
  });

  it('waits for a new verdict on a cron task or a heartbeat', async () => {
    const tasks = [cronTask('still', '5 12 * * *'), cronTask('mended', '5 12 * * *')];
    const sim = await failing([...tasks, heartbeat('silent', '10m'), heartbeat('back', '10m')], { isDelivered });
    sim.answers.mended = 200;
    const { unresolvedAlerts } = await restoreAfter(7 * DAY, sim);
    await sim.flow(9 * MINUTE);
    expect(sim.said()).toEqual(['still critical']);
    sim.ping('back');
    await sim.flow(3 * MINUTE);
    expect(sim.said()).toEqual(['still critical', 'silent critical']);
    expect(unresolvedAlerts).toEqual(['back', 'mended', 'silent', 'still']);
  });

  it('goes at once if no slot has come since, and ends as usual', async () => {
    const sim = await failing([cronTask('daily', '5 12 * * *'), heartbeat('job', '30m')], { isDelivered });
    expect(await restoreAfter(5 * MINUTE, sim)).toMatchObject({ unresolvedAlerts: [] });
    await sim.flow(10 * SECOND);
    sim.ping('job');
    await sim.flow(10 * SECOND);
    expect([sim.said(), sim.hits('daily').length]).toEqual([['daily critical', 'job critical', 'job recovered'], 1]);
  });
});

it('pages again in spite of an old acknowledgement, and reminds afterwards', async () => {
  const sim = await failing([task('a', { every: '1m', alert: { remind: '10m' } })]);
  sim.parts.engine.alerter.acknowledge(sim.task('a'), 'alice', undefined);
  await restoreAfter(DAY, sim);
  await sim.flow(11 * MINUTE);
  expect(sim.messages.flatMap(({ alerts }) => alerts).map(({ repeat }) => repeat)).toEqual([undefined, 'reminder']);
});

it('tells again of a task that its failures have paused', async () => {
  const sim = await failing([task('a', { degrade: { pauseAfter: 2, pauseOn: 'failure' } })]);
  await sim.clock.until(() => sim.task('a').life.pause);
  await restoreAfter(DAY, sim);
  await sim.flow(2 * MINUTE);
  expect(sim.said()).toEqual(['a critical']);
});

it('runs no program off its cron schedule to confirm an alert', () => {
  const json = JSON.stringify({ id: 'job', cron: '0 3 * * *', exec: { command: 'true' } });
  const state = { life: { scheduledSince: 0 }, alert: { since: 5, told: [] } };
  const putState = vi.fn<any>();
  const journal: any = { putState, putFacts() {} };
  bridgeGap({ tasks: [{ record: { id: 'job', json }, state }], deliveries: [], facts: {} } as any, journal, DAY);
  expect(putState).toHaveBeenCalledWith(
    'job',
    expect.objectContaining({ life: { scheduledSince: DAY }, alert: undefined }),
  );
});

it('keeps the end of an alert that had yet to be delivered, also from a shared message', async () => {
  const sim = await failing([task('over')], { settings: { alerts: { groupWait: '15s' } } });
  await sim.flow(MINUTE);
  sim.apply([task('over'), task('new')]);
  Object.assign(sim.answers, { over: 200, 'to team': true });
  await sim.flow(30 * SECOND);
  expect([...sim.stored.pending.values()].map(({ message }) => message.alerts.length)).toEqual([2]);
  sim.answers.new = 200;
  await restoreAfter(DAY, sim);
  await sim.flow(MINUTE);
  expect(sim.said()).toEqual(['over recovered', 'new recovered']);
  expect(sim.messages[0].text).toMatch(/^RESOLVED: over recovered after \w+$/);
});

it('lets no storm wait for a forgotten alert', async () => {
  const sim = await failing(
    Array.from({ length: 30 }, (_, i) => cronTask(`t${i}`, '5 12 * * *')),
    { settings: { alerts: {} } },
  );
  await sim.flow(MINUTE);
  expect(sim.stored.facts.storms.team.members.length).toBeGreaterThan(0);
  await restoreAfter(DAY, sim);
  expect(sim.stored.facts.storms).toEqual({});
});

it('repeats no cron slot of the gap, and blames no job for a ping that was due in it', async () => {
  const sim = simulate([cronTask('job', '0 13 * * *'), heartbeat('due', '30m'), heartbeat('later', '70m')]);
  await sim.flow(MINUTE);
  await restoreAfter(HOUR, sim);
  await sim.flow(15 * MINUTE);
  expect([sim.outcomes('job'), sim.notices(), sim.said()]).toEqual([[], [], ['later critical']]);
  await sim.flow(17 * MINUTE);
  expect(sim.said()).toEqual(['later critical', 'due critical']);
});

it.each([
  [0, ['worker:local disk critical']],
  [1e12, ['worker:local disk recovered']],
])("sends a monitor's undelivered alert only if it is still true (free: %d)", async (free, said) => {
  const sim = simulate(task('a'));
  [sim.answers['to team'], sim.machine.vitals] = [true, vitals(0)];
  await sim.flow(MINUTE);
  sim.machine.vitals = vitals(free);
  await restoreAfter(HOUR, sim);
  await sim.flow(5 * MINUTE);
  expect(sim.said()).toEqual(said);
});

describe('an alert that was opened after the backup', () => {
  /** Backs up while all is well, and then has every task fail. */
  async function failingSince(
    tasks,
    { later = tasks, isDelivered = true, settings = {}, meanwhile = () => {} }: any = {},
  ) {
    const sim = simulate(tasks, { settings });
    await sim.flow(20 * SECOND);
    const backup = await backupOf(sim);
    meanwhile();
    sim.apply(later);
    Object.assign(sim.answers, { '*': 503, 'to team': !isDelivered });
    await sim.clock.until(() => later.every(({ id }) => sim.task(id).state.alert?.toldAs));
    await sim.flow(10 * SECOND);
    return { sim, backup, keys: later.map(({ id }) => sim.task(id).state.alert.key) };
  }
  const keysSent = (sim) => sim.messages.flatMap(({ alerts }) => alerts).map(({ key }) => key);

  it('is resolved under its key, and pages nobody again meanwhile', async () => {
    const tasks = [task('a', { every: '10m' }), cronTask('b', '*/10 * * * *'), heartbeat('c', '10m')];
    const { sim, backup, keys } = await failingSince(tasks);
    const bridged = await restoreAfter(MINUTE, sim, backup);
    expect(bridged).toMatchObject({ openAlerts: [], carriedAlerts: ['a', 'b', 'c'], unresolvedAlerts: [] });
    await sim.flow(2 * MINUTE);
    expect(sim.said()).toEqual([]);
    sim.answers['*'] = 200;
    sim.ping('c');
    await sim.flow(10 * MINUTE);
    expect(sim.said().toSorted()).toEqual(['a recovered', 'b recovered', 'c recovered']);
    expect(keysSent(sim).toSorted()).toEqual(keys);
  });

  it('is sent if it had yet to be delivered', async () => {
    const { sim, backup, keys } = await failingSince([task('a')], { isDelivered: false });
    await restoreAfter(0, sim, backup);
    await sim.flow(20 * SECOND);
    expect([sim.said(), keysSent(sim)]).toEqual([['a critical'], keys]);
  });

  it('has its undelivered end delivered', async () => {
    const { sim, backup, keys } = await failingSince([task('a')]);
    Object.assign(sim.answers, { '*': 200, 'to team': true });
    await sim.flow(30 * SECOND);
    await restoreAfter(MINUTE, sim, backup);
    await sim.flow(MINUTE);
    expect([sim.said(), keysSent(sim)]).toEqual([['a recovered'], keys]);
  });

  it('follows a rename back, and is listed if the backup lacks its task', async () => {
    const later = [task('new-name', { previousIds: ['old-name'] }), task('added')];
    const { sim, backup, keys } = await failingSince([task('old-name')], { later });
    sim.answers['*'] = 200;
    expect(await restoreAfter(MINUTE, sim, backup)).toMatchObject({ unresolvedAlerts: ['added'] });
    await sim.flow(MINUTE);
    expect([sim.said(), keysSent(sim)]).toEqual([['old-name recovered'], [keys[0]]]);
  });

  it("is resolved at a pager that the backup's config lacks", async () => {
    const settings: any = {};
    const pager = { pagerduty: { routingKey: '${{ secrets.KEY }}', url: 'http://hook/pager' } };
    const meanwhile = () => (settings.channels = { ...hooks('team'), pager });
    const { sim, backup } = await failingSince([task('a')], { settings, meanwhile });
    sim.answers['*'] = 200;
    await restoreAfter(MINUTE, sim, backup);
    await sim.flow(MINUTE);
    expect(sim.messages.map(({ channel, alerts }) => `${channel} ${alerts[0].status}`).toSorted()).toEqual([
      'pager resolved',
      'team resolved',
    ]);
  });

  it('ends its storm', async () => {
    const tasks = Array.from({ length: 30 }, (_, i) => task(`t${i}`));
    const { sim, backup } = await failingSince(tasks, { settings: { alerts: {} } });
    await sim.flow(2 * MINUTE);
    const { key } = sim.stored.facts.storms.team;
    sim.answers['*'] = 200;
    await restoreAfter(MINUTE, sim, backup);
    await sim.flow(5 * MINUTE);
    expect(sim.messages.findLast(({ storm }) => storm).storm).toMatchObject({ key, firing: 0 });
  });

  it("is resolved if it is a monitor's", async () => {
    const sim = simulate(task('a'));
    const backup = await backupOf(sim);
    sim.machine.vitals = vitals(0);
    await sim.flow(MINUTE);
    sim.machine.vitals = vitals(1e12);
    expect(await restoreAfter(HOUR, sim, backup)).toMatchObject({ carriedAlerts: ['disk of worker:local'] });
    await sim.flow(5 * MINUTE);
    expect(sim.said()).toEqual(['worker:local disk recovered']);
  });
});
