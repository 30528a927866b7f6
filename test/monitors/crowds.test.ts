import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { cronTask, simulate, task } from '../support/simulation.ts';
import { heard, holds, loseThread, many, settingsWith, startLate, vitals } from './support.ts';

const PAGE = 'ops: worker:local delay critical';
const END = 'ops: worker:local delay recovered';

const settingsHolding = (holdLimit) => {
  const settings = settingsWith();
  settings.alerts.holdLimit = holdLimit;
  return settings;
};

/** Tasks that have been late for long enough to page. */
async function paged(settings = settingsWith(), others: any[] = []) {
  const sim = simulate([task('a'), task('b'), ...others], { settings, mostRuns: 1 });
  const delays = startLate(sim, { '*': 2100, a: 3000, b: 3000 });
  await sim.flow(4 * MINUTE);
  expect(heard(sim)).toEqual([PAGE]);
  return { sim, delays };
}

/** Runs now wait for a place. */
function overload(sim) {
  sim.answers['*'] = { ms: 900 };
  sim.apply([task('a'), task('b'), many(20)]);
}

describe('late runs that are no lasting delay of the worker', () => {
  it.each([
    [2, '0 * * * *', 2 * HOUR, []],
    [200, '*/10 * * * *', 30 * MINUTE, []],
    [200, '*/2 * * * *', 10 * MINUTE, [task('punctual')]],
  ])('are %d cron tasks in a burst at %s', async (count, cron, time, others) => {
    const sim = simulate([many(count, { every: undefined, cron }), ...others], { settings: settingsWith() });
    startLate(sim, { '*': 2100, punctual: 0 });
    await sim.flow(time + 2 * MINUTE);
    expect([heard(sim), holds(sim)]).toEqual([[], []]);
  });

  it.each([2, 4, 10])('are those of one task, and of a rare one at minute %d', async (minute) => {
    const sim = simulate([task('a'), task('b'), cronTask('rare', `${minute} * * * *`)], { settings: settingsWith() });
    startLate(sim, { a: 3000, rare: 2100 });
    await sim.flow(12 * MINUTE);
    expect(heard(sim)).toEqual(['team: a delay warning']);
  });

  it('are those of one rare task twice in a row, which warns its owner', async () => {
    const sim = simulate(cronTask('rare', '*/10 * * * *'), { settings: settingsWith() });
    startLate(sim, { rare: 2100 });
    await sim.flow(21 * MINUTE);
    expect(heard(sim)).toEqual(['team: rare delay warning']);
  });

  it('are those of tasks that have their alerts off', async () => {
    const sim = simulate(many(3, { alert: { enabled: false } }), { settings: settingsWith() });
    startLate(sim, { '*': 3000 });
    await sim.flow(5 * MINUTE);
    expect(heard(sim)).toEqual([]);
  });

  it("are those of tasks whose own `for` has yet to pass, and they are then the worker's one page", async () => {
    const sim = simulate(many(3, { monitors: { delay: { for: '10m' } } }), { settings: settingsWith() });
    startLate(sim, { '*': 3000 });
    await sim.flow(10 * MINUTE);
    expect(heard(sim)).toEqual([]);
    await sim.flow(MINUTE);
    expect(heard(sim)).toEqual([PAGE]);
  });
});

