import { describe, expect, it } from 'vitest';
import { pause } from '../../src/engine/lifecycle.ts';
import { findExceptions } from '../../src/history/exceptions.ts';
import { incidentsIn } from '../../src/history/incidents.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { ALL_TIME } from '../../src/time/range.ts';
import { cronTask, simulate, task } from '../support/simulation.ts';
import { run, series, stores, T0 } from './support.ts';

const minutes = (from, to) => ({ from: T0 + from * MINUTE, to: T0 + to * MINUTE });
const inMinutes = (time) =>
  Object.fromEntries(Object.entries<any>(time).flatMap(([name, ms]) => (ms ? [[name, ms / MINUTE]] : [])));

const LETTERS = {
  o: {},
  w: { outcome: 'warn', ms: 30 },
  b: { outcome: 'warn', ms: 700, details: { fallback: true } },
  f: { outcome: 'fail', ms: 900, details: { errorClass: 'persistent', phase: 'assert' } },
  t: { outcome: 'timeout', ms: 5000, details: { errorClass: 'transient', phase: 'connect' } },
  e: { outcome: 'error', ms: 0 },
  s: { outcome: 'skipped', ms: 0, attempts: 0, period: undefined },
  m: { outcome: 'fail', ms: 800, details: { maintenance: true } },
  M: { ms: 800, details: { maintenance: true } },
  d: { outcome: 'timeout', ms: 800, details: { drill: true } },
};

/** A run a minute, a letter each. A space is a minute with none. */
const spelt = (letters) =>
  letters.split('').flatMap((letter, i) => (letter === ' ' ? [] : run(T0 + i * MINUTE, LETTERS[letter])));

describe.each(['rows', 'blocks'])('from %s', (form) => {
  async function holding(runs) {
    const all = await stores();
    // Later runs, without which these would be too few and too recent to compact.
    const later = [...new Set(runs.map((each) => each.task))].flatMap((id) =>
      series(230, () => ({ task: id }), { from: T0 + 30 * DAY }),
    );
    await all.add([...runs, ...later]);
    if (form === 'blocks') await all.compact();
    return all;
  }

  it('takes percentiles over successful runs alone, and counts failures by class and phase', async () => {
    const { stats } = await holding(spelt('ooowbfttesmMd'));
    const found = await stats(minutes(0, 20));
    expect(found).toMatchObject({ runs: 13, planned: 3, p90: 30, p99: 30, max: 30, mean: 15, incidents: 1 });
    expect(found.p50).toBeCloseTo(10, 0);
    expect(found.outcomes).toEqual({
      ok: 3,
      warn: 2,
      fail: 1,
      timeout: 2,
      error: 1,
      skipped: 1,
      missed: 0,
      cancelled: 0,
    });
    expect(found.failures).toEqual({
      byClass: { persistent: 1, transient: 2, unknown: 1 },
      byPhase: { assert: 1, connect: 2, unknown: 1 },
    });
    expect([inMinutes(found.time), found.uptime]).toEqual([
      { up: 3, degraded: 2, down: 3, planned: 3, unknown: 9 },
      5 / 8,
    ]);
  });

  it('shows a gap as unknown, never as up', async () => {
    const { points, stats } = await holding(spelt('oo    fs o'));
    const found = await points({ ...minutes(0, 10), step: 2 * MINUTE });
    expect(found.map(({ uptime, time, p50 }) => [uptime, time.unknown / MINUTE, p50])).toEqual([
      [1, 0, 10],
      [null, 2, null],
      [null, 2, null],
      [0, 1, null],
      [1, 1, 10],
    ]);
    expect(inMinutes((await stats(minutes(0, 10), T0 + 1.5 * MINUTE)).time)).toEqual({ up: 1.5 });
  });

  it('weighs by time, not by runs, and lets a verdict from before the range stand', async () => {
    const failures = series(60, () => LETTERS.f, { from: T0 + 10 * HOUR, period: SECOND });
    const { stats } = await holding([run(T0, { period: DAY }), ...failures]);
    expect(await stats({ from: T0 + HOUR, to: T0 + 2 * HOUR })).toMatchObject({ runs: 0, uptime: 1 });
    expect(inMinutes((await stats({ from: T0, to: T0 + 11 * HOUR })).time)).toEqual({ up: 600, down: 1, unknown: 59 });
    // The day that the first run vouched for ended with the next verdict.
    expect((await stats({ from: T0 + 12 * HOUR, to: T0 + 13 * HOUR })).uptime).toBeNull();
  });

  it('adds up delay, phases, bytes, requests, numbers and exceptions', async () => {
    const vary = (i) => ({
      delay: i * 2,
      details: { bytes: 100, requests: 2, timing: { wait: i }, numbers: { queue: 0.1 * i - 0.1, exceptions: i % 2 } },
    });
    const { points } = await holding(series(4, vary));
    expect(await points({ ...minutes(0, 4), step: 2 * MINUTE })).toMatchObject([
      { delay: { mean: 1, max: 2 }, timing: { wait: 0.5 }, bytes: 200, requests: 4, exceptions: 1 },
      { numbers: { queue: { count: 2, sum: 0.3, mean: 0.15 } } },
    ]);
  });

  it('ends an incident only with a run that passes', async () => {
    const { history } = await holding(spelt('off  ftmoeeowmdoefM'));
    const found = incidentsIn(await history.spans(['a']), minutes(0, 30), Infinity);
    expect(
      found.map(({ start, end, kind, runs, ms }) => [
        (start - T0) / MINUTE,
        (Number(end) - T0) / MINUTE,
        kind,
        runs,
        ms / MINUTE,
      ]),
    ).toEqual([
      [1, 8, 'down', 4, 4],
      [9, 11, 'broken', 2, 2],
      [16, 18, 'down', 2, 2],
    ]);
  });

  it('follows a task to another id and back within one period', async () => {
    const turns = [{}, { task: 'b', ...LETTERS.f }, { execution: 'y' }];
    const { history, stats } = await holding(series(3, (i) => ({ period: HOUR, ...turns[i] })));
    expect(inMinutes((await stats(minutes(0, 10), Infinity, ['a', 'b'])).time)).toEqual({ up: 9, down: 1 });
    expect(incidentsIn(await history.spans(['a', 'b']), minutes(0, 10), Infinity)).toMatchObject([
      { end: T0 + 2 * MINUTE },
    ]);
  });

  it('searches exceptions across tasks, newest first, a page at a time', async () => {
    const vary = (i) => ({
      task: i % 2 ? 'a' : 'b',
      details: {
        exceptions: [0, 1].map((n) => ({
          type: n ? 'IOError' : 'Timeout',
          message: `${i}.${n}`,
          stack: `at Job.step${i % 3}`,
        })),
      },
    });
    const { history, store } = await holding([...series(9, vary), run(T0, { task: 'quiet' })]);
    const ids = await store.runs.tasksWithExceptions();
    const find = (search, before?) => findExceptions(history, ids, { range: ALL_TIME, search, before, limit: 3 });
    const messages = (found) => found.map(({ view }) => view.message);
    expect(ids).toEqual(['a', 'b']);
    const first = await find('');
    expect([messages(first), messages(await find('', first[2].position))]).toEqual([
      ['8.0', '8.1', '7.0'],
      ['7.1', '6.0', '6.1'],
    ]);
    expect([messages(await find(' ioerror  STEP1')), await find('%')]).toEqual([['7.1', '4.1', '1.1'], []]);
  });
});

