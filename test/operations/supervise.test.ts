import { appendFileSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { cli, runtime } from '../support/cli.ts';
import { repository, scratch } from '../support/files.ts';
import { loadedCode } from '../support/loaded.ts';
import { livePids, pidsFile, pidsIn } from '../support/processes.ts';
import { listen } from '../support/servers.ts';

const TASK = { id: 'job', every: '1h', heartbeat: {} };

async function supervised(source, { args = [], ...options }: any = {}) {
  const watchbill = await runtime(source, { args: ['--supervise', ...args], ...options });
  const pids = () => watchbill.logs.filter(({ event }) => event === 'supervisor.start').map(({ pid }) => pid);
  const urls = () => watchbill.logs.flatMap(({ url }) => url ?? []);
  return { ...watchbill, pids, urls };
}

it('starts a runtime again after kill -9, with nothing left of its programs, and passes on SIGINT', async () => {
  const programs = pidsFile();
  const exec = { command: `echo $$ >> ${programs}; exec sleep 60` };
  const repo = repository({ 'tasks/a.yaml': { id: 'slow', every: '1h', timeout: '50s', exec } });
  const env = { XDG_STATE_HOME: scratch(), WATCHBILL_TOKEN: '' };
  const watchbill = await supervised(repo.directory, { args: ['--allow-exec'], data: null, env });
  await expect.poll(() => livePids(programs)).toHaveLength(1);

  process.kill(watchbill.pids()[0], 'SIGKILL');
  await expect.poll(() => pidsIn(programs)).toHaveLength(2);
  expect(livePids(programs)).toEqual(pidsIn(programs).slice(1));
  expect(watchbill.logs).toContainEqual({
    level: 'error',
    time: expect.any(String),
    event: 'supervisor.restart',
    status: 137,
    restarts: 1,
    msg: 'the runtime was ended by SIGKILL, and is started again in 1s',
  });
  expect((await cli(['status', '--format', 'json'], { env })).json()).toMatchObject({ tasks: { total: 1 } });

  process.kill(Number(pidsIn(programs)[1]));
  expect(await watchbill.stop('SIGINT')).toBe(0);
  expect(watchbill.logText().match(/^stop.*/gm)).toEqual(['stopping on SIGINT', 'stopped']);
});

it('kills a stopped runtime and its git, and leaves no hung one behind when it is itself killed', async () => {
  const silent = await listen(createServer((socket) => socket.resume()));
  const watchbill = await supervised(`git://127.0.0.1:${silent.port}/config`, { args: ['--hung-after', '3s'] });
  await expect.poll(() => silent.open.size).toBe(1);
  const [gitsSocket] = silent.open;
  const runtimes = pidsFile();
  const freeze = async (url, pid) => {
    // By its second answer, it has told the supervisor of its git.
    for (const _ of [1, 2]) await fetch(`${url}/readyz`);
    appendFileSync(runtimes, `${pid}\n`);
    process.kill(pid, 'SIGSTOP');
  };
  onTestFinished(() => livePids(runtimes).forEach((pid) => process.kill(Number(pid), 'SIGKILL')));

  await freeze(watchbill.url, watchbill.pids()[0]);
  await expect.poll(() => watchbill.urls()).toHaveLength(2);
  expect(watchbill.logText()).toContain('the runtime has not answered for 3s, and is killed');
  expect(gitsSocket.destroyed).toBe(true);

  await freeze(watchbill.urls()[1], watchbill.pids()[1]);
  watchbill.child.kill('SIGKILL');
  // The guard first allows it the whole time of a stop.
  await expect.poll(() => livePids(runtimes), { timeout: 30_000, interval: 200 }).toEqual([]);
});

it('has the runtime stop in good order when the supervisor is killed', async () => {
  const watchbill = await supervised(repository({ 'tasks/a.yaml': TASK }).directory, { args: ['--hung-after', '10s'] });
  await watchbill.stop('SIGKILL');
  expect(watchbill.logText()).toMatch(/stopping on the end of its supervisor\n(.*\n)*stopped$/);
  expect(readdirSync(watchbill.data)).not.toContain('runtime.json');
});

it('ends with 2 when the first start finds its port in use, having loaded none of the runtime', async () => {
  const [{ port }, code] = [await listen(createServer()), loadedCode()];
  const args = ['run', repository({ 'tasks/a.yaml': TASK }).directory, '--supervise', '--data', scratch()];
  const result = await cli(args, { env: { WATCHBILL_LISTEN: String(port), ...code.env } });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(`${port}: the port is in use`) });

  const loaded = code.read();
  const heavy = /node_modules\/(fastify|kysely|better-sqlite3|ajv|undici|simple-git|yaml)\/|src\/(engine|store)\//;
  expect(loaded.filter((each) => each.includes('supervisor/vigil.ts')).map((each) => heavy.test(each))).toEqual([
    false,
  ]);
  expect(loaded.some((each) => heavy.test(each))).toBe(true);
});
