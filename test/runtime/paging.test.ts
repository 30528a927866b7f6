import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { runtime } from '../support/cli.ts';
import { repository } from '../support/files.ts';
import { receiver, target } from '../support/servers.ts';

const once = { retry: { times: 0 } };

it('silences through a crash, explains why, ends the silence, and acknowledges', async () => {
  const [web, hook] = [await target(), await receiver()];
  const repo = repository({
    'tasks/a.yaml': web.task('a', { ...once, tags: { env: 'prod' } }),
    'watchbill.yaml': hook.settings,
  });
  const first = await runtime(repo.directory);
  await first.applied(repo.first);
  expect(await first.cli('silence', 'a', '--for', '1h')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--reason'),
  });
  const { id } = (
    await first.cli('silence', '--tag', 'env=prod', '--for', '1h', '--reason', 'moving', '--format', 'json')
  ).json();

  const watchbill = await first.restart('SIGKILL', () => (web.statuses['/a'] = 500));
  await expect.poll(async () => (await watchbill.get('/status')).held).toEqual({ silence: 1 });
  expect((await watchbill.cli('explain', 'a')).stdout).toMatch(/it is held back: .* silenced it until .*: moving/);
  expect((await watchbill.cli('status')).stdout).toContain(
    '1 firing, 1 held back (silence), 1 monitor firing, 1 silence',
  );
  expect((await watchbill.cli('silence')).stdout).toMatch(new RegExp(`${id} +tasks with env=prod`));
  await expect.poll(hook.summary).toEqual(['worker:local firing']);

  await watchbill.cli('silence', '--end', id);
  await expect.poll(hook.summary).toEqual(['worker:local firing', 'a firing']);
  expect((await (await watchbill.post('/tasks/a/ack', { actor: 'alice' })).json()).alert.ack.actor).toContain('alice');
  expect((await watchbill.cli('ack', 'a')).stdout).toBe('Nothing to do for a.\n');
  const actions = (await watchbill.get('/events?kind=action')).items.map(({ kind }) => kind);
  expect(actions).toEqual(['action.ack', 'action.unsilence', 'action.silence']);
});

it('names the commit that broke a task, and its author', async () => {
  const [web, hook] = [await target(), await receiver()];
  const repo = repository({ 'tasks/a.yaml': web.task('a', once), 'watchbill.yaml': hook.settings });
  await (await runtime(repo.directory)).applied(repo.first);
  const commit = repo.commit({ 'tasks/a.yaml': web.task('a', { ...once, expect: ['status == 201'] }) });
  await expect.poll(hook.alerts).toMatchObject([{ change: { commit, author: repo.git('log', '-1', '--format=%an') } }]);
});

it('delivers every alert through kills at random moments, and any repeat under the same id', async () => {
  const [web, hook] = [await target(), await receiver()];
  const ids = Array.from({ length: 24 }, (_, i) => `t${i}`);
  const settings = { ...hook.settings, alerts: { groupWait: '150ms', stormAfter: 6, digestEvery: '200ms' } };
  const repo = repository({ 'tasks/a.yaml': ids.map((id) => web.task(id, once)), 'watchbill.yaml': settings });
  let watchbill = await runtime(repo.directory);
  let onRequest = () => {};
  // The receiver has the message, and the runtime may not live to hear that.
  hook.handler = (request, response) => {
    hook.messages.push(JSON.parse(request.body));
    setTimeout(() => response.end(), 40);
    onRequest();
  };
  for (const [round, ms] of fc.sample(fc.noBias(fc.nat(900)), { seed: 6, numRuns: 12 }).entries()) {
    for (const id of ids.slice(2 * round, 2 * round + 2)) web.statuses[`/${id}`] = 500;
    if (round % 3 === 0) await new Promise<void>((resolve) => (onRequest = resolve));
    else await sleep(ms);
    watchbill = await watchbill.restart('SIGKILL');
  }
  const expected = new Set([...ids, 'worker:local']);
  await expect.poll(() => new Set(hook.alerts().map(({ task }) => task))).toEqual(expected);
  await expect.poll(async () => (await watchbill.get('/status')).outbox).toEqual([]);

  const byId = new Map(hook.messages.map((message) => [message.id, message]));
  expect(byId.size).toBeLessThan(hook.messages.length);
  for (const message of hook.messages) expect(message).toEqual(byId.get(message.id));
  const told = [...byId.values()].flatMap(({ alerts }) => alerts.map(({ task }) => task));
  expect([told.length, new Set(told)]).toEqual([expected.size, expected]);
}, 120_000);

it('drills a task and a channel from the command line', async () => {
  const [web, hook] = [await target(), await receiver()];
  const channels = { ...hook.settings.channels, dead: { webhook: { url: `${web.url}/dead` } } };
  const repo = repository({
    'tasks/a.yaml': web.task('a', { ...once, alert: { notify: ['team'] } }),
    'watchbill.yaml': { ...hook.settings, channels },
  });
  const watchbill = await runtime(repo.directory);
  await expect.poll(async () => (await watchbill.get('/status')).tasks.up).toBe(1);
  expect(await watchbill.cli('drill', 'fail', 'a')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/a +down after .*team +firing +after .*team +resolved .*passed/s),
  });
  expect(hook.messages[0].text).toMatch(/^\[DRILL\] CRITICAL: a is down: a drill made it fail/);
  const runs = (await watchbill.get('/tasks/a/runs')).items;
  expect(runs.find(({ outcome }) => outcome === 'fail').drill).toBe(true);

  web.statuses['/dead'] = 404;
  const tested = await watchbill.cli('drill', 'channel', 'team', 'dead', '--format', 'json');
  expect(tested.code).toBe(1);
  expect(tested.json().messages).toMatchObject([{ error: null }, { error: expect.stringContaining('404') }]);
  expect(hook.messages.at(-1).text).toMatch(/^\[DRILL\] .* is testing this channel/);

  await watchbill.cli('drill', 'hang', 'a', '--for', '1h', '--no-wait');
  await expect.poll(async () => (await watchbill.cli('status')).stdout).toContain('[drill] a drill held it up');
  expect((await watchbill.cli('drill', 'end')).stdout).toContain('(hang) passed');
  expect((await watchbill.cli('drill', 'fail', 'a', '--for', '2h')).stderr).toContain('at most 1h');
  expect((await watchbill.cli('drill', 'channel', 'teem')).stderr).toContain('there is team and dead');
});

it('lists silences in pages, past one that has ended, and acts on tasks by tag', async () => {
  const web = await target();
  const repo = repository({ 'tasks/a.yaml': [web.task('a', { tags: { env: 'prod' } }), web.task('b')] });
  const watchbill = await runtime(repo.directory);
  await expect.poll(async () => (await watchbill.get('/status')).tasks.up).toBe(2);
  expect(watchbill.logText()).toContain(`look with "watchbill status", or at ${watchbill.url}/api/v1/status`);
  for (const reason of ['one', 'two', 'three']) await watchbill.cli('silence', 'a', '--for', '1h', '--reason', reason);
  const first = await watchbill.get('/silences?limit=2');
  await watchbill.post(`/silences/${first.items[1].id}/end`);
  const second = await watchbill.get(`/silences?limit=2&cursor=${first.next}`);
  expect([...first.items, ...second.items].map(({ reason }) => reason)).toEqual(['three', 'two', 'one']);
  expect(second.next).toBeNull();

  for (const action of ['pause', 'resume', 'trigger'])
    expect((await watchbill.cli(action, '--tag', 'env=prod', '--format', 'json')).json().changed).toEqual(['a']);
});
