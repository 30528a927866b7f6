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

it.each([
  ['in the middle of a run', 'hang', 0, 'cancelled'],
  ['while the process is frozen', 200, 20_000, 'ok'],
])('drops programs, and no other task, when the lease ends %s', async (_, answer, frozenMs, lastOutcome) => {
  const world = simulate([task('a'), task('p', { fallback: { exec: { command: 'true' } } })]);
  const { shard } = world.parts;
  await world.flow(100);
  world.answers.p = answer;
  shard.trigger(['p']);
  await world.flow(10);
  expect(shard.extendLease(world.clock.now() + 500)).toBe(false);
  const hits = world.hits('p').length;
  world.clock.stall(frozenMs);
  await world.flow(11_000);
  expect([world.hits('p').length, world.outcomes('p').at(-1)]).toEqual([hits, lastOutcome]);
  expect([shard.holdings().map(([id]) => id), shard.extendLease(world.clock.now() + 500)]).toEqual([['a'], true]);
});
