import { describe, expect, it } from 'vitest';
import { diffSpecs, touchesProbe } from '../../src/config/diff.ts';
import { namedReceivers } from '../../src/lint/unused.ts';
import { monitorViews } from '../../src/monitors/views.ts';
import { SECOND } from '../../src/time/duration.ts';
import { brief, load, minimal, specs } from '../support/config.ts';
import { hooks, simulate, task } from '../support/simulation.ts';
import { settingsWith } from './support.ts';

describe('monitors in the config', () => {
  it.each([
    ['delay: { threshold: 0s }', '2:23 monitors.delay.threshold must be from 1ms to 1d, not 0s'],
    ['delay: { threshold: 2000 }', '2:23 monitors.delay.threshold must be a duration'],
    ['delay: { for: 2d }', '2:17 monitors.delay.for must be at most 1d, not 2d'],
    ['job: { interval: 90d }', '2:20 monitors.job.interval must be at most 30d'],
    ['heap: { threshold: 0.9 }', '2:22 monitors.heap.threshold must be a share, such as 90%'],
    ['heap: { threshold: 100% }', '2:22 monitors.heap.threshold must be above 0% and below 100%'],
    ['disk: { threshold: 5 }', '2:22 monitors.disk.threshold must be a size, such as 1GiB, a share'],
    ['latency: { threshold: 0.5 }', '2:25 monitors.latency.threshold must be from 1 to 1000'],
    ['restart: { for: 1m }', '2:14 unknown key for in monitors.restart'],
    ['disk: { notify: [nobody] }', '2:20 no channel or person is named nobody'],
    ["disk: { activeHours: [{ start: '09:00' }] }", '2:25 a window needs exactly one of end and duration'],
    ['dellay: {}', '2:3 unknown key dellay in monitors (did you mean delay?)'],
  ])('refuses %s in the settings', (line, finding) => {
    expect(brief(load(minimal(), `monitors:\n  ${line}\n`).findings)).toEqual([
      expect.stringContaining(`watchbill.yaml:${finding}`),
    ]);
  });

  it.each([
    ['heap: { threshold: 80% }', '5:3 the heap monitor watches a worker, not a task (it belongs under monitors at'],
    ['job: 1', '5:3 the job monitor watches a worker'],
    ['delay: { notify: [nobody] }', '5:21 no channel or person is named nobody'],
    ['delay: { for: 2d }', '5:17 monitors.delay.for must be at most 1d'],
    ["latency: { activeHours: [{ cron: 'x', duration: 1h }] }", '5:36 the cron expression "x"'],
  ])('refuses %s on a task', (line, finding) => {
    const text = `id: a\nevery: 1m\nhttp: { url: "http://x/" }\nmonitors:\n  ${line}\n`;
    expect(brief(load(text).findings)).toEqual([expect.stringContaining(`tasks/a.yaml:${finding}`)]);
  });

  it('counts a receiver that only a monitor names as used', () => {
    const settings = { channels: hooks('x', 'y', 'z'), monitors: { disk: { notify: ['x'] } } };
    const config = load(minimal('a', { monitors: { delay: { notify: ['y'] } } }), settings);
    expect(namedReceivers(config).filter(Boolean)).toEqual(['x', 'y']);
  });

  it('shows a built-in value written on a task as a change, since it overrides the settings', () => {
    const [before, after] = specs([minimal('a'), minimal('b', { monitors: { delay: { threshold: '2s' } } })]);
    const fields = diffSpecs(before, after);
    expect([fields, touchesProbe(fields)]).toEqual([
      [{ path: 'monitors.delay.threshold', from: null, to: '2s' }],
      false,
    ]);
  });

  it("leaves a task's counters and execution alone when they are edited", async () => {
    const sim = simulate(task('a', { alert: { after: 5 } }));
    sim.answers.a = 500;
    await sim.flow(25 * SECOND);
    const { execution, state } = sim.task('a');
    sim.apply(task('a', { alert: { after: 5 }, monitors: { delay: { enabled: false } } }));
    expect([sim.task('a').execution, sim.task('a').state.failures]).toEqual([execution, state.failures]);
    expect(state.failures).toBeGreaterThan(1);
  });
});

describe('the values in force', () => {
  it('need no configuration', () => {
    const sim = simulate(task('a'), { settings: settingsWith() });
    const summary = (of?) =>
      monitorViews(sim.parts.monitors.ledger, of).map((view) =>
        [view.name, view.enabled, view.threshold, view.for, view.interval, ...view.receivers].join(),
      );
    expect(summary()).toEqual([
      'heap,true,90%,0s,2m,ops',
      'disk,true,auto,0s,2m,ops',
      'restart,true,0,,2m,ops',
      'mismatch,true,0,,2m,ops',
      'conflict,true,0,,2m,ops',
      'delay,true,2s,3m,2m,ops',
      'exception,true,0,,2m,ops',
      'job,true,2,2m,2m,ops',
    ]);
    expect(summary(sim.task('a'))).toEqual([
      'mismatch,true,0,,2m,team',
      'conflict,true,0,,2m,team',
      'delay,true,2s,3m,2m,team',
      'exception,true,0,,2m,team',
      'latency,true,2,,2m,team',
    ]);
    expect(sim.parts.monitors.latencyRule(sim.task('a'))).toMatchObject({ threshold: 2, minRuns: 100, minMs: 100 });
  });

  it("are the task's, then the settings', then the built-in ones, and follow a commit", () => {
    const settings = settingsWith({ latency: { threshold: 3, minRuns: 50, notify: ['devs'] } });
    const tasks = [task('a', { monitors: { latency: { threshold: 1.5 } } }), task('b', { alert: { enabled: false } })];
    const sim = simulate(tasks, { settings });
    const { monitors } = sim.parts;
    expect(monitorViews(monitors.ledger, sim.task('a')).at(-1)).toMatchObject({
      threshold: 1.5,
      minRuns: 50,
      minMs: 100,
      receivers: ['devs'],
      from: { threshold: 'task', minRuns: 'settings', notify: 'settings', minMs: 'built-in' },
    });
    expect(monitors.latencyRule(sim.task('b'))).toBeUndefined();
    settings.monitors = { latency: { enabled: false } };
    sim.apply(tasks);
    expect(monitors.latencyRule(sim.task('a'))).toBeUndefined();
  });
});
