import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'yaml';
import { BIN, cli } from '../support/cli.ts';
import { repository, scratch } from '../support/files.ts';

export const read = (...parts) => readFileSync(join(...parts), 'utf8');
export const readYaml = (...parts) => parse(read(...parts));

export const newTask = (id, more = {}) => ({
  id,
  description: `The ${id} answers`,
  every: '30s',
  http: { url: `http://127.0.0.1/${id}` },
  ...more,
});

/** Runs a program to its end without blocking, so that a server in the test can answer it. */
export async function execute(program, args, { cwd, env }: any) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { stdout, stderr, code };
}

/** A repository whose first commit is what `init` wrote. */
export async function initialised(...args) {
  const work = repository();
  await cli(['init', ...args], { cwd: work.directory });
  return { ...work, first: work.commit() };
}

/** A directory with a `watchbill` command that runs this build. */
export function commandDirectory() {
  const directory = scratch({
    watchbill: `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`,
    'package.json': JSON.stringify({ name: 'watchbill', version: '0.0.0', bin: 'watchbill' }),
  });
  chmodSync(join(directory, 'watchbill'), 0o755);
  return directory;
}

export function offlineNpm() {
  return { npm_config_offline: 'true', npm_config_update_notifier: 'false', npm_config_cache: scratch() };
}

/** What `npm pack` would make of {@link commandDirectory}, in a hundredth of the time. */
export function commandPackage() {
  const [directory, tarball] = [commandDirectory(), join(scratch(), 'watchbill.tgz')];
  execFileSync('tar', ['-czf', tarball, '-C', dirname(directory), basename(directory)]);
  return tarball;
}

export function pack(directory) {
  const env = { ...process.env, ...offlineNpm() };
  return join(directory, execFileSync('npm', ['pack', '--silent'], { cwd: directory, env, encoding: 'utf8' }).trim());
}
