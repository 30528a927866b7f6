import { describe, expect, it } from 'vitest';
import { pause } from '../../src/engine/lifecycle.ts';
import { staleAt } from '../../src/engine/watch/staleness.ts';
import { HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { brief, load } from '../support/config.ts';
import { cronTask, simulate, task } from '../support/simulation.ts';

/** The scheduler's timer dies, and nothing else does. */
const killScheduler = (sim) => void sim.parts.shard.drain(0);
const stopAudits = (sim) => {
  const held = sim.parts.shard.holdings();
  sim.parts.shard.holdings = () => held;
};

describe('staleness', () => {
  it('sets in after two slots with no run, is announced once for all, and ends with a run', async () => {
    const sim = simulate(
      ['a', 'b'].map((id) => cronTask(id, '*/10 * * * * *', { tags: { priority: id === 'b' ? 'P1' : 'P3' } })),
    );
    await sim.flow(MINUTE + SECOND);
    stopAudits(sim);
    killScheduler(sim);
    await sim.flow(20 * SECOND);
    expect(sim.task('a').state.health).toBe('up');
    await sim.flow(3 * SECOND);
    expect(['a', 'b'].map((id) => sim.task(id).state.health)).toEqual(['stale', 'stale']);
    await sim.flow(30 * MINUTE);
    expect(sim.notices()).toEqual([expect.stringContaining('is not checking b and a')]);
    await sim.restart();
    await sim.flow(SECOND);
    expect([sim.task('a').state.health, sim.said()]).toEqual(['up', []]);
  });

  it('waits over the weekend for a weekday cron', () => {
    const spec = cronTask('a', '0 9 * * MON-FRI');
    expect(new Date(staleAt(spec as any, Date.parse('2027-01-08T09:00:01Z'))).toISOString()).toBe(
      '2027-01-12T09:00:03.000Z',
    );
  });

  it.each([
    { timeout: '3s' },
    { timeout: '45s' },
    { timeout: '45s', concurrency: 'queue' },
    { timeout: '1s', retry: { times: 3, backoff: '100ms' }, fallback: { http: { url: 'http://target/a' } } },
  ])('never touches a task with %j that always times out', async (fields) => {
    const sim = simulate(task('a', fields));
    sim.answers.a = 'hang';
    await sim.flow(20 * MINUTE);
    expect([sim.said(), sim.notices(), sim.task('a').state.health]).toEqual([['a critical'], [], 'down']);
    expect(sim.events.filter(({ kind }) => kind === 'health.stale')).toEqual([]);
  });

  it('is announced later, not never, when a notice of overload came first', async () => {
    const busy = Array.from({ length: 30 }, (_, i) => task(`busy${i}`, { tags: { priority: 'P2' } }));
    const sim = simulate([...busy, task('starved')], {
      mostRuns: 1,
      settings: { alerts: { holdLimit: '15m' }, monitors: { delay: { enabled: false } } },
    });
    sim.answers['*'] = { ms: 900 };
    await sim.flow(14 * MINUTE);
    expect([sim.task('starved').state.health, sim.notices().length]).toEqual(['stale', 1]);
    await sim.flow(2 * MINUTE);
    expect(sim.notices()[1]).toMatch(/is not checking .*starved/);
  });

  it('of a P1 task waits only a minute, and is told once though it comes and goes', async () => {
    const sim = simulate(
      Array.from({ length: 40 }, (_, i) => task(`t${i}`, { tags: { priority: 'P1' } })),
      { mostRuns: 1 },
    );
    sim.answers['*'] = { ms: 900 };
    await sim.flow(70 * SECOND);
    expect(sim.notices()[1]).toContain('is not checking');
    await sim.flow(9 * MINUTE);
    const told = sim.notices().length;
    await sim.flow(30 * MINUTE);
    expect(sim.notices()).toHaveLength(told);
  });

  it('shows when the watchdog itself stops', async () => {
    const { parts, flow } = simulate(task('a'));
    await flow(MINUTE);
    expect(parts.engine.watchdog.isTicking).toBe(true);
    parts.engine.watchdog.stop();
    await flow(6 * SECOND);
    expect(parts.engine.watchdog.isTicking).toBe(false);
  });
});

describe('canaries', () => {
  async function setUp() {
    const canaries = ['one', 'two'].map((id) => task(id, { every: '1h' }));
    const sim = simulate([...canaries, task('a'), task('b')], { settings: { canaries: ['one', 'two'] } });
    await sim.flow(MINUTE);
    return sim;
  }

  it.each(['refuse', 'hang'])(
    'that all %s send one notice and blame no target, though a target fails first',
    async (answer) => {
      const sim = await setUp();
      sim.answers['*'] = answer;
      await sim.flow(10 * MINUTE);
      await sim.restart();
      await sim.flow(20 * MINUTE);
      expect([sim.outcomes('a').at(-1), sim.task('a').state.health]).toEqual(['skipped', 'stale']);
      sim.answers['*'] = 200;
      await sim.flow(20 * MINUTE);
      expect([sim.said(), sim.notices()]).toEqual([
        [],
        [expect.stringContaining('Every canary is failing (one and two)')],
      ]);
      expect(sim.runs.filter(({ outcome }) => outcome === 'fail' || outcome === 'timeout')).toEqual([]);
      expect(sim.parts.engine.canaries.isOutage).toBe(false);
    },
  );

  it('delay a page only until one of them passes', async () => {
    const sim = await setUp();
    Object.assign(sim.answers, { a: 500, one: 500 });
    await sim.clock.until(() => sim.said().includes('a critical'));
    expect(sim.clock.now() - sim.hits('a').at(-1).at).toBeLessThan(100);
    await sim.flow(10 * MINUTE);
    expect([sim.said().toSorted(), sim.notices()]).toEqual([['a critical', 'one critical'], []]);
    expect(sim.hits('two').length).toBeLessThan(5);
  });

  it('page for what still fails when the network is back', async () => {
    const sim = await setUp();
    sim.answers['*'] = 'refuse';
    await sim.flow(MINUTE);
    Object.assign(sim.answers, { '*': 200, b: 'refuse' });
    await sim.flow(30 * SECOND);
    expect(sim.said()).toEqual(['b critical']);
  });

  it('end an outage when any passes, however seldom it runs', async () => {
    const sim = simulate([task('one', { every: '2s' }), task('two', { every: '1h' }), task('a')], {
      settings: { canaries: ['one', 'two'] },
    });
    sim.answers['*'] = 'hang';
    await sim.flow(MINUTE);
    sim.answers.two = 200;
    await sim.flow(30 * SECOND);
    expect(sim.said().toSorted()).toEqual(['a critical', 'one critical']);
  });

  it('do not take an old failure of one for part of an outage', async () => {
    const sim = await setUp();
    sim.answers.two = 500;
    await sim.flow(HOUR);
    Object.assign(sim.answers, { two: 200, one: 500 });
    sim.roster.trigger([sim.task('one')]);
    await sim.flow(10 * SECOND);
    expect([sim.said().includes('one critical'), sim.notices()]).toEqual([true, []]);
  });

  it('run again what they excused, if its next slot is far off, also after a restart', async () => {
    const canaries = ['one', 'two'].map((id) => task(id));
    const sim = simulate([...canaries, cronTask('daily', '1 12 * * *')], {
      settings: { canaries: ['one', 'two'] },
      start: '2027-01-04T12:00:00Z',
    });
    sim.answers['*'] = 'refuse';
    await sim.flow(2 * MINUTE);
    await sim.restart();
    await sim.flow(MINUTE);
    Object.assign(sim.answers, { one: 200, two: 200 });
    await sim.flow(15 * SECOND);
    expect(sim.said()).toEqual(['daily critical']);
  });

  it('excuse nobody while only one of them is left', async () => {
    const sim = await setUp();
    pause(sim.roster, sim.task('one'), { by: 'person', reason: null, until: null, actor: null });
    Object.assign(sim.answers, { two: 500, a: 500 });
    await sim.flow(15 * SECOND);
    expect([sim.said(), sim.notices()]).toEqual([['a critical'], []]);
  });

  it('are not run over and over because one of them fails', async () => {
    const canaries = ['one', 'two'].map((id) => task(id, { every: '1h', alert: { after: 5 } }));
    const sim = simulate([...canaries, task('a', { alert: { enabled: false } })], {
      settings: { canaries: ['one', 'two'] },
    });
    sim.answers.one = 500;
    await sim.flow(MINUTE);
    expect(sim.hits('one').length).toBeLessThan(3);
    sim.answers.a = 500;
    await sim.flow(2 * MINUTE);
    expect([sim.hits('one').length < 16, sim.said()]).toEqual([true, []]);
  });

  it('that are broken themselves excuse nobody', async () => {
    const sim = await setUp();
    Object.assign(sim.answers, { one: 'broken', two: 'broken', a: 500 });
    await sim.flow(15 * SECOND);
    expect(sim.said()).toContain('a critical');
  });

  it('must be tasks', () => {
    expect(brief(load(task('shop'), { canaries: ['shpo'] }).findings)).toEqual([
      'watchbill.yaml:2:5 no task has the id shpo (did you mean shop?)',
    ]);
  });
});
