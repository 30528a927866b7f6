import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { DriftWatch } from '../../src/engine/watch/outside.ts';
import { NameResolver } from '../../src/net/name-resolver.ts';
import { systemClock } from '../../src/time/clock.ts';
import { runtime } from '../support/cli.ts';
import { repository, scratch, writeFiles } from '../support/files.ts';
import { receiver, reply, target, webServer } from '../support/servers.ts';

async function setUp(options = {}, more = {}) {
  const [web, hook] = [await target(), await receiver()];
  const repo = repository({ 'tasks/a.yaml': web.task('a', more), 'watchbill.yaml': hook.settings });
  const watchbill = await runtime(repo.directory, options);
  await expect.poll(() => web.hits('/a').length).toBeGreaterThan(0);
  return { web, hook, watchbill };
}

/** Has the probe thread run a statement once, when it is told to. */
function saboteur() {
  const directory = scratch({
    'preload.cjs': `const fs = require('fs'), file = __dirname + '/order';
      if (require('worker_threads').workerData?.mostRuns)
        setInterval(() => { if (!fs.existsSync(file)) return; const order = fs.readFileSync(file, 'utf8'); if (order) { fs.rmSync(file); eval(order); } }, 20);`,
  });
  return {
    env: { NODE_OPTIONS: `--require ${join(directory, 'preload.cjs')}` },
    order: (order) => writeFiles(directory, { order }),
  };
}

it('replaces a probe thread that crashes, and says so', async () => {
  const { env, order } = saboteur();
  const { web, hook, watchbill } = await setUp({ env });
  order('process.exit(1)');
  await expect
    .poll(hook.alerts)
    .toMatchObject([
      { monitor: 'mismatch', reason: expect.stringContaining('starting 1 task again: its probe thread crashed') },
    ]);
  const hits = web.hits('/a').length;
  await expect.poll(() => web.hits('/a').length).toBeGreaterThan(hits + 1);
  expect((await watchbill.get('/events?task=a&kind=state')).items).toMatchObject([
    { kind: 'state.restarted' },
    { kind: 'state.unassigned' },
  ]);
});

it('tells of an error in a probe thread that nothing catches', async () => {
  const { env, order } = saboteur();
  const { hook } = await setUp({ env });
  order('throw new RangeError("marker")');
  await expect
    .poll(hook.alerts)
    .toMatchObject([{ monitor: 'exception', reason: expect.stringContaining('RangeError') }]);
  expect(JSON.stringify(hook.messages)).not.toContain('marker');
});

it('with a scheduler that hangs marks tasks stale, fails /healthz, stops the dead-man ping, and then recovers', async () => {
  const [{ env, order }, outside] = [saboteur(), await webServer()];
  const { hook, watchbill } = await setUp({
    env: { ...env, WATCHBILL_DEAD_MAN_URL: `${outside.url}/ping` },
    args: ['--dead-man-every', '200ms'],
  });
  await expect.poll(() => outside.hits('/ping').length).toBeGreaterThan(1);
  order('for (;;);');
  await expect.poll(async () => (await watchbill.request('/healthz')).status).toBe(503);
  const silentFrom = Date.now() + 500;
  await expect.poll(() => watchbill.get('/tasks/a')).toMatchObject({ health: 'stale' });
  await expect.poll(() => Date.now()).toBeGreaterThan(silentFrom + 1000);
  expect(outside.requests.filter(({ at }) => at > silentFrom)).toEqual([]);

  await expect.poll(async () => (await watchbill.get('/tasks/a')).health, { timeout: 25_000 }).toBe('up');
  await expect.poll(() => outside.requests.at(-1).at).toBeGreaterThan(silentFrom);
  expect([(await watchbill.request('/healthz')).status, hook.notices()]).toEqual([200, []]);
  expect(hook.alerts()).toMatchObject([
    { monitor: 'mismatch', reason: expect.stringContaining('hung for 15 seconds') },
  ]);
}, 60_000);

it('keeps the dead-man URL out of the log when the ping fails', async () => {
  const outside = await webServer(reply(404));
  const { watchbill } = await setUp({ env: { WATCHBILL_DEAD_MAN_URL: `${outside.url}/marker` } });
  await expect.poll(watchbill.logText).toContain('cannot send the dead-man ping');
  expect(JSON.stringify(watchbill.logs)).not.toContain('marker');
});

it('fires no cron slot twice across kill -9, and records the one that was cut off', async () => {
  const [web, hook] = [await webServer(() => {}), await receiver()];
  const task = { id: 'a', cron: '*/2 * * * * *', timeout: '1m', http: { url: web.url } };
  const first = await runtime(repository({ 'tasks/a.yaml': task, 'watchbill.yaml': hook.settings }).directory);
  await expect.poll(() => web.requests.length).toBe(1);
  const watchbill = await first.restart('SIGKILL', () => void (web.handler = reply(200)));
  await expect
    .poll(async () => (await watchbill.runs('a')).filter(({ outcome }) => outcome === 'ok').length)
    .toBeGreaterThan(1);
  const runs = await watchbill.runs('a');
  expect(runs.at(-1)).toMatchObject({ outcome: 'cancelled', reason: 'the runtime ended before this run was reported' });
  expect(new Set(runs.map(({ scheduledAt }) => scheduledAt)).size).toBe(runs.length);
});

/** `behind` is how far its time is behind this machine's. */
async function timeServer() {
  const socket = createSocket('udp4');
  const server = { behind: 0, stratum: 2, port: 0 };
  socket.on('message', (request, { port, address }) => {
    const answer = Buffer.alloc(48);
    answer.set([0x24, server.stratum]);
    const time = (BigInt(Date.now() - server.behind + 2_208_988_800_000) << 32n) / 1000n;
    for (const at of [32, 40]) answer.writeBigUInt64BE(BigInt.asUintN(64, time), at);
    // An answer to some other request comes first.
    socket.send(Buffer.alloc(48, 0x24), port, address);
    request.copy(answer, 24, 40);
    socket.send(answer, port, address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void socket.close());
  return Object.assign(server, { port: socket.address().port });
}

it('announces drift against a time server', async () => {
  const server = Object.assign(await timeServer(), { behind: 90_500 });
  const { hook, watchbill } = await setUp({ args: ['--ntp', `127.0.0.1:${server.port}`] });
  await expect.poll(hook.notices).toEqual([expect.stringContaining('clock is 1m30s ahead of 127.0.0.1')]);
  expect((await watchbill.cli('status')).stdout).toContain("off the time server's");
});

it('reads a time past 2036, and announces a time server that is of no use', async () => {
  const server = await timeServer();
  const raised: string[] = [];
  const watch = new DriftWatch(
    { host: '127.0.0.1', port: server.port },
    { clock: systemClock, resolver: new NameResolver() },
    { raise: (topic) => raised.push(topic) > 0, clear() {} },
  );
  await watch.check();
  server.behind = -20 * 365 * 86_400_000;
  await watch.check();
  expect(watch.offset).toBeCloseTo(server.behind, -4);
  server.stratum = 0;
  for (let i = 0; i < 3; i++) await expect(watch.check()).rejects.toThrow('not synchronised');
  expect(raised).toEqual(['drift', 'ntp']);
});