it('accounts for the time of real runs: intervals, cron, heartbeats and an outage of the runtime', async () => {
  const sim = simulate([
    task('a'),
    cronTask('cron', '*/5 * * * *', { catchUp: 'off' }),
    { id: 'job', every: '5m', heartbeat: { grace: '1m' } },
  ]);
  const from = sim.clock.now();
  for (let i = 0; i < 4; i++) {
    sim.ping('job');
    await sim.flow(5.5 * MINUTE);
  }
  await sim.flow(8 * MINUTE - SECOND);
  await sim.restart(20 * MINUTE + 2 * SECOND);
  await sim.flow(10 * MINUTE);
  const { add, stats } = await stores();
  await add(sim.runs);
  const timeOf = async (id, until) => {
    const { time } = await stats({ from, to: from + until * MINUTE }, Infinity, [id]);
    return Object.fromEntries(
      Object.entries<any>(inMinutes(time)).flatMap(([name, n]) => (n < 0.25 ? [] : [[name, Math.round(n * 2) / 2]])),
    );
  };
  expect(await timeOf('a', 60)).toEqual({ up: 40, unknown: 20 });
  expect(await timeOf('cron', 60)).toEqual({ up: 30, unknown: 30 });
  // It is down from when its ping was due.
  expect(await timeOf('job', 30)).toEqual({ up: 21.5, down: 8.5 });
});

it('stops counting a task as up when it is paused, disabled or removed, but not when it is renamed', async () => {
  const { add, apply, stats, clock, roster, journal } = await stores();
  const ids = ['paused', 'disabled', 'removed', 'old'];
  await apply(ids.map((id) => task(id)));
  const from = clock.now();
  for (const each of roster.tasks()) await add([(each.lastRun = run(from, { task: each.record.id, period: HOUR }))]);
  clock.stall(10 * MINUTE);
  const paused: any = roster.task('paused');
  pause(roster, paused, { by: 'person', until: null, reason: null, actor: 'me' });
  roster.assign([paused], 'now');
  await apply([task('paused'), task('disabled', { enabled: false }), task('new', { previousIds: ['old'] })]);
  await journal.flush();
  const up = async (id) => (await stats({ from, to: from + HOUR }, Infinity, [id])).time.up / MINUTE;
  expect(await Promise.all(ids.map(up))).toEqual([10, 10, 10, 60]);
});

it('lets a run that was asked for during a pause stand for no time', async () => {
  const sim = simulate(task('a', { every: '1h' }));
  await sim.flow(SECOND);
  pause(sim.roster, sim.task('a'), { by: 'person', until: null, reason: null, actor: 'me' });
  sim.roster.trigger([sim.task('a')]);
  await sim.flow(SECOND);
  expect(sim.runs.map(({ period }) => period)).toEqual([HOUR, 0]);
});

it('gives the history of an id back to a task that uses it again', async () => {
  const { apply, roster } = await stores();
  const lineage = () => roster.task('new')?.record.lineage;
  await apply(task('old'));
  await apply(task('new', { previousIds: ['old'] }));
  await apply(task('new'));
  expect(lineage()).toEqual(['old']);
  await apply([task('new'), task('old')]);
  expect(lineage()).toEqual([]);
});

it('dates a ping by the clock as it is, after one that was ahead', async () => {
  const sim = simulate({ id: 'job', every: '1h', heartbeat: {} });
  sim.clock.wall += 30 * DAY;
  sim.ping('job');
  sim.clock.wall -= 30 * DAY;
  await sim.restart();
  sim.ping('job', 1, { body: `curl https://watchbill.example/ping/${'ab'.repeat(16)}/start` });
  expect(sim.runs.at(-1)).toMatchObject({
    scheduledAt: sim.clock.now(),
    reason: expect.stringContaining('/ping/[secret key]/start'),
  });
});