describe("the worker's delay", () => {
  it('fires once for a few tasks that run every five minutes and are always late', async () => {
    const sim = simulate(many(4, { every: undefined, cron: '*/5 * * * *' }), { settings: settingsWith() });
    startLate(sim, { '*': 3000 });
    await sim.flow(30 * MINUTE);
    expect(heard(sim)).toEqual([PAGE]);
  });

  it('fires once for a minority of such tasks that are late all the while', async () => {
    const sim = simulate([many(20, { every: '5m' }), task('punctual')], { settings: settingsWith() });
    startLate(sim, { '*': 3000, punctual: 0 });
    await sim.flow(20 * MINUTE);
    expect(heard(sim)).toEqual([PAGE]);
  });

  it('ends though rare tasks were last seen late, and a later overload is told', async () => {
    const { sim, delays } = await paged(settingsWith(), [many(2, { every: undefined, cron: '1,4 * * * *' })]);
    Object.assign(delays, { a: 0, b: 0 });
    await sim.flow(5 * MINUTE);
    overload(sim);
    await sim.flow(MINUTE);
    expect(heard(sim)).toEqual([PAGE, END, 'ops: notice']);
  });

  it('is not kept open by a burst that comes again and again', async () => {
    const { sim, delays } = await paged(settingsWith(), [many(2, { every: undefined, cron: '*/2 * * * *' })]);
    Object.assign(delays, { a: 0, b: 0 });
    await sim.flow(15 * MINUTE);
    expect([heard(sim), holds(sim)]).toEqual([[PAGE, END], []]);
  });

  it('ends after a restart that finds its tasks removed', async () => {
    const { sim } = await paged();
    await sim.restart();
    sim.apply([]);
    await sim.flow(3 * MINUTE);
    expect(heard(sim)).toEqual([PAGE, END]);
  });

  it('stands for no overload while it waits to end', async () => {
    const { sim, delays } = await paged();
    Object.assign(delays, { a: 0, b: 0 });
    await sim.flow(45 * SECOND);
    overload(sim);
    await sim.flow(10 * SECOND);
    expect(heard(sim)).toEqual([PAGE, 'ops: notice']);
  });

  it('stands for an overload until holdLimit, and for its tasks as long as it lasts', async () => {
    const { sim } = await paged(settingsHolding('10m'));
    overload(sim);
    await sim.flow(8 * MINUTE);
    expect(heard(sim)).toEqual([PAGE]);
    await sim.flow(4 * MINUTE);
    expect(heard(sim)).toEqual([PAGE, 'ops: notice']);
  });
});

describe('a delay is told though', () => {
  it('a mismatch waits to end', async () => {
    const sim = simulate([task('a'), task('b')], { settings: settingsWith() });
    loseThread(sim);
    await sim.flow(MINUTE);
    startLate(sim, { '*': 3000 });
    await sim.flow(4 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local mismatch critical', PAGE]);
  });

  it('a heap that came back waits to end', async () => {
    const sim = simulate([task('a'), task('b')], { settings: settingsWith() });
    for (const heap of [99, 10, 99, 10]) {
      sim.machine.vitals = vitals({ heap });
      await sim.flow(2 * MINUTE);
    }
    startLate(sim, { '*': 3000 });
    await sim.flow(4 * MINUTE);
    expect([heard(sim).at(-1), holds(sim)[0]]).toEqual([PAGE, 'worker heap sent']);
  });

  it('the heap is still full, once that is older than holdLimit', async () => {
    const sim = simulate([task('a'), task('b')], { settings: settingsHolding('10m') });
    sim.machine.vitals = vitals({ heap: 99 });
    startLate(sim, { '*': 3000 });
    await sim.flow(9 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local heap critical']);
    await sim.flow(2 * MINUTE);
    expect(heard(sim).slice(1)).toEqual([PAGE]);
  });
});

describe('stalls that go on are one notice, and after holdLimit one incident', () => {
  it.each([
    ['of the probe thread', MINUTE, (sim) => (sim.machine.lag = 4000)],
    ['of the process', 500, (sim) => sim.clock.stall(25 * SECOND)],
  ])('%s', async (_, between, stall) => {
    const tasks = [many(6, { every: '3s' }), cronTask('c', '* * * * *')];
    const sim = simulate(tasks, { settings: settingsHolding('15m'), mostRuns: 1 });
    sim.answers['*'] = { ms: 100 };
    await sim.flow(30 * SECOND);
    const began = sim.clock.now();
    const stallUntil = async (time) => {
      while (sim.clock.now() < began + time) {
        stall(sim);
        await sim.flow(between);
      }
    };
    await stallUntil(14 * MINUTE);
    expect([heard(sim), holds(sim)[0]]).toEqual([['ops: notice'], 'worker delay cause']);
    await stallUntil(20 * MINUTE);
    sim.machine.lag = 0;
    await sim.flow(5 * MINUTE);
    expect(heard(sim).slice(1)).toEqual([PAGE, END]);
  });
});
