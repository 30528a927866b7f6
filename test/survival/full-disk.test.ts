import { expect, it } from 'vitest';
import { StoreWatch } from '../../src/engine/watch/store-watch.ts';
import { Journal } from '../../src/store/journal.ts';
import { MINUTE, SECOND } from '../../src/time/duration.ts';
import { cli, runtime } from '../support/cli.ts';
import { FakeClock, quietLog } from '../support/clock.ts';
import { programOrSkip, scratch } from '../support/files.ts';
import { limit, preloading, SILENCE, watching } from './support.ts';

it('pages on a full disk, says what is not stored, and stores it once there is room', async (context) => {
  programOrSkip('prlimit', context);
  const { web, inbox, watchbill, ping } = await watching();
  expect((await watchbill.request(ping)).status).toBe(200);
  limit(watchbill, 'fsize=0');
  expect((await watchbill.request(ping)).status).toBe(202);
  expect(await watchbill.cli('silence', 'b', '--for', '1h', '--reason', 'planned')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('in force but not stored yet'),
  });
  Object.assign(web.statuses, { '/a': 500, '/b': 500 });
  await expect.poll(inbox.notices).toEqual([expect.stringContaining('cannot write to its database')]);
  await expect.poll(inbox.summary).toEqual(['a firing']);

  limit(watchbill, 'fsize=unlimited');
  await expect.poll(async () => (await watchbill.get('/status')).store.error).toBeNull();
  const restarted = await watchbill.restart('SIGKILL');
  expect((await restarted.get('/silences')).items).toMatchObject([{ ids: ['b'] }]);
  expect(await restarted.runs('beat')).toHaveLength(2);
});

it('starts on a full disk, and lets other commands in once there is room', async (context) => {
  programOrSkip('prlimit', context);
  const { web, inbox, repo, watchbill } = await watching();
  await watchbill.stop();
  web.statuses['/a'] = 500;
  const env = preloading(`if (require('node:worker_threads').isMainThread)
    require('node:child_process').execSync('prlimit --fsize=0: --pid ' + process.pid);`);
  const cramped = await runtime(repo.directory, { data: watchbill.data, env });
  await expect.poll(inbox.summary).toContain('a firing');

  limit(cramped, 'fsize=unlimited');
  await expect.poll(async () => (await cramped.post('/silences', SILENCE)).status).toBe(200);
  expect((await cli(['backup', `${scratch()}/copy.db`, '--data', watchbill.data])).code).toBe(0);
});

function watched(write) {
  const [clock, told] = [new FakeClock(), new Map()];
  const texts: string[] = [];
  const journal = new Journal({ write }, clock, quietLog);
  const watch = new StoreWatch(clock, journal, {
    raise: (topic, text) => !told.has(topic) && told.set(topic, texts.push(text)).has(topic),
    clear: (topic) => void told.delete(topic),
  });
  const flow = async (ms) => {
    for (let passed = 0; passed < ms; passed += SECOND) {
      journal.putFacts({ aliveAt: clock.now() });
      await clock.flow(SECOND);
      watch.tick();
    }
  };
  return { texts, flow };
}

it('tells once of a disk that is full now and then, and not of a moment', async () => {
  let isFull = false;
  const { texts, flow } = watched(() => (isFull ? Promise.reject(new Error('full')) : Promise.resolve()));
  const counts: number[] = [];
  for (const [full, free] of [
    [2 * SECOND, SECOND],
    [10 * SECOND, MINUTE],
    [10 * SECOND, 11 * MINUTE],
    [10 * SECOND, SECOND],
  ]) {
    isFull = true;
    await flow(full);
    isFull = false;
    await flow(free);
    counts.push(texts.length);
  }
  expect(counts).toEqual([0, 1, 1, 2]);
});

it('tells of a write that never ends', async () => {
  const { texts, flow } = watched(() => new Promise(() => {}));
  await flow(70 * SECOND);
  expect(texts).toEqual([expect.stringContaining('a write has not ended in 1m')]);
});
