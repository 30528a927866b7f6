import { cluster } from './support.ts';

/** `w1` in eu is the manager, and `w2` is in us. `edge` runs only in us, and `shop` in both. */
export async function twoNodes(context) {
  const often = { every: '2s', timeout: '1900ms' };
  const tasksOf = (web) => [
    web.task('a', often),
    web.task('b', often),
    web.task('edge', { every: '1h', locations: ['us'] }),
    web.task('shop', { ...often, locations: ['eu', 'us'] }),
  ];
  const world = await cluster(context, tasksOf, { lease: '5s' });
  const w1 = await world.start('w1', ['--location', 'eu']);
  await world.stable('w1');
  const w2 = await world.start('w2', ['--location', 'us']);
  await world.stable('w1', 'w2');
  return { world, w1, w2 };
}
