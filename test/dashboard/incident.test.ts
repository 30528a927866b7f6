import { request } from 'node:http';
import { expect, it } from 'vitest';
import { runtime } from '../support/cli.ts';
import { repository } from '../support/files.ts';
import { receiver, reply, target, webServer } from '../support/servers.ts';
import { newTab, PHONE } from './browser.ts';

const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>';
const NAME = `Shop ${MARKUP}`;
const idle = (id, more = {}) => ({ id, every: '1h', heartbeat: {}, ...more });

it('follows an incident from the sign-in link to the audit log, and shows markup as text', async (context) => {
  const [web, hook] = [await target(), await receiver()];
  const shop = web.task('shop', {
    name: NAME,
    description: MARKUP,
    docs: { source: MARKUP },
    owner: { primary: 'ada' },
    tags: { env: 'prod' },
    retry: { times: 1, backoff: '10ms' },
    timeout: '400ms',
    expect: ['body == "ok"'],
  });
  const settings = { ...hook.settings, people: { ada: { notify: ['team'] } } };
  const repo = repository({ 'tasks/all.yaml': [idle('backup'), shop], 'watchbill.yaml': settings });
  const watchbill = await runtime(repo.directory, { args: ['--sign-in-link', 'admin'] });
  const tab = await newTab(context, watchbill.url, { token: null });
  await expect.poll(() => watchbill.logs.find(({ link }) => link)).toBeDefined();
  await tab.page.goto(watchbill.logs.find(({ link }) => link).link);
  await tab.text('.task-row:last-child').toMatch(/^Up Shop <img/);
  expect(tab.page.url()).toBe(`${watchbill.url}/`);

  web.handler = reply(200, MARKUP);
  await tab.text('h1').toBe('1 down');
  await tab.rows().toEqual([NAME, 'backup']);
  await tab.text('.task-row.wrong').toMatch(/firing.*<img src=x onerror=alert\(1\)>.* ada$/);
  await expect.poll(() => tab.page.title()).toBe('(1 down) Board · Watchbill');

  await tab.click('link', NAME);
  await tab.text('[role=alert]').toMatch(/^Down for \d+s\. .*<img src=x/);
  await tab.click('button', 'Acknowledge');
  await tab.text('.task-head').toContain('acknowledged');
  await tab.click('link', 'Runs');
  await tab.page.locator('.run summary', { hasText: '2 attempts' }).first().click();
  await tab.text('.run[open] table').toMatch(/1 fail .*<img src=x.* 2 fail .*<img src=x/);
  await tab.click('link', 'Incidents');
  await tab.text('main table').toMatch(/Down .* ongoing .*<img src=x/);
  await tab.click('link', 'Explain');
  await tab.text('[aria-label="Why anyone is paged, or is not"]').toContain('Acknowledged by admin');
  await tab.click('link', 'Documentation');
  await tab.text().toMatch(/Source <img src=x.* Critical goes to team .*Add the config/);
  await tab.click('link', 'Definition');
  await tab.text().toMatch(/body == "ok".* Monitors in force .* delay Quiet 2s for 3m/);

  await tab.visit('/alerts');
  await tab.text('[aria-label=Firing]').toMatch(/Shop <img.* team Acknowledged by/);
  await tab.text('[aria-label=Deliveries]').toContain('delivery.sent');
  await tab.click('button', 'Silence');
  await tab.fill('Reason', MARKUP);
  await tab.confirm('Silence');
  await tab.text('[aria-label=Silences]').toContain(`shop ${MARKUP}`);
  expect(await tab.page.locator('body img, body script').count()).toBe(0);

  const phone = await newTab(context, watchbill.url, PHONE);
  const tabs = ['', '/runs', '/explain', '/docs', '/definition'].map((each) => `/tasks/shop${each}`);
  const flaws: string[] = [];
  for (const [i, path] of [
    '/',
    '/alerts',
    '/revisions',
    '/compliance',
    '/cluster',
    '/engine',
    '/edit',
    ...tabs,
  ].entries()) {
    for (const each of i < 2 ? [tab, phone] : [phone]) {
      await each.visit(path);
      await each.page.locator('main .card').first().waitFor();
      flaws.push(...(await each.flaws()));
    }
  }
  expect(flaws).toEqual([]);

  await tab.click('button', 'End');
  await tab.text('[aria-label=Silences]').toContain('Nothing is silenced');
  await tab.visit('/cluster');
  await tab.text().toMatch(/This runtime is alone.*--database.* local Active/);
  await tab.visit('/engine/audit');
  await tab.text('main table').toMatch(/action.unsilence.*action.silence.*action.ack/);
}, 120_000);

