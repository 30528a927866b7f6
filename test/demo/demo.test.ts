import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { ConfigLoader } from '../../src/config/loader.ts';
import { demoFiles } from '../../src/demo/config.ts';
import { lint } from '../../src/lint/lint.ts';
import { DAY } from '../../src/time/duration.ts';
import { BIN, cli } from '../support/cli.ts';
import { filesOf } from '../support/config.ts';
import { scratch } from '../support/files.ts';
import { listen, webServer } from '../support/servers.ts';

it('tells the whole story whatever the user has set, and leaves nothing behind', async () => {
  const home = scratch({
    '.gitconfig': '[commit]\ngpgSign = true\n[user]\nuseConfigOnly = true\n[core]\nhooksPath = ~/hooks\n',
    '.config/git/ignore': '*.yaml\n',
    'hooks/pre-commit': '#!/bin/sh\nexit 1\n',
  });
  chmodSync(join(home, 'hooks/pre-commit'), 0o755);
  const [other, temporary] = [await webServer(), scratch()];
  const env = {
    HOME: home,
    TMPDIR: temporary,
    GIT_CONFIG_GLOBAL: join(home, '.gitconfig'),
    GIT_DIR: join(home, 'git'),
    WATCHBILL_URL: other.url,
    WATCHBILL_DEAD_MAN_URL: other.url,
    WATCHBILL_LISTEN: String(other.port),
    WATCHBILL_TOKEN: 'of another runtime',
    WATCHBILL_DATA: join(home, 'data'),
  };
  const { code, stdout, stderr } = await cli(['demo', '--quick'], { env });
  expect([code, stderr]).toEqual([0, '']);
  const story = [
    '^Dashboard: +http://127.0.0.1:\\d+/sign-in#code=\\S+',
    '12 tasks from commit (?<good>\\w{8}) ',
    'Commit (?<typo>\\w{8}) has a typo',
    'pager \\| Watchbill rejected \\k<typo> with 1 problem; \\k<good> keeps running',
    'Commit (?<bad>\\w{8}) is valid',
    'pager \\| CRITICAL: Checkout API is down',
    'Changed just before: \\k<bad> by Watchbill demo',
    'git revert \\k<bad>',
    'pager \\| RESOLVED: Checkout API recovered',
    'All are up again',
  ];
  expect(stdout).toMatch(new RegExp(story.join('.*'), 's'));
  expect([readdirSync(temporary), readdirSync(home), other.requests]).toEqual([
    [],
    ['.config', '.gitconfig', 'hooks'],
    [],
  ]);
});

it('can be reached by other commands, and cleans up at a Ctrl-C in the middle', async () => {
  const temporary = scratch();
  const child = spawn(process.execPath, [BIN, 'demo'], { env: { ...process.env, TMPDIR: temporary } });
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  child.stdout.on('data', (text) => (output += text));
  await expect.poll(() => output, { timeout: 40_000 }).toContain('All are up');
  const data = join(temporary, readdirSync(temporary)[0], 'data');
  expect((await cli(['status', '--data', data, '--format', 'json'])).json()).toMatchObject({ tasks: { total: 12 } });
  const page = await fetch(`${/Status page: (\S+)/.exec(output)?.[1]}.json`);
  expect(await page.json()).toMatchObject({ groups: [{ title: 'Shop' }, { title: 'Delivery network' }] });
  child.kill('SIGINT');
  expect([await once(child, 'exit'), readdirSync(temporary)]).toEqual([[0, null], []]);
});

it('cleans up when its port is taken', async () => {
  const [{ port }, temporary] = [await listen(createServer()), scratch()];
  const { code, stderr } = await cli(['demo', '--listen', String(port)], { env: { TMPDIR: temporary } });
  expect([code, stderr, readdirSync(temporary)]).toEqual([2, expect.stringContaining('the port is in use'), []]);
});

it('has one lint warning, and a waiver that expires within the week', () => {
  const now = Date.now();
  const files = demoFiles({ web: 'http://127.0.0.1:1', cachePort: 2, mailPort: 3 }, now);
  const config = new ConfigLoader().load(filesOf(files));
  const findings = (at) => lint(config, at).map(({ severity, rule, task }) => `${severity} ${rule} ${task?.id}`);
  expect([config.findings, findings(now)]).toEqual([[], ['warn docs/runbook payment-gateway']]);
  expect(findings(now + 7 * DAY)).toContain('error required/owner mail-relay');
});
