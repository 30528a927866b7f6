import { expect, it } from 'vitest';
import { Jobs } from '../../src/runtime/jobs.ts';
import { MINUTE } from '../../src/time/duration.ts';
import { FakeClock, quietLog } from '../support/clock.ts';

it('records failures and a round that is stuck, and never runs a job beside itself', async () => {
  const clock = new FakeClock();
  const jobs = new Jobs(clock, quietLog);
  let [rounds, work]: any = [0, () => Promise.reject(new Error('no room'))];
  jobs.add('tidy', { first: MINUTE, every: 5 * MINUTE }, () => (rounds++, work()));
  await clock.flow(7 * MINUTE);
  expect(jobs.all()).toMatchObject([{ failures: 2, error: 'no room', lastSuccessAt: null, stuckFor: 0 }]);

  work = async () => {};
  await jobs.run('tidy');
  expect(jobs.all()).toMatchObject([{ failures: 0, error: null, lastSuccessAt: clock.now() }]);

  work = () => new Promise(() => {});
  await clock.flow(20 * MINUTE);
  void jobs.run('tidy');
  expect([rounds, jobs.all()]).toMatchObject([4, [{ isRunning: true, stuckFor: 15 * MINUTE }]]);
});

it('rests as long as it worked, and ends a round when the runtime stops', async () => {
  const clock = new FakeClock();
  const jobs = new Jobs(clock, quietLog);
  const began: number[] = [];
  jobs.add('long', { first: 0, every: MINUTE }, async (rest) => {
    for (let slice = 0; slice < 100; slice++) {
      began.push(clock.monotonic());
      clock.stall(10);
      await rest();
    }
  });
  await clock.until(() => began.length === 3);
  jobs.stop();
  await clock.flow(5 * MINUTE);
  expect([began.map((at) => at - began[0]), jobs.all()]).toMatchObject([
    [0, 20, 40],
    [{ isRunning: false, failures: 0 }],
  ]);
});
