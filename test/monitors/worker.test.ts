import { describe, expect, it } from 'vitest';
import { MiB } from '../../src/text/size.ts';
import { HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { cronTask, hooks, simulate, task } from '../support/simulation.ts';
import { GiB, heard, holds, settingsWith, vitals } from './support.ts';

const idle = (monitors?, more?) => simulate([], { settings: settingsWith(monitors, more) });
const OFFICE = [{ start: '12:30', end: '17:00' }];

it('is silent and stores nothing through restarts, reloads, renames and queues', async () => {
  const tasksOf = (n) => [
    task(n % 2 ? 'odd' : 'even', { previousIds: [n % 2 ? 'even' : 'odd'] }),
    cronTask(n % 2 ? 'c1' : 'c2', '*/5 * * * * *', { previousIds: [n % 2 ? 'c2' : 'c1'] }),
    ...['skip', 'queue', 'parallel'].map((concurrency) =>
      task(concurrency, {
        concurrency,
        timeout: '30s',
        http: { url: 'http://target/slow' },
        expect: [`ms > -${n + 1}`],
      }),
    ),
    cronTask('edited', '* * * * * *', { expect: [`ms > -${n + 1}`], description: `edit ${n}` }),
  ];
  const sim = simulate(tasksOf(0), { settings: { monitors: { delay: { for: '0s' } } } });
  Object.assign(sim.answers, { slow: { ms: 15 * SECOND }, edited: { ms: 600 } });
  sim.machine.vitals = vitals();
  for (let n = 1; n <= 8; n++) {
    await sim.flow(MINUTE + 250 * n);
    sim.apply(tasksOf(n));
    await sim.flow(n % 3 === 0 ? 0 : 20 * SECOND);
    if (n % 2 === 0) await sim.restart(n * SECOND);
  }
  expect(sim.runsOf('queue').some((run) => run.attempts > 0 && run.startedAt - run.scheduledAt > 4000)).toBe(true);
  expect([sim.messages, sim.stored.facts.monitors, holds(sim)]).toEqual([[], undefined, []]);
  expect([...sim.stored.states.values()].filter(({ memory }) => memory)).toEqual([]);
});

describe('heap', () => {
  it('pages once over 90 %, stays open on the edge and across a restart, and resolves under the same key', async () => {
    const sim = idle();
    for (const heap of [90, 91, 89, 92, 85, 95]) {
      sim.machine.vitals = vitals({ heap });
      await sim.flow(3 * MINUTE);
      expect(heard(sim)).toEqual(heap === 90 ? [] : ['ops: worker:local heap critical']);
    }
    sim.machine.vitals = undefined;
    await sim.restart();
    await sim.flow(3 * MINUTE);
    expect(holds(sim)).toEqual(['worker heap sent']);
    sim.machine.vitals = vitals({ heap: 60 });
    await sim.flow(2 * SECOND);
    const [firing, resolved] = sim.messages.map(({ alerts }) => alerts[0]);
    expect(firing).toMatchObject({
      worker: 'local',
      status: 'firing',
      summary:
        'CRITICAL: Watchbill is short of memory: the heap of its main thread is 91% full, at 910 MiB of 1,000 MiB',
    });
    expect([sim.messages.length, resolved]).toMatchObject([2, { key: firing.key, status: 'resolved' }]);
    await sim.flow(HOUR);
    expect(sim.stored.facts.monitors).toEqual({});
  });

  it('takes a threshold, a time and receivers', async () => {
    const sim = idle({ heap: { threshold: '50%', for: '5m', notify: ['devs'] } });
    sim.machine.vitals = vitals({ heap: 51 });
    await sim.flow(5 * MINUTE - SECOND);
    expect(heard(sim)).toEqual([]);
    await sim.flow(3 * SECOND);
    expect(heard(sim)).toEqual(['devs: worker:local heap critical']);
  });

  it('keeps its interval between two firing messages, and soon stops following a value that swings', async () => {
    const sim = idle();
    for (let swing = 0; swing < 60; swing++) {
      sim.machine.vitals = vitals({ heap: swing % 2 ? 20 : 99 });
      await sim.flow(45 * SECOND);
    }
    expect(sim.messages.map(({ alerts }) => alerts[0].status)).toEqual(['firing', 'resolved', 'firing']);
    expect(sim.messages[2].at - sim.messages[0].at).toBe(2 * MINUTE);
    await sim.flow(10 * MINUTE);
    expect(heard(sim).at(-1)).toBe('ops: worker:local heap recovered');
  });
});

describe('disk', () => {
  it.each([
    [undefined, 300 * GiB, 4000 * GiB, false],
    [undefined, 4 * GiB, 4000 * GiB, true],
    [undefined, 2 * GiB, 8 * GiB, false],
    [undefined, 300 * MiB, 8 * GiB, true],
    ['10%', 300 * GiB, 4000 * GiB, true],
    ['1GiB', 2 * GiB, 4000 * GiB, false],
    ['1GiB', 900 * MiB, 2 * GiB, true],
    ['1GiB', 0, 0, false],
  ])('at %s with %d bytes free of %d fires: %s', async (threshold, free, size, fires) => {
    const sim = idle({ disk: { threshold } });
    sim.machine.vitals = vitals({ free, size });
    await sim.flow(2 * SECOND);
    expect(heard(sim)).toEqual(fires ? ['ops: worker:local disk critical'] : []);
  });

  it('waits for its active hours', async () => {
    const sim = idle({ disk: { activeHours: OFFICE } });
    sim.machine.vitals = vitals({ free: 0 });
    await sim.flow(29 * MINUTE);
    expect([heard(sim), holds(sim)]).toEqual([[], ['worker disk hours']]);
    await sim.flow(2 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local disk critical']);
  });

  it('follows its channels through a commit, and closes when it is switched off', async () => {
    const settings = settingsWith();
    const sim = simulate([], { settings });
    sim.machine.vitals = vitals({ free: 0 });
    await sim.flow(2 * SECOND);
    settings.channels = { ...hooks('team', 'devs'), renamed: settings.channels.ops };
    settings.alerts.engine = ['renamed', 'devs'];
    sim.apply([]);
    await sim.flow(2 * SECOND);
    settings.monitors = { disk: { enabled: false } };
    sim.apply([]);
    await sim.flow(MINUTE);
    expect(heard(sim).map((line) => line.replace(' worker:local disk', ''))).toEqual([
      'ops: critical',
      'devs: critical',
      'ops: disabled',
      'devs: disabled',
    ]);
  });

  it('is sent again each minute to a channel that would forget it', async () => {
    const channels = { ops: { alertmanager: { url: 'http://hook/ops' } }, ...hooks('team') };
    const sim = idle(undefined, { channels });
    sim.machine.vitals = vitals({ free: 0 });
    await sim.flow(3 * MINUTE + 10 * SECOND);
    expect(sim.messages.map(({ alerts }) => alerts[0].repeat)).toEqual([undefined, 'refresh', 'refresh', 'refresh']);
  });
});

describe('restart', () => {
  it('is one message for a crash and the slots that it lost', async () => {
    const sim = simulate([task('a'), cronTask('report', '5 * * * *', { catchUp: 'off' })], {
      settings: settingsWith(),
    });
    await sim.flow(MINUTE);
    await sim.crash(20 * MINUTE);
    await sim.flow(9 * MINUTE);
    expect(sim.messages.map(({ text }) => text)).toEqual([
      expect.stringMatching(/restarted unexpectedly: the process that started at 2027-01-04T12:00.*did not run report/),
    ]);
    await sim.flow(2 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local restart critical', 'ops: worker:local restart recovered']);
  });

  it('says how many there were and how long the runtime was away, and again at its end', async () => {
    const sim = idle();
    await sim.flow(10 * MINUTE + 30 * SECOND);
    for (const away of [20 * MINUTE, 5 * MINUTE]) await sim.crash(away);
    await sim.flow(SECOND * 5);
    await sim.crash(MINUTE);
    await sim.flow(11 * MINUTE);
    expect(sim.messages.map(({ text }) => text)).toEqual([
      expect.stringMatching(/^CRITICAL: .* 2 restarts, and at most 25m\d+s away$/),
      expect.stringMatching(/^RESOLVED: .* 3 restarts, and at most 26m\d+s away$/),
    ]);
  });

  it('leaves lost slots to their own notice when it is off', async () => {
    const settings = settingsWith({ restart: { enabled: false } });
    const sim = simulate(cronTask('report', '5 * * * *', { catchUp: 'off' }), { settings });
    await sim.crash(20 * MINUTE);
    await sim.flow(MINUTE);
    expect(heard(sim)).toEqual(['ops: notice']);
  });

  it.each([
    [500, 1],
    [3 * MINUTE, 1],
    [12 * MINUTE, 2],
  ])('pages a loop of crashes %d ms apart %d times', async (life, pages) => {
    const sim = idle();
    for (let crash = 0; crash < 12; crash++) {
      await sim.crash();
      await sim.flow(life);
    }
    expect(heard(sim).filter((line) => line.endsWith('critical'))).toHaveLength(pages);
  });

  it('tolerates as many as its threshold, and tells of one at night in the morning', async () => {
    const sim = idle({ restart: { threshold: 1, activeHours: OFFICE } });
    await sim.crash();
    await sim.flow(MINUTE);
    expect(holds(sim)).toEqual([]);
    await sim.crash();
    await sim.flow(20 * MINUTE);
    await sim.restart();
    expect([heard(sim), holds(sim)]).toEqual([[], ['worker restart hours']]);
    await sim.flow(10 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local restart critical']);
  });
});

it('tells once of uncaught errors, with none of their text', async () => {
  const sim = idle();
  for (let i = 0; i < 30; i++) {
    for (const hear of sim.parts.pool.onBug) hear('TypeError: cannot use hunter2\n    at probe');
    await sim.flow(10 * SECOND);
  }
  expect(heard(sim)).toEqual(['ops: worker:local exception critical']);
  expect(sim.messages[0].text).toContain('(TypeError)');
  expect(JSON.stringify([sim.messages, sim.events, sim.stored.facts])).not.toContain('hunter2');
});

describe('job', () => {
  function addJobs(sim, errors, every = MINUTE) {
    for (const name of ['compact', 'purge'])
      sim.parts.jobs.add(name, { first: every, every }, async () => {
        if (errors[name]) throw new Error(errors[name]);
      });
    return errors;
  }

  it('fires after three failed rounds, and only a round that works ends it, also after a restart', async () => {
    const sim = idle();
    const errors = addJobs(sim, { compact: 'no such table' });
    await sim.flow(4 * MINUTE);
    expect(heard(sim)).toEqual([]);
    await sim.flow(10 * MINUTE);
    expect(sim.messages[0].text).toMatch(/compact has failed \d rounds in a row: no such table/);
    await sim.restart();
    addJobs(sim, errors);
    await sim.flow(10 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local job critical']);
    errors.compact = undefined;
    await sim.flow(2 * MINUTE);
    expect(heard(sim).slice(1)).toEqual(['ops: worker:local job recovered']);
  });

  it('tells of another job only if its trouble is another, as when it is stuck', async () => {
    const sim = idle();
    const errors = addJobs(sim, { purge: 'locked' });
    await sim.flow(6 * MINUTE);
    errors.compact = 'locked';
    await sim.flow(6 * MINUTE);
    expect(heard(sim)).toHaveLength(1);
    sim.parts.jobs.add('archive', { first: 0, every: MINUTE }, () => new Promise(() => {}));
    await sim.flow(20 * MINUTE);
    expect(sim.messages.slice(1).map(({ text }) => text)).toEqual([
      expect.stringContaining('archive has made no progress for 10m'),
    ]);
  });

  it.each([
    [undefined, []],
    ['corrupt', ['ops: worker:local job critical']],
  ])('is held by a full disk, and sent afterwards if it then fails with %s', async (error, later) => {
    const sim = idle();
    const errors = addJobs(sim, { compact: 'disk full', purge: 'disk full' }, 3 * MINUTE);
    await sim.flow(10 * MINUTE);
    sim.machine.vitals = vitals({ free: 0 });
    await sim.flow(5.5 * MINUTE);
    expect(holds(sim)).toEqual(['worker disk sent', 'worker job cause']);
    Object.assign(errors, { compact: error, purge: undefined });
    sim.machine.vitals = vitals();
    await sim.flow(5 * MINUTE);
    expect(heard(sim)).toEqual(['ops: worker:local disk critical', 'ops: worker:local disk recovered', ...later]);
  });
});
