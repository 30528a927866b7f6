import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { balance } from '../../src/cluster/balance.ts';
import { Rounds } from '../../src/cluster/manager/rounds.ts';
import { tally } from '../../src/cluster/quorum.ts';
import { disagreements } from '../../src/cluster/skew.ts';
import { FakeClock } from '../support/clock.ts';
import { load } from '../support/config.ts';

describe('balance', () => {
  const settle = (items, workers) => {
    const moves = balance(items, workers, () => 0);
    for (const [item, worker] of moves) item.worker = worker;
    return moves.size;
  };

  it('stays even through any joins and leaves, and moves only the share of the worker that came or went', () => {
    const changes = fc.array(fc.integer({ min: 0, max: 7 }), { maxLength: 20 });
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 300 }), changes, (count, toggles) => {
        const items: any[] = Array.from({ length: count }, (_, i) => ({ task: `t${i}`, worker: null }));
        const countOf = (worker) => items.filter((item) => item.worker === worker).length;
        let workers = ['first'];
        settle(items, workers);
        for (const name of toggles.map(String)) {
          const [isLeaving, had] = [workers.includes(name), countOf(name)];
          workers = isLeaving ? workers.filter((each) => each !== name) : [...workers, name];
          expect(settle(items, workers)).toBe(isLeaving ? had : Math.floor(count / workers.length));
          const counts = workers.map(countOf);
          expect([counts.reduce((a, b) => a + b), Math.max(...counts) - Math.min(...counts) <= 1]).toEqual([
            count,
            true,
          ]);
          expect(settle(items, workers)).toBe(0);
        }
      }),
    );
  });

  it('gives the odd task to the worker that has least besides', () => {
    expect([
      ...balance([{ task: 't', worker: null }], ['a', 'b'], (worker) => (worker === 'a' ? 9 : 1)).values(),
    ]).toEqual(['b']);
  });
});

const PLACES = ['eu', 'us', 'ap'];
const vote = (place, outcome, more = {}): any => ({
  place,
  worker: `${place}1`,
  run: {
    task: 't',
    scheduledAt: 10_000,
    outcome,
    ms: 5,
    reason: outcome === 'ok' ? null : `${outcome}ed`,
    details: '{}',
    ...more,
  },
});

describe('a vote of three locations with a quorum of two', () => {
  const outcomeOf = (outcomes, isDown = false) =>
    tally(
      outcomes.split(' ').map((outcome, i) => vote(PLACES[i], outcome)),
      { places: PLACES, quorum: 2, isDown },
    );

  it.each([
    ['ok ok ok', 'ok', null],
    ['fail ok ok', 'ok', 'passes, though not from eu: failed'],
    ['fail timeout ok', 'fail', 'from eu and us: failed'],
    ['fail ok', 'ok', 'passes, though not from eu: failed'],
    ['fail', 'skipped', '2 must agree, and it is only known to fail from eu: failed'],
    ['fail skipped missed', 'skipped', '2 must agree, and it is only known to fail from eu: failed'],
    ['ok', 'ok', null],
    ['warn ok ok', 'ok', 'passes, though not from eu: warned'],
    ['warn fail ok', 'warn', 'from eu: warned'],
    ['warn', 'warn', 'from eu: warned'],
    ['error ok ok', 'ok', 'passes, though not from eu: errored'],
    ['error error ok', 'error', 'from eu and us: errored'],
    ['missed', 'missed', 'from eu: misseded'],
  ])('makes %s %s', (outcomes, outcome, reason) => {
    expect(outcomeOf(outcomes)).toMatchObject({ outcome, reason });
  });

  it('does not end an outage because a failing location has fallen silent', () => {
    expect(['fail ok', 'fail ok ok', 'ok'].map((outcomes) => outcomeOf(outcomes, true).outcome)).toEqual([
      'skipped',
      'ok',
      'ok',
    ]);
  });

  it('keeps every vote', () => {
    expect(JSON.parse(outcomeOf('fail ok').details).locations).toEqual({
      eu: { outcome: 'fail', ms: 5, reason: 'failed', worker: 'eu1' },
      us: { outcome: 'ok', ms: 5, reason: null, worker: 'us1' },
    });
  });
});

