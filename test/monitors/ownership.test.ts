import { describe, expect, it } from 'vitest';
import { liftPause, pause } from '../../src/engine/lifecycle.ts';
import { MINUTE, SECOND } from '../../src/time/duration.ts';
import { cronTask, simulate, task } from '../support/simulation.ts';
import { heard, holds, loseThread, settingsWith } from './support.ts';

function giveTo(shard, { record, execution }, more = {}) {
  shard.update({ commit: null, stop: [], start: [{ ...record, execution, pace: 'quick', ...more }] });
}

describe('conflict', () => {
  it('finds a task that two owners hold, pages once, and leaves it with one', async () => {
    const sim = simulate([task('a', { every: '1d' }), task('b')], { settings: settingsWith() });
    const second = sim.parts.addShard();
    giveTo(second, sim.task('a'));
    await sim.flow(MINUTE);
    expect(sim.messages.map(({ text }) => text)).toEqual([
      expect.stringMatching(/conflict: 1 task had two owners.*: a$/),
    ]);
    expect([second.holdings(), sim.parts.shard.holdings().length]).toEqual([[], 2]);
    await sim.flow(11 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local conflict critical', 'ops: worker:local conflict recovered']);
  });

  it.each([
    ['the same execution', {}, 5],
    ['another execution, which ends first', { execution: 'former' }, 1],
    ['another execution, which ends last', { execution: 'former' }, 500],
  ])('finds a slot that is also run by %s, before any audit', async (_, more, ms) => {
    const sim = simulate(cronTask('a', '*/2 * * * * *'), { settings: settingsWith() });
    const json = sim.task('a').record.json.replace('target/a', 'target/copy');
    sim.answers.copy = { ms };
    giveTo(sim.parts.addShard(), sim.task('a'), { json, ...more });
    await sim.flow(4 * SECOND);
    expect(sim.messages.map(({ text }) => text)).toEqual([expect.stringContaining('1 task ran twice for one slot: a')]);
    await sim.flow(MINUTE);
    expect([heard(sim).length, holds(sim)]).toEqual([1, ['worker conflict sent', 'a conflict cause']]);
  });

  it('ignores a task that has switched it off', async () => {
    const sim = simulate(task('a', { monitors: { conflict: { enabled: false } } }));
    giveTo(sim.parts.addShard(), sim.task('a'));
    await sim.flow(MINUTE);
    expect([sim.messages, sim.events.at(-1).kind]).toEqual([[], 'state.restarted']);
  });
});

describe('mismatch', () => {
  const tasks = (more = {}) => [task('a', { every: '1s', timeout: '500ms', ...more }), cronTask('b', '*/5 * * * * *')];

  it('is one page for a thread that hangs, goes stale and is lost twice, and no conflict', async () => {
    const sim = simulate(tasks({ tags: { priority: 'P1' } }), { settings: settingsWith() });
    await sim.flow(16 * SECOND);
    const { shard, pool } = sim.parts;
    const held = shard.holdings();
    shard.update({ commit: null, start: [], stop: ['a', 'b'] });
    shard.holdings = () => held;
    await sim.flow(5 * SECOND);
    pool.isTicking = false;
    await sim.flow(10 * SECOND);
    expect(sim.task('a').state.health).toBe('stale');
    delete shard.holdings;
    loseThread(sim);
    pool.isTicking = true;
    await sim.flow(3 * MINUTE);
    loseThread(sim);
    await sim.flow(11 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local mismatch critical', 'ops: worker:local mismatch recovered']);
    expect(sim.messages[0].text).toContain('it is starting 2 tasks again: its probe thread hung');
    expect(holds(sim)).toEqual([]);
  });

  it("goes to the task's owner where only the task has it on", async () => {
    const settings = settingsWith({ mismatch: { enabled: false } });
    const sim = simulate(tasks({ monitors: { mismatch: { enabled: true } } }), { settings });
    await sim.flow(SECOND);
    loseThread(sim);
    await sim.flow(MINUTE);
    expect(heard(sim)).toEqual(['team: a mismatch critical']);
  });

  it('leaves a task that cannot start to its own alert', async () => {
    const sim = simulate(task('a'), { settings: settingsWith() });
    sim.task('a').record.json = sim.task('a').record.json.replace('"every"', '"expect":["("],"every"');
    sim.roster.assign([sim.task('a')], 'now');
    await sim.flow(MINUTE);
    expect([heard(sim), holds(sim)]).toEqual([['team: a critical'], ['a mismatch cause']]);
  });
});

describe('a task that its thread has dropped', () => {
  const drop = (sim, id = 'a') => sim.parts.shard.update({ commit: null, start: [], stop: [id] });
  const PAGE = 'ops: worker:local mismatch critical';

  it.each([
    [undefined, []],
    [['devs'], ['devs: worker:local mismatch critical']],
  ])('is no second page after the notice that it is stale, with notify: %j', async (notify, others) => {
    const sim = simulate(task('a', { every: '2s' }), { settings: settingsWith({ mismatch: { notify } }) });
    await sim.flow(SECOND);
    drop(sim);
    await sim.flow(2 * MINUTE);
    expect([heard(sim), sim.task('a').state.health]).toEqual([['ops: notice', ...others], 'up']);
  });

  it('pages though another was named as stale', async () => {
    const sim = simulate([task('a', { every: '2s' }), task('b', { every: '1d' })], { settings: settingsWith() });
    await sim.flow(SECOND);
    for (const id of ['a', 'b']) drop(sim, id);
    await sim.flow(MINUTE);
    expect(heard(sim)).toEqual(['ops: notice', PAGE]);
    expect(sim.messages[1].text).toMatch(/1 task left .*: b$/);
  });

  it.each([
    [{ monitors: { mismatch: { threshold: 2 } } }, [0, 0, 1]],
    [{ alert: { enabled: false } }, [0, 0, 0]],
  ])('counts for the worker as %j says', async (fields, pages) => {
    const sim = simulate(task('a', { every: '1d', ...fields }), { settings: settingsWith() });
    for (const count of pages) {
      await sim.flow(SECOND);
      drop(sim);
      await sim.flow(MINUTE);
      expect(heard(sim)).toEqual(Array(count).fill(PAGE));
    }
  });

  it('while it was paused is told of when the pause ends', async () => {
    const sim = simulate(task('a', { monitors: { mismatch: { notify: ['devs'] } } }), { settings: settingsWith() });
    pause(sim.roster, sim.task('a'), { by: 'person', reason: null, until: null, actor: 'alice' });
    sim.roster.assign([sim.task('a')], 'steady');
    await sim.flow(SECOND);
    drop(sim);
    await sim.flow(20 * MINUTE);
    expect(holds(sim)).toEqual(['a mismatch pause']);
    liftPause(sim.roster, sim.task('a'), '');
    sim.roster.assign([sim.task('a')], 'steady');
    await sim.flow(2 * SECOND);
    expect(heard(sim).at(-1)).toBe('devs: a mismatch critical');
  });
});
