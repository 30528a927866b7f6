import { describe, expect, it } from 'vitest';
import { liftPause, pause } from '../../src/engine/lifecycle.ts';
import { MINUTE, SECOND } from '../../src/time/duration.ts';
import { hooks, simulate, task } from '../support/simulation.ts';
import { heard, holds, pipeline, report, settingsWith, tolerant } from './support.ts';

const SLOW = 'P99 is 840ms over the last hour, against a baseline of 120ms';
const slow = (sim, id = 'a') => sim.parts.monitors.reportLatency(sim.task(id), SLOW);

describe('exception', () => {
  it('that fails its run pages once, through the alert of the task', async () => {
    const sim = simulate(pipeline('a'), { settings: settingsWith() });
    report(sim, 'a', 2);
    await sim.flow(5 * MINUTE);
    expect(holds(sim)).toEqual(['a exception cause']);
    report(sim, 'a', 0);
    await sim.flow(12 * MINUTE);
    expect(heard(sim)).toEqual(['team: a critical', 'team: a recovered']);
  });

  it.each([
    ['a pass follows', [2, 0], 2 * MINUTE, ['team: a exception warning']],
    ['no run follows', [2], 16 * MINUTE, ['team: a exception warning']],
    ['the task goes down', [2, 2, 2, 0], 20 * MINUTE, ['team: a critical', 'team: a recovered']],
  ])('that fails a run short of alert.after is told once when %s', async (_, counts, time, told) => {
    const sim = simulate(pipeline('a', { alert: { after: 3 } }), { settings: settingsWith() });
    for (const count of counts) {
      report(sim, 'a', count);
      await sim.flow(MINUTE);
    }
    await sim.flow(time);
    expect(heard(sim)).toEqual(told);
  });

  it('that fails its run also reaches a receiver that only the monitor names', async () => {
    const monitors = { exception: { notify: ['devs', 'team'] } };
    const sim = simulate(pipeline('a', { monitors }), { settings: settingsWith() });
    report(sim, 'a', 2);
    await sim.flow(MINUTE);
    expect(heard(sim)).toEqual(['team: a critical', 'devs: a exception warning']);
  });

  it('that the task tolerates is one warning, which no pager takes, until ten clean minutes', async () => {
    const channels = { ...hooks('team'), pager: { pagerduty: { routingKey: 'k', url: 'http://hook/pager' } } };
    const sim = simulate(tolerant('a'), { settings: { channels } });
    for (let i = 0; i < 10; i++) {
      report(sim, 'a', i % 3 === 0 ? [{ type: 'IOException', message: 'reset\nby peer' }] : []);
      await sim.flow(MINUTE);
    }
    expect(sim.messages.map(({ channel, text }) => [channel, text])).toEqual([
      ['team', 'WARNING: a has exceptions: a run counted 1 exception, such as IOException: reset\\u000aby peer'],
    ]);
    report(sim, 'a', 0);
    await sim.flow(11 * MINUTE);
    expect([heard(sim).slice(1), sim.task('a').state.health]).toEqual([['team: a exception recovered'], 'up']);
  });

  it('reads a recorded number against the threshold, and reaches a pager that it names', async () => {
    const channels = { ...hooks('team'), pager: { pagerduty: { routingKey: 'k', url: 'http://hook/pager' } } };
    const counting = (id, count) =>
      task(id, { record: { exceptions: count }, monitors: { exception: { threshold: 3, notify: ['pager'] } } });
    const sim = simulate([counting('a', '3'), counting('b', '4')], { settings: { channels } });
    await sim.flow(MINUTE);
    expect(heard(sim)).toEqual(['pager: b exception warning']);
  });
});

describe('latency', () => {
  it("is one warning with a key of its own, which outlasts a restart, an edit and the task's alert", async () => {
    const sim = simulate(task('a'), { settings: settingsWith() });
    slow(sim);
    await sim.flow(SECOND);
    await sim.restart();
    sim.apply(task('a', { expect: ['status < 300'] }));
    expect(sim.parts.monitors.slowTasks()).toEqual([sim.task('a')]);
    for (sim.answers.a of [500, 200]) await sim.flow(3 * MINUTE);
    slow(sim);
    sim.parts.monitors.reportLatency(sim.task('a'), undefined);
    await sim.flow(2 * SECOND);
    expect(heard(sim)).toEqual([
      'team: a latency warning',
      'team: a critical',
      'team: a recovered',
      'team: a latency recovered',
    ]);
    const keys = sim.messages.map(({ alerts }) => alerts[0].key);
    expect([keys[3], new Set(keys).size, sim.parts.monitors.slowTasks()]).toEqual([keys[0], 2, []]);
  });

  it.each([
    ['down', 'a', 500],
    ['degraded', 'a', 201],
    ['behind a parent that is down', 'db', 500],
  ])('waits while the task is %s', async (_, id, status) => {
    const tasks = [task('db'), task('a', { warnIf: ['status == 201'], dependsOn: ['db'] })];
    const sim = simulate(tasks, { settings: settingsWith({ latency: { notify: ['devs'] } }) });
    sim.answers[id] = status;
    await sim.flow(20 * SECOND);
    slow(sim);
    await sim.flow(5 * MINUTE);
    expect([heard(sim).length, holds(sim)]).toEqual([1, ['a latency cause']]);
    sim.answers[id] = 200;
    await sim.flow(20 * SECOND);
    expect(heard(sim).slice(1)).toEqual([`team: ${id} recovered`, 'devs: a latency warning']);
  });
});

