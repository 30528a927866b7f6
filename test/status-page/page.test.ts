import { describe, expect, it, vi } from 'vitest';
import { revisionOf } from '../../src/config/revision.ts';
import { applyRevision } from '../../src/engine/revisions/apply.ts';
import { StatusPage } from '../../src/status-page/status-page.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { series, stores, T0 } from '../history/support.ts';
import { quietLog } from '../support/clock.ts';
import { load, minimal } from '../support/config.ts';
import { cronTask, simulate, task } from '../support/simulation.ts';

const showing = (...tasks) => ({ statusPage: { groups: [{ tasks }] } });
const viewOf = async (page) => JSON.parse(String((await page.documents()).json));

describe('the present', () => {
  /** The engine runs, and the page has no history. */
  async function running(tasks, settings = {}) {
    const sim = simulate(tasks, { settings: { ...showing(...tasks.map(({ id }) => id)), ...settings } });
    await sim.flow(20 * SECOND);
    const empty: any = { history: { spans: async () => [] }, journal: { flush: async () => {} } };
    const view = () => viewOf(new StatusPage({ clock: sim.clock, log: quietLog, roster: sim.roster, ...empty }));
    const states = async () => {
      const { headline, groups } = await view();
      return [headline, ...groups[0].services.map(({ state }) => state)];
    };
    return { sim, view, states };
  }

  it('leads with the worst', async () => {
    const { sim, states } = await running([task('a'), task('b', { warnIf: ['ms > 100'] })]);
    expect(await states()).toEqual(['All services are operational', 'operational', 'operational']);
    sim.answers.b = { status: 200, ms: 500 };
    await sim.flow(20 * SECOND);
    expect(await states()).toEqual(['1 service is degraded', 'operational', 'degraded']);
    sim.answers.a = 503;
    await sim.flow(20 * SECOND);
    expect(await states()).toEqual(['1 service is down', 'outage', 'degraded']);
  });

  it('calls no task operational that is paused, disabled, broken or stale', async () => {
    const { sim, states } = await running([task('a'), task('b', { enabled: false }), task('c'), task('d'), task('e')]);
    sim.task('a').life.pause = { by: 'person' };
    sim.answers.c = 'broken';
    sim.parts.engine.drills.start([sim.task('d')], 'stop', 0, { actor: 'ada', ms: HOUR });
    await sim.flow(40 * SECOND);
    expect(sim.task('d').state.health).toBe('stale');
    expect(await states()).toEqual([
      'The status of 4 services is unknown',
      'paused',
      'paused',
      'unknown',
      'unknown',
      'operational',
    ]);
  });

  it('does not go by a verdict from before a long stop', async () => {
    const { sim, states } = await running([cronTask('a', '5 12 * * *')]);
    await sim.flow(10 * MINUTE);
    expect(await states()).toContain('operational');
    await sim.restart(7 * DAY + 20 * HOUR);
    expect([sim.task('a').state.health, await states()]).toEqual(['up', ['The current status is unknown', 'unknown']]);
  });

  it('shows a drill as no outage, and real trouble in it as one', async () => {
    const { sim, states } = await running([task('a')]);
    sim.parts.engine.drills.start([sim.task('a')], 'fail', 0, { actor: 'ada', ms: HOUR });
    await sim.flow(20 * SECOND);
    expect([sim.task('a').state.health, (await states())[1]]).toEqual(['down', 'operational']);
    sim.answers.a = 503;
    await sim.flow(20 * SECOND);
    expect(await states()).toContain('outage');
  });

  it("shows its tasks' maintenance for a week ahead, without the reason", async () => {
    const window = (start, more = {}) => ({ tasks: ['a'], start, duration: '2h', reason: 'move db7', ...more });
    const maintenance = [
      window('2027-01-06T22:00'),
      window('2027-01-04T11:00'),
      window('2027-02-01T22:00'),
      window('2027-01-05T22:00', { tasks: undefined, tags: { private: 'yes' } }),
    ];
    const { sim, view, states } = await running([task('a')], { maintenance });
    sim.answers.a = 503;
    await sim.flow(20 * SECOND);
    expect(await states()).toEqual(['1 service is under planned maintenance', 'maintenance']);
    expect((await view()).maintenance).toEqual([
      { services: ['a'], start: '2027-01-04T11:00:00.000Z', end: '2027-01-04T13:00:00.000Z' },
      { services: ['a'], start: '2027-01-06T22:00:00.000Z', end: '2027-01-07T00:00:00.000Z' },
    ]);
  });
});

