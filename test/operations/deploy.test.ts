import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { expect, it, onTestFinished, vi } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { defineCommands } from '../../src/cli/definitions.ts';
import { BIN, ROOT, runtime } from '../support/cli.ts';
import { programOrSkip, repository, scratch } from '../support/files.ts';

const [unit, dockerfile, compose, kubernetes] = [
  'watchbill.service',
  'Dockerfile',
  'compose.yaml',
  'kubernetes.yaml',
].map((name) => readFileSync(join(ROOT, 'deploy', name), 'utf8'));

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

/** What `run` makes of a container's arguments and variables, with those that the image sets. */
function optionsOf(args, variables) {
  const program = new Command().exitOverride();
  defineCommands(program);
  const [run] = program.commands.filter((command) => command.name() === 'run');
  run.action(() => {});
  const ofImage = /^ENV (.*)$/m.exec(dockerfile)?.[1].split(' ') ?? [];
  const all = { ...Object.fromEntries(ofImage.map((pair) => pair.split('='))), ...variables };
  // The token is no option, since a command line is public.
  const known = new Set(['WATCHBILL_TOKEN', ...run.options.map(({ envVar }) => envVar)]);
  expect(Object.keys(all).filter((name) => name.startsWith('WATCHBILL_') && !known.has(name))).toEqual([]);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries<string>(all)) vi.stubEnv(name, value);
  program.parse(args, { from: 'user' });
  return run.opts();
}

it('gives each worker of the Compose file a name and a volume of its own, and options that exist', () => {
  // Each variable takes its default, and one that has none a made-up value.
  const filled = compose.replaceAll(/\$\{\w+:([-?])([^}]*)\}/g, (_, sign, text) => (sign === '-' ? text : 'given'));
  const { postgres, ...workers } = parse(filled, { merge: true }).services;
  expect([postgres.environment.POSTGRES_PASSWORD, Object.keys(workers).length]).toEqual(['given', 3]);
  for (const [name, { command, environment, volumes }] of Object.entries<any>(workers)) {
    const options = optionsOf(command, environment);
    expect(options).toMatchObject({ name, supervise: true, database: expect.stringContaining('@postgres/') });
    expect(volumes).toContain(`${name}:${options.data}`);
  }
});

it('gives the pods of the StatefulSet options that exist, on the port and the volumes that they have', () => {
  const all = parseAllDocuments(kubernetes).map((document) => document.toJS());
  const [{ args, env, ports, volumeMounts }] = all.find(({ kind }) => kind === 'StatefulSet').spec.template.spec
    .containers;
  const options = optionsOf(args, Object.fromEntries(env.map(({ name, value }) => [name, value ?? 'given'])));
  expect(options).toMatchObject({ name: 'given', database: 'given', listen: { port: ports[0].containerPort } });
  expect(volumeMounts.map(({ mountPath }) => mountPath)).toEqual(
    expect.arrayContaining([options.data, options.secretsDir]),
  );
});
