import { describe, expect, it } from 'vitest';
import { alertStanding } from '../../src/alerts/wording.ts';
import { pause } from '../../src/engine/lifecycle.ts';
import { HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { hooks, simulate, task } from '../support/simulation.ts';

const start = '2027-01-04T12:00:00Z';
/** The product's own pacing, and not the tests' prompt one. */
const DEFAULTS = { alerts: {}, defaults: {} };
const standing = (sim, id) =>
  alertStanding(sim.task(id).state, sim.parts.engine.alerter.subject(sim.task(id))).join('\n');
const heard = (sim) =>
  sim.messages.flatMap(({ channel, alerts }) =>
    alerts.map((each) => `${channel} ${each.resolution ?? each.repeat ?? each.severity}`),
  );

describe('an unanswered page', () => {
  const people = { alice: { notify: ['a'] }, bob: { notify: ['b'] } };
  const owned = (more = {}) => task('t', { every: '1m', owner: { primary: 'alice', backup: 'bob' }, ...more });
  function failing(more = {}) {
    const sim = simulate([owned(more)], { settings: { ...DEFAULTS, people, channels: hooks('a', 'b') } });
    sim.answers.t = 500;
    return sim;
  }

  it('goes to the backup once, is repeated to both, and ends for both, across restarts', async () => {
    const sim = failing();
    await sim.flow(14 * MINUTE);
    await sim.restart();
    expect(standing(sim, 't')).toContain('it goes to bob at');
    await sim.flow(2 * MINUTE);
    expect(heard(sim)).toEqual(['a critical', 'b escalation']);
    await sim.restart();
    await sim.flow(45 * MINUTE);
    sim.answers.t = 200;
    await sim.flow(2 * MINUTE);
    expect(heard(sim).slice(2)).toEqual(['a reminder', 'b reminder', 'a recovered', 'b recovered']);
    expect(sim.messages[2].text).toMatch(/^Still firing after 1h.*CRITICAL: t is down: status is 500/);
  });

  it('is quiet once acknowledged, but still ends', async () => {
    const sim = failing();
    await sim.flow(MINUTE);
    expect(sim.parts.engine.alerter.acknowledge(sim.task('t'), 'alice')).toBe(true);
    await sim.restart();
    await sim.flow(70 * MINUTE);
    sim.answers.t = 200;
    await sim.flow(2 * MINUTE);
    expect(heard(sim)).toEqual(['a critical', 'a recovered']);
  });

  it('is not covered by the acknowledgement of a warning', async () => {
    const sim = failing({ expect: ['status < 500'], warnIf: ['status == 404'] });
    sim.answers.t = 404;
    await sim.flow(MINUTE);
    sim.parts.engine.alerter.acknowledge(sim.task('t'), 'alice');
    sim.answers.t = 500;
    await sim.flow(17 * MINUTE);
    expect(heard(sim)).toEqual(['a warning', 'a critical', 'b escalation']);
  });

  it('wakes nobody else if its target recovered while the runtime was down', async () => {
    const sim = failing();
    await sim.flow(MINUTE);
    sim.answers.t = { status: 200, ms: 900 };
    await sim.restart(2 * HOUR);
    await sim.flow(MINUTE);
    expect(heard(sim)).toEqual(['a critical', 'a recovered']);
  });

  it.each([
    ['when those are off', { alert: { remind: 'off', escalateAfter: 'off' } }, () => {}],
    [
      'while paused',
      {},
      (sim) => {
        pause(sim.roster, sim.task('t'), { by: 'person', reason: null, until: null, actor: 'x' });
        sim.roster.assign([sim.task('t')], 'now');
      },
    ],
  ])('has no reminder or escalation %s', async (_, more, act) => {
    const sim = failing(more);
    await sim.flow(MINUTE);
    act(sim);
    await sim.flow(70 * MINUTE);
    expect(heard(sim)).toEqual(['a critical']);
  });
});

it('delays a second page until the interval is over, and says why', async () => {
  const sim = simulate([task('t')], { settings: DEFAULTS });
  for (const answer of [500, 200, 500]) {
    sim.answers.t = answer;
    await sim.flow(20 * SECOND);
  }
  expect(standing(sim, 't')).toContain('held back: alert.interval runs until');
  await sim.flow(70 * SECOND);
  expect(sim.said()).toEqual(['t critical', 't recovered', 't critical']);
  expect(sim.messages[2].at - sim.messages[0].at).toBeGreaterThanOrEqual(2 * MINUTE);
});

describe('a flapping task', () => {
  async function flap(sim, times, bad = 500) {
    for (let i = 0; i < times; i++) {
      sim.answers.t = bad;
      await sim.flow(20 * SECOND);
      sim.answers.t = 200;
      await sim.flow(20 * SECOND);
    }
  }
  async function muted(bad = 500) {
    const sim = simulate([task('t', { expect: ['status < 500'], warnIf: ['status == 404'] })], { settings: DEFAULTS });
    await flap(sim, 5, bad);
    expect(sim.notices()).toEqual([expect.stringContaining('muted for 30 minutes')]);
    sim.messages.length = 0;
    return sim;
  }

  it('stays held for one reason while a parent is down in silence', async () => {
    const sim = simulate([task('t', { dependsOn: ['parent'] }), task('parent')], { settings: DEFAULTS });
    await flap(sim, 5);
    sim.parts.engine.alerter.silences.all = [
      { id: 's', ids: ['parent'], tags: {}, since: 0, until: sim.clock.now() + HOUR },
    ];
    sim.answers.parent = 500;
    await sim.flow(20 * SECOND);
    sim.events.length = 0;
    sim.answers.t = 500;
    await sim.flow(2 * MINUTE);
    expect(sim.events.flatMap(({ kind }) => (kind.startsWith('alert.held') ? kind : []))).toEqual([
      'alert.held.checking',
      'alert.held.breaker',
    ]);
    sim.messages.length = 0;
    await sim.flow(4 * MINUTE);
    expect(sim.said()).toEqual(['t critical']);
  });

  it('sends one notice, keeps recording, and reports that it is up when the time is', async () => {
    const sim = await muted();
    await sim.restart();
    await flap(sim, 30);
    expect([sim.messages, sim.outcomes('t').filter((each) => each === 'fail').length > 60]).toEqual([[], true]);
    await sim.flow(10 * MINUTE);
    expect(sim.messages.map(({ text }) => text)).toEqual(['t is no longer muted, and is up']);
    expect(sim.parts.events.counts['alert.held.breaker']).toBe(30);
  });

  it('pages if it is down when the time is up', async () => {
    const sim = await muted();
    await sim.flow(28 * MINUTE);
    sim.answers.t = 500;
    await sim.flow(MINUTE);
    expect(sim.said()).toEqual([]);
    await sim.flow(MINUTE);
    expect([sim.said(), sim.notices()]).toEqual([['t critical'], []]);
  });

  it('pages in spite of the mute if it stays down', async () => {
    const sim = await muted();
    sim.answers.t = 500;
    await sim.flow(5 * MINUTE + 20 * SECOND);
    expect(sim.said()).toEqual(['t critical']);
  });

  it('pages at once if only its warnings flapped', async () => {
    const sim = await muted(404);
    sim.answers.t = 500;
    await sim.flow(16 * SECOND);
    expect(sim.said()).toEqual(['t critical']);
  });
});

describe('a task that depends on another', () => {
  const child = (id, parent, more = {}) => task(id, { dependsOn: [parent], ...more });
  async function setUp(tasks, settings = {}) {
    const sim = simulate(tasks, { settings: { ...DEFAULTS, ...settings }, start });
    await sim.flow(15 * SECOND);
    return sim;
  }

  it('leaves the page to the root, though it fails first, also across a restart', async () => {
    const sim = await setUp([
      task('db', { every: '1h' }),
      child('api', 'db', { every: '1h' }),
      child('web', 'api'),
      child('well', 'db', { every: '1s' }),
    ]);
    Object.assign(sim.answers, { db: 500, api: 500, web: 500 });
    await sim.flow(30 * SECOND);
    await sim.restart(MINUTE);
    await sim.flow(3 * MINUTE);
    expect(sim.messages).toMatchObject([{ alerts: [{ task: 'db', affects: ['api', 'web'] }] }]);
    expect(standing(sim, 'web')).toContain('it depends on db, which is down and has paged');
  });

  it('is run again when the root resolves, and pages only if it still fails', async () => {
    const sim = await setUp([task('db'), child('fine', 'db', { every: '1h' }), child('broken', 'db', { every: '1h' })]);
    sim.answers['*'] = 500;
    sim.roster.trigger([sim.task('fine'), sim.task('broken')]);
    await sim.flow(MINUTE);
    Object.assign(sim.answers, { '*': 200, broken: 500 });
    await sim.flow(MINUTE);
    expect(sim.said().toSorted()).toEqual(['broken critical', 'db critical', 'db recovered']);
    expect(sim.events.filter(({ kind }) => /^alert.(firing|resolved)/.test(kind)).map(({ task: id }) => id)).toEqual([
      'db',
      'db',
      'broken',
    ]);
  });

  it('is released gradually among many', async () => {
    const children = Array.from({ length: 600 }, (_, i) => child(`c${i}`, 'db', { every: '1h' }));
    const sim = simulate([task('db'), ...children], { settings: DEFAULTS });
    sim.answers['*'] = 500;
    await sim.flow(30 * SECOND);
    sim.answers['*'] = 200;
    sim.attempts.length = 0;
    await sim.flow(30 * SECOND);
    const perSecond = {};
    for (const { at } of sim.attempts)
      perSecond[Math.floor(at / SECOND)] = (perSecond[Math.floor(at / SECOND)] ?? 0) + 1;
    expect(Math.max(...Object.values<number>(perSecond))).toBeLessThan(210);
    expect([sim.said(), sim.roster.tasks().filter(({ state }) => state.alert).length]).toEqual([
      ['db critical', 'db recovered'],
      0,
    ]);
  });

  it.each([
    ['is well', { db: 200 }, {}, {}, 18],
    ['is less urgent', { db: 500 }, { tags: { priority: 'P4' } }, {}, 16],
    ['is broken', { db: 'broken' }, {}, {}, 18],
    ['does not alert', { db: 500 }, { alert: { enabled: false } }, {}, 16],
    ['is in maintenance', { db: 500 }, {}, { maintenance: [{ tasks: ['db'], start: '00:00', duration: '23h' }] }, 20],
    ['is slow to page', { db: 500 }, { alert: { after: 100 } }, {}, 78],
  ])('pages when its parent %s', async (_, answers, parent, settings, seconds) => {
    const sim = await setUp([task('db', { every: '1h', ...parent }), child('web', 'db')], settings);
    Object.assign(sim.answers, { web: 500, ...answers });
    await sim.flow(seconds * SECOND);
    expect(sim.said()).toContain('web critical');
  });

  it('pages once the parent that held it back is paused', async () => {
    const sim = await setUp([task('db'), child('web', 'db')]);
    sim.answers['*'] = 500;
    await sim.flow(MINUTE);
    pause(sim.roster, sim.task('db'), { by: 'person', reason: null, until: null, actor: null });
    await sim.flow(10 * SECOND);
    expect(sim.said()).toEqual(['db critical', 'web critical']);
  });
});

describe('quiet times', () => {
  it('hold a page until maintenance ends, label the runs, and pause nothing', async () => {
    const maintenance = [
      {
        tags: { env: 'prod' },
        start: '2027-01-04 13:00',
        end: '2027-01-04 13:10',
        timezone: 'Europe/Berlin',
        reason: 'upgrade',
      },
    ];
    const prod = { tags: { env: 'prod' }, degrade: { pauseOn: 'failure' } };
    const tasks = [task('still', prod), task('mended', { ...prod, every: '1h' }), task('other')];
    const sim = simulate(tasks, { settings: { maintenance }, start });
    sim.answers['*'] = 500;
    await sim.flow(9 * MINUTE);
    expect([sim.said(), standing(sim, 'still')]).toEqual([
      ['other critical'],
      expect.stringContaining('12:10:00.000Z: upgrade'),
    ]);
    sim.answers.mended = 200;
    await sim.flow(MINUTE + 5 * SECOND);
    expect([sim.said(), sim.notices()]).toEqual([['other critical', 'still critical'], []]);
    const labels = sim.runsOf('still').map(({ details }) => JSON.parse(details).maintenance);
    expect([labels[0], labels.at(-1)]).toEqual([true, undefined]);
  });

  it('cover a heartbeat overnight, after a restart too', async () => {
    const maintenance = [{ all: true, start: '19:40', duration: '11h' }];
    const sim = simulate([{ id: 'job', every: '1m', heartbeat: { grace: '1s' } }], {
      settings: { maintenance },
      start: '2027-01-04T21:12:00Z',
    });
    await sim.flow(3 * MINUTE);
    await sim.restart(Date.parse('2027-01-05T06:38:00Z') - sim.clock.now());
    await sim.flow(MINUTE);
    expect(sim.said()).toEqual([]);
    await sim.flow(2 * MINUTE);
    expect(sim.said()).toEqual(['job critical']);
  });

  it('hold a page until its active hours begin', async () => {
    const sim = simulate([task('t', { alert: { activeHours: [{ start: '12:05', end: '17:00', days: ['mon'] }] } })], {
      start,
    });
    sim.answers.t = 500;
    await sim.flow(5 * MINUTE - SECOND);
    expect(sim.said()).toEqual([]);
    await sim.flow(4 * SECOND);
    expect(sim.said()).toEqual(['t critical']);
  });

  it('let a recovery through a silence, under the same key', async () => {
    const sim = simulate([task('t')]);
    sim.answers.t = 500;
    await sim.flow(15 * SECOND);
    sim.parts.engine.alerter.silences.add({
      ids: ['t'],
      tags: {},
      reason: 'known',
      actor: 'x',
      until: sim.clock.now() + HOUR,
    });
    sim.answers.t = 200;
    await sim.flow(15 * SECOND);
    expect(sim.said()).toEqual(['t critical', 't recovered']);
    expect(sim.messages[1].alerts[0].key).toBe(sim.messages[0].alerts[0].key);
  });

  it('announce once a silence that hides a page for too long, and send the page when it ends', async () => {
    const sim = simulate([task('a', { every: '1m' }), task('b', { every: '1m' })], {
      settings: { alerts: { holdLimit: '10m' } },
    });
    sim.parts.engine.alerter.silences.add({
      ids: ['a', 'b'],
      tags: {},
      reason: 'known',
      actor: 'x',
      until: sim.clock.now() + 20 * MINUTE,
    });
    sim.answers['*'] = 500;
    await sim.flow(11 * MINUTE);
    await sim.restart();
    sim.apply([{ ...task('a', { every: '1m', previousIds: ['a'] }), id: 'c' }, task('b', { every: '1m' })]);
    await sim.flow(8 * MINUTE);
    expect([sim.said(), sim.notices()]).toEqual([[], [expect.stringContaining('2 critical alerts for 10m: a and b')]]);
    await sim.flow(2 * MINUTE);
    expect(sim.said().toSorted()).toEqual(['b critical', 'c critical']);
  });
});

it('names the commit that changed a task just before it broke, and no older one', async () => {
  const sim = simulate([task('new'), task('old')], { start });
  sim.apply([task('new'), task('old', { description: 'x' })], ['c1', 'Ann']);
  await sim.flow(20 * MINUTE);
  sim.apply([task('new', { description: 'x' }), task('old', { description: 'x' })], ['c2', 'Ben']);
  sim.answers['*'] = 500;
  await sim.flow(15 * SECOND);
  const changes = sim.messages.flatMap(({ alerts }) => alerts).map(({ task: id, change }) => [id, change]);
  expect(Object.fromEntries(changes)).toEqual({
    new: { commit: 'c2', author: 'Ben', at: '2027-01-04T12:20:00.000Z' },
    old: undefined,
  });
});

it('says how long an outage lasted, and that a broken task is unwatched', async () => {
  const sim = simulate([task('t')]);
  await sim.flow(15 * SECOND);
  sim.answers.t = 500;
  await sim.flow(2 * MINUTE);
  sim.answers.t = 200;
  await sim.flow(20 * SECOND);
  expect(sim.messages.at(-1).text).toBe('RESOLVED: t recovered after 2m');
  sim.answers.t = 'broken';
  await sim.flow(10 * SECOND);
  expect(sim.task('t').state.health).toBe('unknown');
  expect(sim.messages.at(-1).text).toMatch(/^CRITICAL: t cannot be checked/);
});
