import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { cli, ROOT, runtime } from '../support/cli.ts';
import { repository, scratch } from '../support/files.ts';
import { closedPort, target } from '../support/servers.ts';

async function running(options = {}, count = 1) {
  const web = await target();
  const repo = repository({ 'tasks/a.yaml': Array.from({ length: count }, (_, i) => web.task(`t${i}`)) });
  const watchbill = await runtime(repo.directory, options);
  await expect.poll(() => new Set(web.requests.map(({ path }) => path)).size).toBe(count);
  return { web, repo, watchbill };
}

describe('the process', () => {
  it('lets a run finish on SIGTERM, and stores it', async () => {
    const web = await target();
    let answer;
    web.handler = (_, response) => (answer = () => response.end());
    const watchbill = await runtime(
      repository({ 'tasks/a.yaml': web.task('a', { every: '1h', timeout: '30s' }) }).directory,
    );
    await expect.poll(() => web.requests.length).toBe(1);
    expect(await watchbill.get('/tasks/a')).toMatchObject({ state: 'running' });
    const exit = watchbill.stop();
    await expect.poll(() => watchbill.logText()).toContain('stopping on SIGTERM');
    answer();
    expect(await exit).toBe(0);
    expect(await (await watchbill.restart()).runs('a')).toMatchObject([{ outcome: 'ok' }]);
  });

  it('loses no run older than a second to kill -9', async () => {
    const { web, watchbill } = await running({ args: ['--threads', '2'] }, 20);
    await expect.poll(() => web.requests.length).toBeGreaterThan(60);
    const killedAt = Date.now();
    const restarted = await watchbill.restart('SIGKILL');
    for (let i = 0; i < 20; i++) {
      const stored = (await restarted.runs(`t${i}`)).filter(
        ({ startedAt, outcome }) => outcome === 'ok' && Date.parse(startedAt) < killedAt,
      );
      expect(stored.length).toBeGreaterThanOrEqual(web.hits(`/t${i}`).filter(({ at }) => at < killedAt - 1000).length);
    }
  });

  it('refuses a second runtime on its data directory, and one on its port', async () => {
    const { repo, watchbill } = await running();
    expect(await cli(['run', repo.directory, '--data', watchbill.data, '--listen', '0'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(
        `another runtime (process ${watchbill.child.pid}, at ${watchbill.url}) is already using`,
      ),
    });
    expect(
      await cli(['run', repo.directory, '--data', scratch(), '--listen', new URL(watchbill.url).host]),
    ).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('the port is in use'),
    });
    expect((await watchbill.request('/healthz')).status).toBe(200);
  });

  it('keeps its data and a private token in the state directory, where the command line finds them', async () => {
    const env = { XDG_STATE_HOME: scratch(), WATCHBILL_TOKEN: '' };
    const { repo, watchbill } = await running({ data: null, env });
    const { data } = watchbill.logs.find((entry) => entry.data);
    expect(data).toContain(join(env.XDG_STATE_HOME, 'watchbill'));
    expect([statSync(data).mode & 0o777, statSync(join(data, 'token')).mode & 0o777]).toEqual([0o700, 0o600]);
    for (const file of ['watchbill.db', 'watchbill.db-wal'])
      expect(statSync(join(data, file)).mode & 0o777).toBe(0o600);
    expect(watchbill.logText()).not.toContain(readFileSync(join(data, 'token'), 'utf8').trim());
    expect(repo.git('status', '--porcelain', '--ignored')).toBe('');

    await expect
      .poll(async () => (await cli(['runs', 't0'], { env })).stdout)
      .toMatch(/ok .*status 200 from 127.0.0.1/);
    expect((await cli(['status'], { env })).stdout).toContain('the alerts of 1 task can reach nobody');
    const elsewhere = await cli(['status'], {
      env: { ...env, WATCHBILL_URL: `http://127.0.0.1:${await closedPort()}` },
    });
    expect(elsewhere).toMatchObject({ code: 2, stderr: expect.stringContaining('set WATCHBILL_TOKEN') });
    await watchbill.stop();
    expect(await cli(['status'], { env })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no runtime is running'),
    });
  });

  it("passes this repository's own tasks", async () => {
    const { watchbill } = await running();
    const own = (path) => readFileSync(join(ROOT, path), 'utf8').replaceAll('7470', new URL(watchbill.url).port);
    const directory = scratch({
      'watchbill.yaml': own('watchbill.yaml'),
      'tasks/runtime.yaml': own('tasks/runtime.yaml'),
      'tasks/runtime-dialogues.yaml': own('tasks/runtime-dialogues.yaml'),
    });
    expect(await cli(['check', '-C', directory])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('6 tasks, none failed'),
    });
  });
});

describe('the API', () => {
  it('needs the token everywhere under /api', async () => {
    const { watchbill } = await running();
    for (const path of ['/api/v1/status', '/api/v1/tasks', '/api/v1/tasks/t0/runs', '/api/nope', '/%61pi/v1/status']) {
      for (const authorization of ['', 'Bearer wrong', 'test-token']) {
        expect((await watchbill.request(path, { headers: { authorization } })).status).toBe(401);
      }
    }
    expect((await fetch(`${watchbill.url}/healthz`)).status).toBe(200);
  });

  it('pages tasks and runs, and refuses bad parameters', async () => {
    const { repo, watchbill } = await running({}, 3);
    const first = await watchbill.get('/tasks?limit=2');
    expect(await watchbill.get(`/tasks?limit=2&cursor=${first.next}`)).toMatchObject({
      items: [{ id: 't2' }],
      next: null,
    });

    await expect.poll(async () => (await watchbill.runs('t0')).length).toBeGreaterThan(1);
    const newest = await watchbill.get('/tasks/t0/runs?limit=1');
    const older = await watchbill.get(`/tasks/t0/runs?cursor=${newest.next}`);
    const [run] = newest.items;
    expect(older.items[0].scheduledAt < run.scheduledAt).toBe(true);
    expect(run).toMatchObject({
      id: expect.stringMatching(`^t0-${Date.parse(run.scheduledAt)}-\\w+$`),
      outcome: 'ok',
      attempts: 1,
      commit: repo.first,
    });
    const time = expect.stringMatching(/^\d{4}-.*Z$/);
    expect(await watchbill.get('/tasks/t0')).toMatchObject({
      name: 't0',
      health: 'up',
      lastSuccessAt: time,
      nextRunAt: time,
      lastRun: { task: 't0' },
    });

    for (const query of ['limit=1001', 'limit=0', 'limit=x', "cursor='--"]) {
      expect((await watchbill.request(`/api/v1/tasks/t0/runs?${query}`)).status).toBe(400);
    }
    expect(await watchbill.cli('runs', 't00')).toMatchObject({
      code: 2,
      stderr: 'error: no task has the id t00; did you mean t0?\n',
    });
  });
});
