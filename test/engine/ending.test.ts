import { expect, it } from 'vitest';
import { targetOf } from '../../src/engine/task.ts';
import { MINUTE, SECOND } from '../../src/time/duration.ts';
import { simulate, task } from '../support/simulation.ts';

it('gives a running attempt its timeout and no retry after a removal, and frees everything', async () => {
  const sim = simulate(task('a', { every: '1m', timeout: '5s', retry: { times: 2 } }));
  sim.answers.a = 'hang';
  await sim.flow(SECOND);
  sim.apply([]);
  await sim.flow(3 * SECOND);
  expect(sim.runs).toEqual([]);
  await sim.flow(10 * MINUTE);
  expect([sim.runs, sim.attempts.length, sim.messages]).toMatchObject([[{ outcome: 'cancelled', ms: 5000 }], 1, []]);
  // The scheduler's and the watchdog's.
  expect([sim.clock.timers.size, sim.parts.shard.holdings(), sim.parts.shard.load().inFlight]).toEqual([2, [], 0]);
});

it('retires a task on its day, tells its owner once, and brings it back with a later date', async () => {
  const expiring = task('a', { expires: '2027-01-05' });
  const sim = simulate(expiring, { start: '2027-01-04T23:59:00Z' });
  sim.answers.a = 500;
  await sim.flow(2 * MINUTE);
  await sim.restart();
  sim.apply([{ ...expiring, description: 'Edited' }, task('b')]);
  await sim.flow(MINUTE);
  expect(sim.hits('a').at(-1).at).toBeLessThanOrEqual(Date.parse('2027-01-05T00:00:00Z'));
  expect([sim.said(), sim.notices()]).toEqual([
    ['a critical', 'a expired'],
    [expect.stringContaining('a expired on 2027-01-05')],
  ]);
  expect(targetOf(sim.task('a'))).toBe('deleted');

  sim.apply({ ...expiring, expires: '2028-01-01' });
  await sim.flow(SECOND);
  expect([targetOf(sim.task('a')), sim.said().at(-1)]).toEqual(['running', 'a critical']);
});
