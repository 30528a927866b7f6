import { expect, it } from 'vitest';
import { DAY, HOUR } from '../../src/time/duration.ts';
import { WaryClock } from '../../src/time/wary-clock.ts';
import { FakeClock } from '../support/clock.ts';

/** Each reading is by a process that has just started, and has run for some hours. It gives days from the start. */
function restarting() {
  const clock = new FakeClock();
  const start = clock.now();
  let stored;
  const after = (hours) => {
    const wary = new WaryClock(clock, stored, (trust) => (stored = trust));
    clock.stall(hours * HOUR);
    return (wary.now() - start) / DAY;
  };
  after(0);
  return { clock, after };
}

it('believes a leap forward only after three days of running', () => {
  const { clock, after } = restarting();
  clock.wall += 3650 * DAY;
  expect([after(0), after(24), after(24), after(24)]).toEqual([0, 1, 2, 3653]);
});

it('is not held back afterwards by a clock that was behind or ahead for a while', () => {
  for (const days of [-2000, 2000]) {
    const { clock, after } = restarting();
    clock.wall += days * DAY;
    expect(after(24)).toBe(Math.min(1, days + 1));
    clock.wall -= days * DAY;
    expect(after(24)).toBe(2);
  }
});

it('follows small steps at once', () => {
  const { clock, after } = restarting();
  clock.wall += 12 * HOUR;
  expect(after(0)).toBe(0.5);
});
