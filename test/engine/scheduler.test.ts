import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Scheduler } from '../../src/engine/shard/scheduler.ts';
import { parseCron } from '../../src/time/cron.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { FakeClock } from '../support/clock.ts';

function setUp(clock = new FakeClock()) {
  const [fired, missed]: any[][] = [[], []];
  const scheduler = new Scheduler(clock, {
    onSlot: (id, slot) => fired.push({ id, ...slot, firedAt: clock.now() }),
    onMissed: (_, slots) => missed.push(slots),
    onTick() {},
  });
  return {
    clock,
    scheduler,
    fired,
    missed,
    timesOf: (id) => fired.filter((slot) => slot.id === id).map(({ at }) => at),
  };
}

const gaps = (times) => times.slice(1).map((time, i) => time - times[i]);
const everyMinute = { cron: parseCron('* * * * *'), catchUp: HOUR };

describe('intervals', () => {
  it('runs a new task at once, then on a slot that depends on its id alone', () => {
    const phases = ['2027-01-04T12:00:00Z', '2027-06-01T03:04:05.678Z'].map((start) => {
      const { clock, scheduler, timesOf } = setUp(new FakeClock(start));
      scheduler.set('a', { every: MINUTE }, { runNow: true });
      clock.advance(5 * MINUTE);
      const [first, ...slots] = timesOf('a');
      expect(first - Date.parse(start)).toBeLessThan(10);
      expect(new Set(gaps(slots))).toEqual(new Set([MINUTE]));
      return slots[0] % MINUTE;
    });
    expect(phases[0]).toBe(phases[1]);
  });

  it('spreads many first runs out, and slots evenly, on one timer', () => {
    const { clock, scheduler, fired } = setUp();
    const start = clock.now();
    for (let i = 0; i < 5000; i++) scheduler.set(`task-${i}`, { every: 20 * SECOND }, { runNow: true });
    expect(clock.timers.size).toBe(1);
    clock.advance(5100);
    expect(new Set(fired.map(({ id }) => id)).size).toBe(5000);
    expect(fired.filter(({ at }) => at < start + SECOND).length).toBeLessThan(1400);
    clock.advance(MINUTE);
    for (let second = 40; second < 60; second++) {
      const count = fired.filter(({ at }) => Math.floor((at - start) / SECOND) === second).length;
      expect(Math.abs(count - 250)).toBeLessThan(60);
    }
  });

  it.each([
    { when: 'at once', past: 100, slot: 10, lateBy: 101 },
    { when: 'at the next slot if that is near', past: 900, slot: 11, lateBy: 0 },
  ])('counts the slots of a stall, and fires one: $when', ({ past, slot, lateBy }) => {
    const { clock, scheduler, fired, missed } = setUp();
    scheduler.set('a', { every: SECOND }, { runNow: false });
    clock.advance(scheduler.nextRunAt('a') - clock.now());
    clock.stall(10 * SECOND + past);
    clock.advance(SECOND / 2);
    expect(fired.map(({ at }) => at - fired[0].at)).toEqual([0, slot * SECOND]);
    expect(fired[1].firedAt - fired[1].at).toBe(lateBy);
    expect(missed).toMatchObject([{ last: fired[0].at + (slot - 1) * SECOND, count: slot - 1 }]);
  });

  it.each(['stall', 'suspend'])('spreads the runs out after a %s', (kind) => {
    const { clock, scheduler, fired } = setUp();
    for (let i = 0; i < 3000; i++) scheduler.set(`task-${i}`, { every: MINUTE }, { runNow: false });
    if (kind === 'stall') clock.stall(HOUR);
    else [clock.wall, clock.slept] = [clock.wall + HOUR, HOUR];
    clock.advance(5 * SECOND);
    const late = fired.length;
    // The rest were within ten seconds of their next slots, and waited for those.
    clock.advance(10 * SECOND);
    expect(new Set(fired.map(({ id }) => id)).size).toBe(3000);
    expect(fired.slice(late).filter(({ at, firedAt }) => at !== firedAt)).toEqual([]);
    expect(fired.filter(({ firedAt }) => firedAt < fired[0].firedAt + 100).length).toBeLessThan(130);
  });

  it.each([2500, 4000, 12_000])('keeps running every task while each timer is %d ms late', (lag) => {
    const clock = new FakeClock();
    const after = clock.after.bind(clock);
    clock.after = (ms, callback) => after(ms + lag, callback);
    const { scheduler, timesOf } = setUp(clock);
    const ids = Array.from({ length: 20 }, (_, i) => `task-${i}`);
    for (const id of ids) scheduler.set(id, { every: MINUTE }, { runNow: false });
    scheduler.set('cron', everyMinute, { runNow: false });
    clock.advance(10 * MINUTE);
    expect([...ids, 'cron'].filter((id) => timesOf(id).length < 8)).toEqual([]);
  });

  it.each([HOUR, -HOUR])('keeps real gaps when the wall clock jumps by %d ms', (jump) => {
    const { clock, scheduler, fired } = setUp();
    scheduler.set('a', { every: 10 * SECOND }, { runNow: false });
    clock.advance(30 * SECOND);
    clock.wall += jump;
    clock.advance(30 * SECOND);
    expect(fired).toHaveLength(6);
    // A step back puts slots a millisecond off the grid, so that no run id comes twice.
    expect(fired.map(({ at, firedAt }) => at - firedAt)).toEqual(jump > 0 ? [0, 0, 0, 0, 0, 0] : [0, 0, 0, 1, 1, 1]);
  });

  it('waits out an interval that is longer than a timer can be', () => {
    const { clock, scheduler, timesOf } = setUp();
    scheduler.set('a', { every: 40 * DAY }, { runNow: false });
    for (let hour = 0; hour < 80 * 24; hour++) {
      clock.stall(HOUR - 1);
      clock.advance(1);
    }
    expect(gaps(timesOf('a'))).toEqual([40 * DAY]);
  });

  it("never moves, doubles or drops a task's slot while others come and go", () => {
    const step = fc.tuple(fc.nat(5), fc.option(fc.integer({ min: 1000, max: 5000 })), fc.nat(3000));
    fc.assert(
      fc.property(fc.array(step, { maxLength: 300, size: 'max' }), (steps) => {
        const { clock, scheduler, timesOf } = setUp();
        const start = clock.now();
        scheduler.set('steady', { every: 2000 }, { runNow: false });
        for (const [other, every, wait] of steps) {
          if (every === null) scheduler.delete(`other-${other}`);
          else scheduler.set(`other-${other}`, { every }, { runNow: true });
          clock.advance(wait);
        }
        expect(gaps(timesOf('steady')).filter((gap) => gap !== 2000)).toEqual([]);
        expect(timesOf('steady').length).toBeGreaterThanOrEqual(Math.floor((clock.now() - start) / 2000));
      }),
    );
  });
});