describe('the past', () => {
  /** On a real store, at noon of the day that begins at T0. */
  async function stored() {
    const parts = await stores();
    const apply = (settings) =>
      applyRevision(parts.roster, revisionOf(load([minimal('a'), minimal('b')], settings)), null);
    apply(showing('a'));
    const reads = vi.spyOn(parts.store.runs, 'digest');
    return { ...parts, apply, reads, page: new StatusPage({ ...parts, log: quietLog }) };
  }

  it('gives each day its state, and lists only real outages', async () => {
    const { add, page, roster } = await stored();
    const day = (ago, vary: any = () => ({}), hours = 24) =>
      series(hours, vary, { from: T0 - ago * DAY, period: HOUR });
    const atNoon = (run) => (hour) => (hour === 12 ? run : {});
    await add([
      ...day(7),
      ...day(6, atNoon({ outcome: 'fail', reason: 'private' })),
      ...day(5, atNoon({ outcome: 'warn' })),
      ...day(4, atNoon({ outcome: 'fail', details: { maintenance: true } })),
      ...day(3, atNoon({ outcome: 'fail', details: { drill: true } })),
      ...day(2, () => ({ outcome: 'error' })),
      ...day(1, undefined, 2),
      ...day(0, undefined, 12),
    ]);
    const { groups, incidents } = await viewOf(page);
    const [{ days, uptime }] = groups[0].services;
    expect(days.map(({ state }) => state)).toEqual([
      ...Array.from({ length: 82 }, () => 'unknown'),
      ...'operational outage degraded maintenance maintenance unknown partial operational'.split(' '),
    ]);
    expect([days[0].uptime, days.at(-1).date]).toEqual([null, '2027-01-04']);
    expect(uptime).toMatchObject({ '24h': 1, '90d': 131 / 132 });
    expect(incidents).toEqual([
      { service: 'a', start: '2026-12-29T12:00:00.000Z', end: '2026-12-29T13:00:00.000Z', isOngoing: false },
    ]);
    expect(await page.latency(roster.tasks()[0], '24h')).toBe(10);
  });

  it('costs the store the same for a flood as for one request, also while it fails', async () => {
    const { page, reads, roster, clock } = await stored();
    const flood = () =>
      Promise.all(
        Array.from({ length: 200 }, () => [
          page.documents(),
          page.uptime(roster.tasks()[0], '7d'),
          page.latency(roster.tasks()[0], '24h'),
        ]).flat(),
      );
    await flood();
    clock.advance(50 * SECOND);
    await flood();
    expect(reads).toHaveBeenCalledTimes(2);
    reads.mockRejectedValue(new Error('the disk is gone'));
    clock.advance(20 * SECOND);
    await flood();
    clock.advance(20 * SECOND);
    await flood();
    expect(reads).toHaveBeenCalledTimes(3);
  });

  it('answers while the store is stuck, and drops a task that a commit took off meanwhile', async () => {
    const { page, reads, clock, apply } = await stored();
    reads.mockReturnValue(new Promise(() => {}));
    const asked = viewOf(page);
    apply(showing('b'));
    await clock.flow(5 * SECOND);
    expect((await asked).groups[0].services).toMatchObject([{ name: 'b', uptime: { '90d': null } }]);
    expect(page.task('a')).toBeUndefined();
  });
});
