import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { BIN, ROOT, runtime } from '../support/cli.ts';
import { programOrSkip, repository, scratch } from '../support/files.ts';

const [unit, dockerfile] = ['watchbill.service', 'Dockerfile'].map((name) =>
  readFileSync(join(ROOT, 'deploy', name), 'utf8'),
);

it('has a unit that systemd accepts, and rates at an exposure of 2.5 or less', (context) => {
  const analyze = programOrSkip('systemd-analyze', context);
  const installed = unit.replace('ExecStart=watchbill', `ExecStart=${BIN}`);
  const file = join(scratch({ 'watchbill.service': installed }), 'watchbill.service');
  const { status, stderr } = spawnSync(analyze, ['verify', file], { encoding: 'utf8' });
  // It passes over a misspelt setting with a warning.
  expect([status, stderr.split('\n').filter((line) => line.includes('watchbill'))]).toEqual([0, []]);
  expect(execFileSync(analyze, ['security', '--offline=true', '--threshold=25', file], { encoding: 'utf8' })).toContain(
    'Overall exposure level',
  );
});

it("starts on the unit's command line, and passes the image's health check while it runs", async () => {
  const source = repository({ 'tasks/a.yaml': { id: 'job', every: '1h', heartbeat: {} } }).directory;
  const values = { WATCHBILL_SOURCE: source, STATE_DIRECTORY: scratch(), CREDENTIALS_DIRECTORY: scratch() };
  const words = /^ExecStart=watchbill run (.*) \$WATCHBILL_OPTIONS$/m.exec(unit)?.[1].split(' ') ?? [];
  const [first, ...args] = words.map((word) => word.replace(/\$\{(\w+)\}/, (_, name) => values[name]));
  const watchbill = await runtime(first, { args, data: null });

  const [, ...check] = JSON.parse(/^HEALTHCHECK [^]*?CMD (.*)$/m.exec(dockerfile)?.[1] ?? '');
  const health = () => spawnSync(process.execPath, check, { env: { WATCHBILL_DATA: values.STATE_DIRECTORY } }).status;
  await expect.poll(health).toBe(0);
  expect(await watchbill.stop()).toBe(0);
  expect(health()).toBe(1);
});
