import { expect, it } from 'vitest';
import { runtime } from '../support/cli.ts';
import { repository } from '../support/files.ts';
import { receiver } from '../support/servers.ts';
import { tolerant } from './support.ts';

it('lists the values in force, tells of an exception and of kill -9, and of neither again after a stop', async () => {
  const hook = await receiver();
  const repo = repository({
    'watchbill.yaml': { ...hook.settings, monitors: { delay: { threshold: '5s' } } },
    'tasks/a.yaml': tolerant('a', { monitors: { exception: { threshold: 1 } } }),
  });
  const first = await runtime(repo.directory);
  await first.applied(repo.first);
  expect((await first.get('/tasks/a/monitors')).items).toMatchObject([
    { name: 'mismatch' },
    { name: 'conflict' },
    { name: 'delay', threshold: '5s', for: '3m', from: { threshold: 'settings', for: 'built-in' } },
    { name: 'exception', threshold: 1, from: { threshold: 'task' }, receivers: ['team'], firing: null },
    { name: 'latency' },
  ]);
  expect((await first.request('/api/v1/tasks/b/monitors')).status).toBe(404);
  await fetch((await first.get('/tasks/a')).pingUrl, { method: 'POST', body: '{"exceptions":2}' });
  await expect.poll(hook.alerts).toMatchObject([{ task: 'a', monitor: 'exception', severity: 'warning' }]);
  await expect.poll(async () => (await first.get('/status')).outbox).toEqual([]);
  expect((await first.cli('explain', 'a')).stdout).toMatch(
    /its exception monitor is firing as warning .* sent to team/,
  );
  expect((await first.cli('monitors', 'a')).stdout).toMatch(/exception +firing +1 \(task\) +- +2m +always +team/);

  const second = await first.restart('SIGKILL');
  await expect.poll(() => hook.messages.length).toBe(2);
  expect(hook.messages[1]).toMatchObject({
    id: expect.any(String),
    kind: 'alert',
    text: expect.stringMatching(/^CRITICAL: Watchbill restarted unexpectedly: /),
    alerts: [
      {
        task: 'worker:local',
        monitor: 'restart',
        severity: 'critical',
        status: 'firing',
        reason: expect.stringContaining('was killed'),
        since: expect.stringMatching(/Z$/),
        commit: repo.first,
      },
    ],
  });

  const third = await second.restart();
  expect((await third.cli('cluster')).stdout).toMatch(/local +default +active.*This runtime is alone/s);
  const { stdout } = await third.cli('monitors');
  expect(stdout).toMatch(
    /restart +firing.*delay +on +5s \(settings\) +3m.*restart of the worker is.*exception of a is/s,
  );
  expect((await third.get('/monitors')).tasks.firingCount).toBe(1);
  const metrics = await (await third.request('/metrics')).text();
  expect(metrics.match(/^watchbill_monitors_firing.* [^0]$/gm)).toEqual([
    'watchbill_monitors_firing{monitor="restart",scope="worker"} 1',
    'watchbill_monitors_firing{monitor="exception",scope="task"} 1',
  ]);
  await third.stop();
  expect(hook.messages).toHaveLength(2);
});

it("judges the real heap and the data directory's real disk", async () => {
  const hook = await receiver();
  const monitors = { heap: { threshold: '0.001%' }, disk: { threshold: '999999GiB' } };
  const repo = repository({ 'watchbill.yaml': { ...hook.settings, monitors }, 'tasks/a.yaml': tolerant('a') });
  const { data } = await runtime(repo.directory);
  await expect
    .poll(() => Object.fromEntries(hook.alerts().map(({ monitor, reason }) => [monitor, reason])))
    .toEqual({ heap: expect.stringMatching(/thread is \d+% full/), disk: expect.stringContaining(`${data} has`) });
});