describe("a task's monitor", () => {
  const until = Date.parse('2027-01-04T12:05:00Z');
  const window = { start: '12:05', end: '13:00' };
  const person = { by: 'person', reason: null, until: null, actor: 'alice' } as const;

  it.each<[string, any]>([
    [
      'pause',
      {
        begin: (sim) => pause(sim.roster, sim.task('a'), person),
        end: (sim) => liftPause(sim.roster, sim.task('a'), ''),
      },
    ],
    [
      'silence',
      {
        begin: (sim) => sim.parts.engine.alerter.silences.add({ ids: ['a'], tags: {}, reason: 'r', actor: 'x', until }),
      },
    ],
    ['maintenance', { settings: { maintenance: [{ all: true, start: '12:00', end: '12:05' }] } }],
    ['hours', { fields: { alert: { activeHours: [window] } } }],
    ['hours', { fields: { monitors: { latency: { activeHours: [window] } } } }],
    [
      'drill',
      {
        begin: (sim) => (sim.task('a').life.drill = { id: 'd' }),
        end: (sim) => (sim.task('a').life.drill = undefined),
      },
    ],
  ])('is delayed by %s', async (by, { begin, end, settings, fields }) => {
    const sim = simulate(task('a', { every: '1d', ...fields }), { settings });
    await sim.flow(SECOND);
    begin?.(sim);
    sim.roster.assign([sim.task('a')], 'steady');
    slow(sim);
    await sim.flow(4 * MINUTE);
    expect([heard(sim), holds(sim)]).toEqual([[], [`a latency ${by}`]]);
    end?.(sim);
    sim.roster.assign([sim.task('a')], 'steady');
    await sim.flow(2 * MINUTE);
    expect(heard(sim)).toEqual(['team: a latency warning']);
  });

  it.each([
    ['removed', []],
    ['expired', task('a', { expires: '2020-01-01' })],
    ['disabled', task('a', { enabled: false })],
    ['disabled', task('a', { alert: { enabled: false } })],
    ['disabled', task('a', { monitors: { latency: { enabled: false } } })],
  ])('closes as %s, and then stays shut', async (resolution, next) => {
    const sim = simulate(task('a'));
    slow(sim);
    await sim.flow(SECOND);
    sim.apply(next);
    await sim.flow(2 * SECOND);
    slow(sim);
    await sim.flow(3 * MINUTE);
    expect([sim.said(), holds(sim)]).toEqual([['a latency warning', `a latency ${resolution}`], []]);
  });

  it('follows a rename, and resolves an incident at a channel that has left the config', async () => {
    const pager = { pagerduty: { routingKey: 'k', url: 'http://hook/pager' } };
    const settings: any = { channels: { ...hooks('team'), pager }, monitors: { latency: { notify: ['pager'] } } };
    const sim = simulate(task('a'), { settings });
    slow(sim);
    await sim.flow(SECOND);
    sim.apply(task('b', { previousIds: ['a'] }));
    await sim.flow(3 * MINUTE);
    expect(holds(sim)).toEqual(['b latency sent']);
    Object.assign(settings, { channels: hooks('team'), monitors: undefined });
    sim.apply([]);
    await sim.flow(SECOND);
    expect(heard(sim)).toEqual(['pager: a latency warning', 'pager: b latency removed']);
    expect(sim.messages[1].alerts[0].key).toBe(sim.messages[0].alerts[0].key);
  });

  it('shares a message with others, which names it', async () => {
    const sim = simulate([task('a'), task('b')], { settings: { alerts: { groupWait: '5s' } } });
    for (const id of ['a', 'b']) slow(sim, id);
    await sim.flow(6 * SECOND);
    expect(sim.messages.map(({ text }) => text)).toEqual(['2 warnings (latency of a and latency of b)']);
  });
});