it('filters, groups and acts in bulk, also by keyboard, and says when the runtime is lost', async (context) => {
  const web = await target();
  const tasks = [
    web.task('api', { every: '1h', tags: { env: 'prod' } }),
    web.task('web', { every: '1h', tags: { env: 'prod' } }),
    idle('preview', { tags: { env: 'test' } }),
  ];
  const repo = repository({ 'tasks/all.yaml': tasks });
  const watchbill = await runtime(repo.directory);
  await expect.poll(async () => (await watchbill.get('/status')).tasks.up).toBe(2);
  const tab = await newTab(context, watchbill.url);
  const { keyboard } = tab.page;
  await tab.visit('/');
  await tab.page.getByLabel('Group by').selectOption('By env');
  await tab.text('tr.group').toBe('prod 2 up test 1 unknown');
  await tab.page.getByLabel('Filter by tag or owner').selectOption('prod');
  await tab.rows().toEqual(['api', 'web']);
  await tab.page.reload();
  await tab.text('tr.group').toBe('prod 2 up');

  await tab.page.getByLabel('Select every task on this page').check();
  await tab.click('button', 'Run now');
  await tab.confirm('Run');
  await expect.poll(() => [web.hits('/api').length, web.hits('/web').length]).toEqual([2, 2]);
  await tab.click('button', 'Pause');
  await tab.fill('Reason', 'moving house');
  await tab.confirm('Pause');
  await tab.text('.task-row').toMatch(/^Paused api .*moving house.* Paused web .*moving house/);

  await tab.visit('/');
  await tab.rows().toHaveLength(3);
  await keyboard.type('/WE');
  await tab.rows().toEqual(['web']);
  for (const key of ['ArrowDown', 'x']) await keyboard.press(key);
  await tab.text('.bulk').toContain('1 selected');
  for (const key of ['a', 'Tab', 'Tab', 'Tab', 'Enter']) await keyboard.press(key);
  await tab.text('.toast').toBe('Resumed web');
  expect((await watchbill.get('/status')).tasks.paused).toBe(1);

  watchbill.child.kill('SIGSTOP');
  await tab.text('.lost').toMatch(/^Lost the runtime\. .* What you see is from \d\d:/);
  expect(await tab.page.title()).toMatch(/^\(offline\)/);
  watchbill.child.kill('SIGCONT');
  await tab.text('.lost').toBe('');
});

it('works under a prefix, keeps a link through the sign-in, and offers a viewer no action', async (context) => {
  const proxy = await webServer(({ method, path, headers, bytes }, response) => {
    const forwarded = request(watchbill.url + path.replace('/ops/wb', ''), { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    forwarded.on('error', () => response.destroy()).end(bytes);
  });
  const root = `${proxy.url}/ops/wb`;
  const repo = repository({ 'tasks/a.yaml': idle('backup') });
  const watchbill = await runtime(repo.directory, { args: ['--public-url', root] });
  await watchbill.applied(repo.first);
  const { token } = await (await watchbill.post('/tokens', { name: 'vera', role: 'viewer' })).json();
  const tab = await newTab(context, root, { token: null });

  await tab.visit('/tasks/backup/docs');
  await tab.fill('Token', 'wrong');
  await tab.click('button', 'Sign in');
  await tab.text('[role=alert]').toMatch(/token/);
  await tab.fill('Token', token);
  await tab.click('button', 'Sign in');
  await tab.text().toMatch(/backup .*Change history .*Add the config/);
  expect(await tab.texts('main button, main .button')).toEqual([]);
  await tab.click('link', 'Board');
  await tab.rows().toEqual(['backup']);
  expect([tab.page.url(), await tab.page.getByRole('checkbox').count()]).toEqual([`${root}/`, 0]);

  await watchbill.post('/tokens/vera/revoke', {});
  await tab.text('.sign-in').toContain('Token');
});
