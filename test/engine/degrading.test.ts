import { describe, expect, it } from 'vitest';
import { liftPause, pause } from '../../src/engine/lifecycle.ts';
import { MINUTE, SECOND } from '../../src/time/duration.ts';
import { cronTask, simulate, task } from '../support/simulation.ts';

const runsIn = (sim, id, count) => sim.clock.until(() => sim.runsOf(id).length >= count);
const byPerson = { by: 'person', reason: 'moving', actor: 'ada', until: null } as const;

describe('a fallback', () => {
  const fallback = { http: { url: 'http://target/spare' } };

  it('takes over, tells the owner once, also across a restart, and gives way again', async () => {
    const sim = simulate(task('a', { fallback }));
    sim.answers.a = 'refuse';
    await runsIn(sim, 'a', 5);
    await sim.restart();
    await runsIn(sim, 'a', 6);
    expect(sim.task('a').state).toMatchObject({ health: 'degraded', isOnFallback: true });
    sim.answers.a = 200;
    await runsIn(sim, 'a', 8);
    expect(sim.outcomes('a')).toEqual(['fail', 'fail', 'warn', 'warn', 'warn', 'warn', 'ok', 'ok']);
    expect([sim.hits('spare').length, sim.messages.length]).toEqual([4, 3]);
    expect(sim.said()).toEqual(['a critical', 'a fallback', 'a warning', 'a recovered']);
  });

  it.each([
    [{}, 500, 'fail'],
    [{}, 'broken', 'fail'],
    [{}, 204, 'fail'],
    [{ expect: ['status == 204'] }, 204, 'warn'],
  ])('with %j that answers %s makes the run %s', async (own, answer, outcome) => {
    const sim = simulate(
      task('a', { expect: ['status == 200'], fallback: { ...fallback, ...own }, degrade: { fallbackAfter: 1 } }),
    );
    Object.assign(sim.answers, { a: 'refuse', spare: answer });
    await runsIn(sim, 'a', 1);
    expect(sim.runs).toMatchObject([{ outcome, reason: expect.stringContaining('connection refused') }]);
  });
});

describe('a broken task', () => {
  async function paused() {
    const sim = simulate(task('a'));
    sim.answers.a = 'broken';
    await sim.flow(3 * MINUTE);
    expect([sim.runs.length, sim.task('a').life.pause.by]).toEqual([5, 'errors']);
    expect(sim.notices()).toEqual([
      expect.stringContaining('a was paused after 5 errors in a row: secret X is not set'),
    ]);
    return sim;
  }

  it('pauses, is tried every five minutes, and resumes once it works', async () => {
    const sim = await paused();
    await sim.flow(10 * MINUTE);
    expect(sim.runs).toHaveLength(7);
    sim.answers.a = 200;
    await sim.flow(5 * MINUTE);
    expect(sim.runs.length).toBeGreaterThan(15);
    expect([sim.said(), sim.notices().length]).toEqual([['a critical', 'a recovered'], 1]);
    expect(sim.outcomes('a')).not.toContain('missed');
  });

  it('resumes with a commit that changes it, and with no other', async () => {
    const sim = await paused();
    sim.apply([task('a'), task('b')]);
    expect(sim.task('a').life.pause).toBeDefined();
    sim.apply([task('a', { description: 'Mended' })]);
    await sim.flow(SECOND);
    expect([sim.task('a').life.pause, sim.runsOf('a').length]).toEqual([undefined, 6]);
  });
});

