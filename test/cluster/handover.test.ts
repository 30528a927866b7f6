import { expect, it } from 'vitest';
import { simulate, task } from '../support/simulation.ts';

/** The engine gives the first shard the task. A test then hands it to a second, as a manager would. */
async function twoShards(spec) {
  const world = simulate([spec]);
  await world.flow(25_000);
  const { shard, addShard } = world.parts;
  const { record, execution } = world.task(spec.id);
  const assignment = {
    id: spec.id,
    json: record.json,
    execution,
    isPaused: false,
    failures: 0,
    pace: 'quick',
    runNow: false,
  };
  const give = (more) => addShard().update({ commit: null, start: [{ ...assignment, ...more }], stop: [] });
  return { world, shard, give };
}

it.each([0, 3000, 9000, 12_000])('fires each slot once when a task is %i ms between two owners', async (gap) => {
  const { world, shard, give } = await twoShards(task('a'));
  await world.flow(world.runs.at(-1).scheduledAt + 12_000 - world.clock.now());
  const [{ nextSlot }] = shard.handOver(['a']);
  await world.flow(gap);
  give({ nextSlot });
  await world.flow(nextSlot + 11_000 - world.clock.now());
  const slots = world.runs.filter(({ scheduledAt }) => scheduledAt >= nextSlot - 10_000);
  expect(slots.map(({ scheduledAt, outcome }) => [scheduledAt - nextSlot, outcome])).toEqual([
    [-10_000, 'ok'],
    [0, 'ok'],
    [10_000, 'ok'],
  ]);
});

it('keeps a task that is in the middle of a run', async () => {
  const { world, shard } = await twoShards(task('a'));
  world.answers.a = { status: 200, ms: 800 };
  await world.flow(world.runs.at(-1).scheduledAt + 10_100 - world.clock.now());
  expect([shard.handOver(['a']), shard.busy(10)]).toEqual([[], ['a']]);
  await world.flow(1000);
  expect([shard.handOver(['a']).length, shard.holdings()]).toEqual([1, []]);
});

it('drops programs when the lease ends, also if the process was frozen past it, and keeps other tasks', async () => {
  const program = task('p', { fallback: { exec: { command: 'true' } } });
  for (const isFrozen of [false, true]) {
    const world = simulate([task('a'), program]);
    const { shard } = world.parts;
    await world.flow(100);
    world.answers.p = isFrozen ? 200 : 'hang';
    shard.trigger(['p']);
    await world.flow(10);
    expect(shard.extendLease(world.clock.now() + 500)).toBe(false);
    const hits = world.hits('p').length;
    if (isFrozen) world.clock.stall(20_000);
    await world.flow(11_000);
    expect([world.hits('p').length, shard.holdings().map(([id]) => id)]).toEqual([hits, ['a']]);
    if (!isFrozen)
      expect(world.runsOf('p').at(-1)).toMatchObject({
        outcome: 'cancelled',
        reason: expect.stringContaining('lost its lease'),
      });
    expect(shard.extendLease(world.clock.now() + 500)).toBe(true);
  }
});
