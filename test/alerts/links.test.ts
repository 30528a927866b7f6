import { expect, it } from 'vitest';
import { withLinks } from '../../src/alerts/links.ts';
import { testMessage } from '../../src/engine/drills/test-alert.ts';
import { runtime } from '../support/cli.ts';
import { repository } from '../support/files.ts';
import { receiver, target } from '../support/servers.ts';

it('links an alert to its task only once there is a public URL', async () => {
  const [web, hook] = [await target(), await receiver()];
  web.statuses['/shop'] = 500;
  const repo = repository({ 'watchbill.yaml': hook.settings, 'tasks/a.yaml': web.task('shop') });
  const first = await runtime(repo.directory);
  await expect.poll(() => hook.summary()).toEqual(['shop firing']);
  await first.stop();
  web.statuses['/shop'] = 200;
  await runtime(repo.directory, { data: first.data, args: ['--public-url', 'https://ops.example.com/watch/'] });
  await expect.poll(() => hook.summary()).toEqual(['shop firing', 'shop recovered']);
  expect(hook.alerts().map(({ link }) => link)).toEqual([undefined, 'https://ops.example.com/watch/tasks/shop']);
  expect(hook.messages[1].text).toContain('Link: https://ops.example.com/watch/tasks/shop');
});

it("links a worker's monitor to the engine, a task's to the task, and a channel's test to nothing", () => {
  const alerts = [
    { task: 'worker:local', worker: 'local', monitor: 'disk' },
    { task: 'shop', monitor: 'latency' },
    { task: 'shop', key: 'shop-1', drill: 'abc' },
    ...testMessage({ id: 'abc', actor: 'ada', since: 0 } as any).alerts,
  ];
  expect(withLinks({ alerts } as any, 'https://w').alerts.map(({ link }) => link)).toEqual([
    'https://w/engine',
    'https://w/tasks/shop',
    'https://w/tasks/shop',
    undefined,
  ]);
});
