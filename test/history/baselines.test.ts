import { expect, it } from 'vitest';
import { Baselines } from '../../src/history/baselines.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { minimal } from '../support/config.ts';
import { noRest, seeded, series, stores, T0 } from './support.ts';

/** A task with some days of history up to noon, and then a function that lets time pass. */
async function watching(usual, { days = 3, period = 30 * SECOND } = {}) {
  const { add, apply, compact, clock, roster, history } = await stores();
  await apply(minimal());
  const [task] = roster.tasks();
  let reason;
  const baselines = new Baselines(roster, history, {
    latencyRule: () => ({ threshold: 2, minRuns: 100, minMs: 100 }),
    slowTasks: () => (reason ? [task] : []),
    reportLatency: (_, text) => (reason = text),
  });
  await add(series(days * 200, (i) => ({ ms: usual(i) }), { from: T0 - days * DAY, period: DAY / 200 }));
  await add(series((3 * HOUR) / period, (i) => ({ ms: usual(i) }), { from: clock.now() - 3 * HOUR, period }));
  await compact();
  return async (time, vary) => {
    const runs = series(time / period, vary, { from: clock.now(), period });
    clock.stall(time);
    await add(runs);
    for (const each of runs) baselines.see(each, task);
    await baselines.round(noRest);
    return reason;
  };
}

it('warns when P99 is over twice its baseline, and until it is well under that again', async () => {
  const pass = await watching(() => 200);
  expect(await pass(HOUR, () => ({ ms: 390 }))).toBeUndefined();
  expect(await pass(3 * MINUTE, () => ({ ms: 900 }))).toMatch(
    /^P99 is (89\d|90\d)ms over the last 1h, against a baseline of 20\dms$/,
  );
  expect(await pass(2 * HOUR, () => ({ ms: 390 }))).toContain('P99 is 3');
  expect(await pass(2 * HOUR, () => ({ ms: 250 }))).toBeUndefined();
});

it('does not take a slow day for the new normal', async () => {
  const pass = await watching(() => 200, { period: 2 * MINUTE });
  await pass(12 * HOUR, () => ({ ms: 900 }));
  expect(await pass(30 * HOUR, () => ({ ms: 900 }))).toMatch(/last 6h, against a baseline of 20\dms/);
});

it.each([
  ['a few slow runs', () => 200, {}, (i) => ({ ms: i % 30 === 0 ? 5000 : 200 })],
  ['a rise of few milliseconds', () => 20, {}, () => ({ ms: 110 })],
  ['slow failures', () => 200, {}, (i) => (i % 10 ? { ms: 200 } : { ms: 5000, outcome: 'timeout' })],
  ['a maintenance window', () => 200, {}, (i) => (i % 10 ? { ms: 200 } : { ms: 5000, details: { maintenance: true } })],
  ['a task with no past', () => 200, { days: 0 }, () => ({ ms: 5000 })],
  ['a task with too few runs', () => 200, { period: 10 * MINUTE, days: 0.4 }, () => ({ ms: 5000 })],
])('stays quiet for %s', async (_, usual, options, vary) => {
  const pass = await watching(usual, options);
  expect(await pass(HOUR, vary)).toBeUndefined();
});

it('stays quiet through a day of widely spread durations', async () => {
  const { around } = seeded(5);
  const pass = await watching(() => around(200, 0.8), { days: 7 });
  for (let hour = 0; hour < 24; hour++) expect(await pass(HOUR, () => ({ ms: around(200, 0.8) }))).toBeUndefined();
});

it('takes a constant share of slow runs for usual, but not a much larger one', async () => {
  const { uniform } = seeded(3);
  const mostlyQuick = (share) => () => ({ ms: uniform() < share ? 1050 : 50 });
  const pass = await watching((i) => (i % 200 === 7 ? 1050 : 50), { period: 10 * SECOND });
  for (let hour = 0; hour < 11; hour++) expect(await pass(HOUR, mostlyQuick(0.008))).toBeUndefined();
  expect(await pass(50 * MINUTE, mostlyQuick(0.1))).toContain('P99 is 10');
});