describe('a target that is down', () => {
  it('does not pause its monitor', async () => {
    const sim = simulate(task('a'));
    sim.answers.a = 401;
    await sim.flow(5 * MINUTE);
    expect(sim.runs.length).toBeGreaterThanOrEqual(30);
  });

  it('pauses it with pauseOn: failure, until a person resumes it', async () => {
    const degrade = { pauseOn: 'failure', pauseAfter: 2 };
    const sim = simulate(task('a', { degrade }));
    sim.answers.a = 500;
    await sim.flow(MINUTE);
    sim.answers.a = 200;
    sim.apply(task('a', { degrade, description: 'Changed' }));
    await sim.restart();
    await sim.flow(20 * MINUTE);
    expect([sim.outcomes('a'), sim.notices()]).toEqual([
      ['fail', 'fail'],
      [expect.stringContaining('until "watchbill resume a"')],
    ]);
    liftPause(sim.roster, sim.task('a'), undefined, 'ada');
    sim.roster.assign([sim.task('a')], 'now');
    await sim.flow(SECOND);
    expect(sim.said()).toEqual(['a critical', 'a recovered']);
  });
});

describe('a pause by a person', () => {
  const pauseNow = (sim, id, how = {}) => {
    pause(sim.roster, sim.task(id), { ...byPerson, ...how });
    sim.roster.assign([sim.task(id)], 'now');
  };

  it('outlasts edits, a rename and a restart, ends on time, and misses no slot of its own', async () => {
    const sim = simulate(cronTask('a', '* * * * *'));
    pauseNow(sim, 'a', { until: sim.clock.now() + 30.5 * MINUTE });
    sim.apply(cronTask('b', '* * * * *', { previousIds: ['a'], expect: ['ms < 100'] }));
    await sim.restart(10 * MINUTE);
    await sim.flow(20 * MINUTE);
    expect(sim.runs).toEqual([]);
    await sim.flow(MINUTE + SECOND);
    expect([sim.outcomes('b'), sim.messages]).toEqual([['ok'], []]);
  });

  it('is not paged by a run that was under way', async () => {
    const sim = simulate(task('a'));
    sim.answers.a = 'hang';
    await sim.flow(100);
    pauseNow(sim, 'a');
    await sim.flow(MINUTE);
    expect([sim.outcomes('a'), sim.messages]).toEqual([['timeout'], []]);
  });

  it('ends with the task, so that it is not restored dead', async () => {
    const sim = simulate(task('a'));
    pauseNow(sim, 'a');
    sim.apply([]);
    sim.apply(task('a'));
    await sim.flow(SECOND);
    expect(sim.outcomes('a')).toEqual(['ok']);
  });
});

describe('a task that is not in its target state', () => {
  it('is started again with backoff when it cannot start, and its owner is paged once', async () => {
    const sim = simulate(task('a'));
    const { json } = sim.task('a').record;
    sim.task('a').record.json = json.replace('"every"', '"expect":["("],"every"');
    sim.roster.assign([sim.task('a')], 'now');
    await sim.flow(MINUTE);
    expect(sim.task('a').fault).toMatchObject({ state: 'failed' });
    expect(sim.runs.map(({ startedAt }) => (startedAt - sim.runs[0].startedAt) / SECOND)).toEqual([0, 1, 3, 7, 15, 31]);
    sim.task('a').record.json = json;
    await sim.flow(MINUTE);
    expect([sim.task('a').fault, sim.task('a').restarts, sim.said()]).toEqual([
      undefined,
      0,
      ['a critical', 'a recovered'],
    ]);
  });

  it('is found, announced and mended, whether its owner dropped it or kept it', async () => {
    const sim = simulate([task('dropped', { every: '1h' }), task('kept')]);
    const { record, execution } = sim.task('kept');
    sim.apply([task('dropped', { every: '1h' })]);
    await sim.flow(SECOND);
    sim.parts.shard.update({ commit: null, stop: ['dropped'], start: [{ ...record, execution, runNow: true }] });
    await sim.flow(2 * MINUTE);
    expect(sim.messages.map(({ text }) => text)).toEqual([
      expect.stringMatching(/state mismatch: 2 tasks left the target state.*dropped and kept/),
    ]);
    expect(sim.parts.shard.holdings()).toEqual([['dropped', expect.any(String), true]]);
  });
});
