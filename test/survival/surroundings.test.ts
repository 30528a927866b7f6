import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Poller } from '../../src/engine/revisions/poller.ts';
import { RemoteSource } from '../../src/source/remote.ts';
import { MINUTE, SECOND } from '../../src/time/duration.ts';
import { FakeClock, quietLog } from '../support/clock.ts';
import { programOrSkip, remoteRepository, scratch } from '../support/files.ts';
import { listen } from '../support/servers.ts';
import { simulate } from '../support/simulation.ts';
import { dnsServer, limit, watching } from './support.ts';

it('outlives a lack of file descriptors, blames no target, and then pages and follows commits', async (context) => {
  programOrSkip('prlimit', context);
  const dns = await dnsServer();
  const { web, inbox, repo, watchbill, ping } = await watching({ host: 'site.test', env: dns.env });
  limit(watchbill, 'nofile=3');
  repo.commit({ 'tasks/c.yaml': web.task('c') });
  await expect.poll(watchbill.logText).toContain('git cannot be started, since the runtime is out of file descriptors');
  await expect.poll(watchbill.logText).toContain('a is stale');
  await expect.poll(watchbill.logText).toContain('could not deliver');

  limit(watchbill, 'nofile=256');
  await expect.poll(inbox.notices).toContainEqual(expect.stringContaining('ran out of file descriptors'));
  expect((await watchbill.runs('a')).filter(({ outcome }) => outcome === 'fail' || outcome === 'error')).toEqual([]);
  expect((await watchbill.request(ping)).status).toBe(200);
  web.statuses['/a'] = 500;
  await expect.poll(inbox.summary).toEqual(['a firing']);
  await watchbill.applied(repo.commit({ 'tasks/d.yaml': web.task('d') }));
});

it('blames no job for a ping that it had no descriptor to accept', async () => {
  let isStarved = true;
  const sim = simulate([{ id: 'beat', every: '1m', heartbeat: { grace: '30s' } }], {
    isOutOfDescriptors: () => isStarved,
  });
  await sim.flow(5 * MINUTE);
  isStarved = false;
  await sim.flow(20 * SECOND);
  expect(sim.messages).toMatchObject([{ kind: 'notice', text: expect.stringContaining('file descriptors') }]);
  await sim.flow(20 * SECOND);
  expect(sim.messages.at(-1)).toMatchObject({ alerts: [{ task: 'beat', status: 'firing' }] });
});

it('blames its own network for a dead DNS server, and goes on when that is back', async () => {
  const dns = await dnsServer();
  const { web, inbox, watchbill } = await watching({
    host: 'site.test',
    env: dns.env,
    settings: { canaries: ['a', 'b'] },
  });
  dns.isUp = false;
  await expect.poll(inbox.notices).toEqual([expect.stringMatching(/Every canary is failing.*finding the address/)]);
  await expect.poll(watchbill.logText).toContain('b is stale');
  dns.isUp = true;
  const since = Date.now();
  await expect.poll(async () => (await watchbill.get('/tasks/b')).health).toBe('up');
  expect(web.hits('/b').at(-1).at).toBeGreaterThanOrEqual(since);
  expect(inbox.summary()).toEqual([]);
});

it('tells of a git remote that stays silent, leaves no connection open, and follows it when it answers', async () => {
  const silent = await listen(createServer((socket) => socket.resume()));
  const remote = remoteRepository({ 'tasks/a.yaml': 'id: a' });
  const at = (url, answerWithinMs?) =>
    new RemoteSource({ url, branch: 'main', prefix: '', mirror: join(scratch(), 'mirror.git'), answerWithinMs });
  let source = at(`git://127.0.0.1:${silent.port}/config.git`, 200);
  const [clock, standing, followed] = [new FakeClock(), new Map(), [] as any[]];
  const poller = new Poller({
    clock,
    log: quietLog,
    pollMs: 15 * SECOND,
    source: { head: () => source.head(), unapplied: () => source.unapplied() },
    reconciler: { follow: (head) => Promise.resolve(void followed.push(head)) },
    notices: {
      raise: (topic, text) => standing.set(topic, text).has(topic),
      clear: (topic) => void standing.delete(topic),
    },
  });
  await poller.sync();
  expect(standing.size).toBe(0);
  clock.stall(5 * MINUTE);
  await poller.sync();
  expect(standing.get('source')).toMatch(/for 5m, so new commits are not applied: the remote did not answer/);
  await expect.poll(() => silent.open.size).toBe(0);
  source = at(remote.url);
  await poller.sync();
  expect([standing.size, followed]).toMatchObject([0, [{ commit: remote.first }]]);
});