describe('rounds', () => {
  function polled() {
    const [clock, ended] = [new FakeClock(), [] as string[]];
    const poll = { places: PLACES, voters: PLACES, quorum: 2, isDown: false, period: 10_000, patienceMs: 8000 };
    const rounds = new Rounds(
      clock,
      () => poll,
      (run, votes) => ended.push(`${run?.outcome ?? 'nothing'} of ${votes.length}`),
    );
    const pass = async (ms) => (await clock.flow(ms), rounds.tick());
    return { rounds, poll, ended, pass };
  }

  it('end with the last vote, also where a clock has shifted its slots', () => {
    const { rounds, ended } = polled();
    for (const [i, place] of PLACES.entries()) rounds.add(vote(place, 'ok', { scheduledAt: 10_000 + i * 1201 }));
    expect(ended).toEqual(['ok of 3']);
  });

  it('wait a second for the third location once two have failed, and drop a vote that comes later', async () => {
    const { rounds, ended, pass } = polled();
    for (const place of ['eu', 'us']) rounds.add(vote(place, 'fail'));
    await pass(999);
    expect(ended).toEqual([]);
    await pass(1);
    rounds.add(vote('ap', 'ok'));
    expect(ended).toEqual(['fail of 2', 'nothing of 1']);
  });

  it('wait for a silent location as long as a run can take, and not for one that has no worker', async () => {
    const { rounds, poll, ended, pass } = polled();
    for (const place of ['eu', 'us']) rounds.add(vote(place, 'ok'));
    await pass(7999);
    expect(ended).toEqual([]);
    await pass(1);
    poll.voters = ['eu', 'us'];
    for (const place of poll.voters) rounds.add(vote(place, 'ok', { scheduledAt: 20_000 }));
    expect(ended).toEqual(['ok of 2', 'ok of 2']);
  });

  it('take no verdict from the first run that one location makes by itself', async () => {
    const { rounds, ended, pass } = polled();
    rounds.add(vote('eu', 'ok', { isExtra: true }));
    await pass(8000);
    for (const place of PLACES) rounds.add(vote(place, 'ok', { isExtra: true }));
    expect(ended).toEqual(['nothing of 1', 'ok of 3']);
  });
});

describe('skew', () => {
  const worker = (offset, more = {}) => ({ clock: { offset, error: 50 }, zones: '2026a', source: 'repo', ...more });
  const found = (...all) => all.map((each) => disagreements(each, all, 1000).join());

  it('blames the worker that differs, and not the rest for a database that does', () => {
    expect(found(worker(0), worker(20), worker(-5000))).toEqual(['', '', 'its clock is 5s behind']);
    expect(found(worker(9000), worker(9010), worker(8990))).toEqual(['', '', '']);
    expect(found(worker(0), worker(3000))).toEqual(['', 'its clock is 3s ahead']);
    expect(found(worker(0), worker(1040))).toEqual(['', '']);
  });

  it('names other time-zone data and another source', () => {
    expect(found(worker(0, { zones: '2024b' }), worker(0), worker(0, { source: 'staging' }))).toEqual([
      expect.stringContaining('its time-zone data is 2024b, not 2026a'),
      '',
      'as the manager it would follow staging, not repo',
    ]);
  });
});

it.each([
  [{ locations: ['eu', 'us'], quorum: 3 }, 'quorum is 3, but the task has 2 locations'],
  [{ quorum: 2 }, 'quorum is 2, but the task has 0 locations'],
  [{ locations: ['eu', 'eu'] }, 'locations has eu twice'],
  [{ locations: ['e u'] }, 'must be letters, digits'],
  [{ locations: [] }, 'locations'],
])('refuses %j', (fields, message) => {
  const { findings } = load([{ id: 'a', every: '1m', http: { url: 'http://target/' }, ...fields }]);
  expect(findings).toMatchObject([{ severity: 'error', message: expect.stringContaining(message) }]);
});