describe('cron', () => {
  it('runs only on its schedule, with the gap to the next slot as its period', () => {
    const { clock, scheduler, fired } = setUp(new FakeClock('2027-01-08T08:00:00Z'));
    scheduler.set('a', { cron: parseCron('0 9 * * MON-FRI'), catchUp: HOUR }, { runNow: true });
    clock.advance(2 * HOUR);
    expect(fired).toMatchObject([
      { at: Date.parse('2027-01-08T09:00:00Z'), firedAt: Date.parse('2027-01-08T09:00:00Z'), period: 3 * DAY },
    ]);
  });

  it('keeps a slot that falls due during a reload', () => {
    const { clock, scheduler, fired } = setUp();
    scheduler.set('a', everyMinute, { runNow: false });
    clock.advance(MINUTE - 5);
    clock.stall(10);
    scheduler.set('a', everyMinute, { runNow: true });
    clock.advance(0);
    expect(fired).toHaveLength(1);
  });

  it('fires no slot twice when the clock steps back, and no burst when it steps forward', () => {
    const { clock, scheduler, timesOf } = setUp();
    scheduler.set('a', everyMinute, { runNow: false });
    clock.advance(2 * MINUTE);
    clock.wall -= 90 * SECOND;
    clock.advance(150 * SECOND);
    clock.wall += HOUR;
    clock.advance(2 * SECOND);
    expect(gaps(timesOf('a'))).toEqual([MINUTE, MINUTE, HOUR]);
  });

  it('goes on after the clock is corrected by a year', () => {
    const { clock, scheduler, fired } = setUp();
    scheduler.set('a', everyMinute, { runNow: false });
    clock.wall -= 365 * DAY;
    clock.advance(2 * MINUTE);
    expect(fired).toHaveLength(2);
  });
});
