import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { cronTask, simulate, task } from '../support/simulation.ts';
import { heard, holds, many, settingsWith, startLate } from './support.ts';

describe('one late task', () => {
  it('warns its owner after 3 minutes over 2 seconds, once, and ends well inside the threshold', async () => {
    const sim = simulate([task('a'), task('b')], { settings: settingsWith() });
    const delays = startLate(sim, { a: 2000 });
    await sim.flow(4 * MINUTE);
    delays.a = 2001;
    await sim.flow(3 * MINUTE - SECOND);
    expect(heard(sim)).toEqual([]);
    await sim.flow(15 * SECOND);
    expect(heard(sim)).toEqual(['team: a delay warning']);
    await sim.restart();
    startLate(sim, delays);
    for (delays.a of [2500, 1900]) await sim.flow(5 * MINUTE);
    expect(heard(sim)).toHaveLength(1);
    delays.a = 100;
    await sim.flow(2 * MINUTE);
    expect(heard(sim).slice(1)).toEqual(['team: a delay recovered']);
  });

  it('starts again after a run that is on time', async () => {
    const sim = simulate(task('a'));
    const delays = startLate(sim, {});
    for (delays.a of [5000, 0, 5000]) await sim.flow(delays.a ? 170 * SECOND : 10 * SECOND);
    expect(heard(sim)).toEqual([]);
  });

  it("follows the task's own values, which are not the worker's matter", async () => {
    const strict = { monitors: { delay: { threshold: '100ms', for: '20s' } } };
    const tasks = [task('a', strict), task('b', strict), task('c', { monitors: { delay: { enabled: false } } })];
    const sim = simulate(tasks, { settings: settingsWith() });
    startLate(sim, { a: 200, b: 200, c: 5000 });
    await sim.flow(MINUTE);
    expect(heard(sim).toSorted()).toEqual(['team: a delay warning', 'team: b delay warning']);
    await sim.flow(4 * MINUTE);
    expect(heard(sim)).toHaveLength(2);
  });
});

describe('no delay is', () => {
  const eager = () => ({ settings: settingsWith({ delay: { for: '0s' } }) });
  const everOpened = (sim) => sim.events.filter(({ text }) => /delay|running late/.test(text));

  it('a catch-up after downtime, a first run or a triggered one', async () => {
    const sim = simulate([cronTask('a', '*/10 * * * *'), task('b', { every: '1d' })], eager());
    startLate(sim, { b: 5000 });
    sim.roster.trigger([sim.task('b')]);
    await sim.flow(MINUTE);
    await sim.restart(15 * MINUTE);
    await sim.flow(MINUTE);
    expect(sim.runsOf('a').map((run) => run.startedAt - run.scheduledAt > 5 * MINUTE)).toEqual([true]);
    expect([sim.messages, everOpened(sim)]).toEqual([[], []]);
  });

  it.each([
    ['suspend', ['wall', 'slept']],
    ['jump', ['wall']],
    ['stall', ['wall', 'steady']],
  ])('a %s, which has a notice of its own', async (_, hands) => {
    const sim = simulate([cronTask('a', '*/10 * * * *'), task('b'), task('c')], eager());
    await sim.flow(MINUTE);
    for (const hand of hands) sim.clock[hand] += HOUR + 5 * SECOND;
    await sim.flow(22 * MINUTE);
    expect(heard(sim)).toEqual(['ops: notice']);
  });
});

describe('many late tasks', () => {
  it("on a busy thread are the worker's one page, which outlasts a restart and resolves", async () => {
    const sim = simulate(many(250, { every: undefined, cron: '* * * * *' }), { settings: settingsWith() });
    await sim.flow(30 * SECOND);
    sim.machine.lag = 900;
    await sim.flow(3 * MINUTE);
    expect(heard(sim)).toEqual([]);
    await sim.flow(MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local delay critical']);
    await sim.restart();
    await sim.flow(5 * MINUTE);
    expect(heard(sim)).toHaveLength(1);
    sim.machine.lag = 0;
    await sim.flow(5 * MINUTE);
    expect([heard(sim).slice(1), holds(sim)]).toEqual([['ops: worker:local delay recovered'], []]);
  });

  it('fire for the worker though each runs too seldom to be late twice', async () => {
    const sim = simulate(many(200, { every: '20m' }), { settings: settingsWith() });
    await sim.flow(20 * MINUTE);
    startLate(sim, { '*': 3000 });
    await sim.flow(4 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local delay critical']);
  });

  it('tell also a receiver that a task names, and leave the one that stays late to its owner', async () => {
    const tasks = [many(30), task('named', { monitors: { delay: { notify: ['devs', 'ops'] } } })];
    const sim = simulate(tasks, { settings: settingsWith() });
    const delays = startLate(sim, { t1: 3000, t2: 3000, named: 3000 });
    await sim.flow(5 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local delay critical', 'devs: named delay warning']);
    Object.assign(delays, { t2: 0, named: 0 });
    await sim.flow(3 * MINUTE);
    expect(heard(sim).slice(2).toSorted()).toEqual([
      'devs: named delay recovered',
      'ops: worker:local delay recovered',
      'team: t1 delay warning',
    ]);
  });
});

describe('an overload that delays and starves tasks', () => {
  function overloaded(count, holdLimit?) {
    const settings = settingsWith();
    settings.alerts.holdLimit = holdLimit;
    const tasks = [many(count, { every: '1m', tags: { priority: 'P2' } }), task('starved', { every: '1m' })];
    const sim = simulate(tasks, { settings, mostRuns: 1 });
    sim.answers['*'] = { ms: 900 };
    return sim;
  }

  it('is one message, through a restart and its end', async () => {
    const sim = overloaded(200);
    await sim.flow(12 * MINUTE);
    expect(holds(sim).filter((line) => line.endsWith('delay cause')).length).toBeGreaterThan(100);
    expect(sim.task('starved').state.health).toBe('stale');
    await sim.restart();
    await sim.flow(5 * MINUTE);
    sim.answers['*'] = 200;
    await sim.flow(12 * MINUTE);
    expect([heard(sim), holds(sim)]).toEqual([['ops: notice'], []]);
  });

  it('opens one incident once its notice is older than holdLimit, and is news again once that is', async () => {
    const sim = overloaded(100, '12m');
    await sim.flow(24 * MINUTE);
    expect(heard(sim)).toEqual(['ops: notice', 'ops: worker:local delay critical']);
    await sim.flow(MINUTE);
    expect(sim.messages.slice(2).map(({ text }) => text)).toEqual([expect.stringContaining('is overloaded')]);
  });
});
