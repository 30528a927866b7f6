import { expect, it } from 'vitest';
import { DAY, MINUTE } from '../../src/time/duration.ts';
import { floorTo } from '../../src/time/range.ts';
import { series, stores } from '../history/support.ts';
import { cli, runtime } from '../support/cli.ts';
import { command } from '../support/command.ts';
import { repository, scratch } from '../support/files.ts';
import { REFUSED, TEAM } from './support.ts';

const TOKEN = 'hunter2-hunter2';
/** It has no slot while the test runs. */
const shop = (id, more = {}) => ({
  id,
  cron: '0 0 29 2 *',
  retry: { times: 0 },
  http: { url: `http://127.0.0.1:1/?token=${TOKEN}` },
  ...more,
});
const files = (...tasks) => ({
  'watchbill.yaml': { channels: { team: { webhook: { url: '${{ secrets.HOOK }}' } } } },
  'tasks/a.yaml': tasks,
});

it('replays a change over the history of a runtime, compacted or not and across renames', async () => {
  const data = scratch();
  const { add, compact, db } = await stores(data);
  const outage = { ...REFUSED, reason: `\u001b[2J @all \`\`\` ${TOKEN}` };
  const week = series(
    8 * 1440,
    (i) => ({
      task: i < 3000 ? 'first' : 'shop',
      ms: i % 840 === 700 && i > 1440 && i < 11_000 ? 400 : 100,
      details: { status: 200 },
      ...([100, 2000, 11_515].includes(i) && outage),
    }),
    { from: floorTo(Date.now(), MINUTE) - 8 * DAY },
  );
  await add(week);
  await compact();
  await db.destroy();
  const repo = repository(files(shop('shop', { previousIds: ['first'], expect: ['ms < 500'] })));
  const watchbill = await runtime(repo.directory, { data });
  await watchbill.applied(repo.first);
  const plan = (...args) => watchbill.cli('-C', repo.directory, 'plan', '--base', 'HEAD', '--replay', '7d', ...args);

  repo.write(files(shop('store', { previousIds: ['shop'], expect: ['ms < 200'] })));
  const text = await cli(['-C', repo.directory, 'plan', '--base', 'HEAD', '--replay', '7d', '--data', data], {
    env: { WATCHBILL_TOKEN: 'test-token' },
  });
  expect(text).toMatchObject({ code: 0, stderr: '' });
  expect(text.stdout).toContain('Over the last 7d this would have paged 14 times instead of 2.\n');

  repo.write(files(shop('shop', { alert: { after: 2 } }), shop('fresh')));
  const [json, markdown] = await Promise.all([plan('--format', 'json'), plan('--format', 'markdown')]);
  expect(json.json()).toMatchObject({
    added: ['fresh'],
    replay: { over: '7d', base: { pages: 2 }, head: { pages: 0 }, tasks: [{ id: 'fresh', runs: 0 }, { id: 'shop' }] },
  });
  expect(json.json().replay.tasks[1].lostPages.examples[0].reason).toBe('\\u001b[2J @all ``` [hidden]');
  expect(markdown.stdout).toMatch(/^-   lost: \S+, firing for 1m$/m);
  expect(markdown.stdout).toContain('! fresh: it is new, so it has no history');
  expect(markdown.stdout + json.stdout).not.toContain(TOKEN);

  const other = repository(files(shop('shoq')));
  other.write(files(shop('shoq', { alert: { after: 2 } })));
  const args = ['-C', other.directory, 'plan', '--base', 'HEAD', '--replay', '7d'];
  expect(await watchbill.cli(...args)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('! shoq: the runtime does not know it'),
  });
  await watchbill.stop();
  expect(await watchbill.cli(...args)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('cannot reach the runtime'),
  });
});

it('needs no runtime for no change or an invalid one, and refuses a range that is no duration', async () => {
  const { directory, write } = repository({ 'watchbill.yaml': TEAM, 'tasks/a.yaml': shop('a') });
  const plan = () => command(directory, 'plan', '--base', 'HEAD', '--replay', '7d', '--data', scratch());
  expect(await plan()).toMatchObject({ code: 0, stdout: 'No changes.\n' });
  write({ 'tasks/a.yaml': shop('a', { expect: ['ms <'] }) });
  expect(await plan()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Nothing was replayed, since the head'),
  });
  write({ 'tasks/a.yaml': shop('a', { expect: ['ms < 5'] }) });
  expect(await plan()).toMatchObject({ code: 2, stderr: expect.stringContaining('no runtime is running') });
  expect(await cli(['-C', directory, 'plan', '--base', 'HEAD', '--replay', '7'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('must be a duration'),
  });
});
