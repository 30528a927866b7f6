import { expect, it, onTestFinished } from 'vitest';
import type { HistoryApi } from '../../src/engine/revisions/history-thread.ts';
import { PastRevisions } from '../../src/engine/revisions/past.ts';
import { OnDemandThread } from '../../src/threads/on-demand.ts';
import { namedThreads } from '../../src/threads/thread.ts';
import { FakeClock } from '../support/clock.ts';

const NOTHING = { settings: {}, tasks: [] };

it('starts at the first call, stays while in use, ends when idle and starts again', async () => {
  const clock = new FakeClock();
  const thread = new OnDemandThread<HistoryApi>('engine/revisions/history-thread', { name: 'x', idleMs: 1000, clock });
  onTestFinished(() => thread.stop());
  expect(namedThreads.has('x')).toBe(false);
  await thread.call.storedSummary(NOTHING, NOTHING);
  await thread.use(async (call) => {
    clock.advance(5000);
    expect(await call.storedSummary(NOTHING, NOTHING)).toMatchObject({ base: null });
  });
  clock.advance(1000);
  await expect.poll(() => namedThreads.has('x')).toBe(false);
  expect(await thread.call.storedSummary(NOTHING, NOTHING)).toMatchObject({ base: null });
  await thread.stop();
  await expect(thread.call.storedSummary(NOTHING, NOTHING)).rejects.toThrow('stopping');
});

it('refuses a question about the past at once when many are waiting', async () => {
  const past = new PastRevisions({} as any);
  onTestFinished(() => past.stop());
  const ask = () => past.read(() => Promise.resolve());
  const waiting = Array.from({ length: 17 }, ask);
  expect(ask).toThrow('try again shortly');
  await Promise.all(waiting);
  await expect(ask()).resolves.toBeUndefined();
});
