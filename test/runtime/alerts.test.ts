import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, it } from 'vitest';
import { runtime } from '../support/cli.ts';
import { repository } from '../support/files.ts';
import { closedPort, receiver, reply, target } from '../support/servers.ts';

async function failing(more = {}) {
  const [web, hook] = [await target(), await receiver()];
  web.statuses['/a'] = 500;
  // The kills here are not what is being told of.
  const settings = { ...hook.settings, monitors: { restart: { enabled: false } } };
  const repo = repository({ 'watchbill.yaml': settings, 'tasks/a.yaml': web.task('a', more) });
  return { web, hook, repo };
}

const afterMoreRuns = (web, path, count = 2) => {
  const before = web.hits(path).length;
  return expect.poll(() => web.hits(path).length).toBeGreaterThanOrEqual(before + count);
};

it.each(['SIGTERM', 'SIGKILL'])('pages once and resolves once, across a %s', async (signal) => {
  const name = 'The "shop" \\ <b>\n@everyone';
  const { web, hook, repo } = await failing({ name, runbook: 'https://wiki/a' });
  const watchbill = await runtime(repo.directory);
  await expect.poll(() => hook.messages.length).toBe(1);
  await afterMoreRuns(web, '/a', 1);
  await watchbill.restart(signal);
  await afterMoreRuns(web, '/a');
  web.statuses['/a'] = 200;
  await expect.poll(() => hook.summary()).toEqual(['a firing', 'a recovered']);

  const [firing, resolved] = hook.messages;
  expect(firing).toMatchObject({
    id: expect.any(String),
    kind: 'alert',
    text: expect.stringMatching(/^CRITICAL: The "shop" \\ <b> @everyone is down: status is 500, not 2xx\nSince: /),
    alerts: [
      {
        task: 'a',
        severity: 'critical',
        status: 'firing',
        reason: 'status is 500, not 2xx',
        commit: repo.first,
        runbook: 'https://wiki/a',
      },
    ],
  });
  expect(resolved.alerts).toMatchObject([
    { status: 'resolved', since: firing.alerts[0].since, key: firing.alerts[0].key },
  ]);
});

it('delivers through a 429, a 503 and a kill, under one id and in order', async () => {
  const { web, hook, repo } = await failing();
  hook.handler = reply(429, '', { 'Retry-After': '2' });
  const watchbill = await runtime(repo.directory);
  await expect.poll(() => hook.requests.length).toBe(1);
  hook.handler = reply(503);
  web.statuses['/a'] = 200;
  await expect.poll(() => hook.requests.length).toBe(2);
  expect(hook.requests[1].at - hook.requests[0].at).toBeGreaterThanOrEqual(1990);
  await expect
    .poll(async () => (await watchbill.get('/status')).outbox)
    .toEqual([{ channel: 'team', pending: 2, lastError: 'the receiver answered 503' }]);
  await watchbill.restart('SIGKILL', () => (hook.handler = hook.accept));
  await expect.poll(() => hook.summary()).toEqual(['a firing', 'a recovered']);
  expect(hook.messages[0].id).toBe(JSON.parse(hook.requests[0].body).id);
});

it('sends once when a reload comes during a slow delivery', async () => {
  const { web, hook, repo } = await failing();
  let answer;
  hook.handler = (request, response) => (answer = () => hook.accept(request, response));
  const watchbill = await runtime(repo.directory);
  await expect.poll(() => hook.requests.length).toBe(1);
  await watchbill.applied(
    repo.commit({ 'watchbill.yaml': { ...hook.settings, version: 1 }, 'tasks/b.yaml': web.task('b') }),
  );
  answer();
  await afterMoreRuns(web, '/a');
  expect(hook.requests).toHaveLength(1);
});

it('keeps checking, reloading and paging while the store cannot be written, and then stores it all', async () => {
  const { web, hook, repo } = await failing();
  web.statuses['/a'] = 200;
  const watchbill = await runtime(repo.directory);
  await watchbill.applied(repo.first);
  const intruder = new Database(join(watchbill.data, 'watchbill.db'));
  intruder.exec('begin exclusive');

  web.statuses['/a'] = 500;
  await expect.poll(() => hook.summary()).toEqual(['a firing']);
  const commit = repo.commit({ 'tasks/b.yaml': web.task('b') });
  await watchbill.applied(commit);
  expect((await watchbill.get('/status')).store.error).toContain('locked');
  intruder.close();
  expect(await watchbill.stop()).toBe(0);

  const stored = new Database(join(watchbill.data, 'watchbill.db'));
  expect(stored.prepare('select count(*) from runs').pluck().get()).toBe(web.requests.length);
  stored.close();
  await watchbill.restart();
  await afterMoreRuns(web, '/a');
  expect(hook.summary()).toEqual(['a firing']);
});

it('keeps secrets out of messages, logs, replies and the data directory', async () => {
  const [web, hook] = [await target(), await receiver()];
  web.handler = (request, response) => response.end(request.path);
  const channels = { ...hook.settings.channels, dead: { webhook: { url: '${{ secrets.HOOK }}' } } };
  const tasks = [
    web.task('echo', { http: { url: `${web.url}/?key=\${{ secrets.KEY }}` }, expect: ['body == url'] }),
    web.task('whole', { http: { url: '${{ secrets.HOOK }}' } }),
    web.task('junk', { http: { url: '${{ secrets.KEY }}' } }),
  ];
  const env = {
    WATCHBILL_SECRET_KEY: 'MARKER one',
    WATCHBILL_SECRET_HOOK: `http://127.0.0.1:${await closedPort()}/MARKER-two`,
  };
  const watchbill = await runtime(repository({ 'watchbill.yaml': { channels }, 'tasks/a.yaml': tasks }).directory, {
    env,
  });
  await expect.poll(() => hook.alerts().length).toBe(3);
  const replies = await Promise.all(
    ['/status', '/tasks', ...tasks.flatMap(({ id }) => [`/tasks/${id}`, `/tasks/${id}/runs`])].map(watchbill.get),
  );
  await watchbill.stop();
  const files = readdirSync(watchbill.data).map((name) => readFileSync(join(watchbill.data, name), 'latin1'));
  const everything = JSON.stringify([hook.messages, watchbill.logs, replies, files]);
  expect(everything).toContain('[secret KEY]');
  expect(everything).not.toMatch(/marker/i);
});
