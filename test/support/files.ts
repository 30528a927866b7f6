import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';

/** A directory that is removed after the test. */
export function scratch(files = {}, atEnd: any = onTestFinished) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'watchbill-test-')));
  atEnd(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  writeFiles(directory, files);
  return directory;
}

export function bytesOf(content) {
  return Buffer.from(typeof content === 'string' || Buffer.isBuffer(content) ? content : stringify(content));
}

/** Text and bytes are written as they are, other data as YAML. Null deletes. */
export function writeFiles(directory, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    if (content === null) rmSync(join(directory, path), { recursive: true });
    else writeFileSync(join(directory, path), bytesOf(content));
  }
}

export function gitIn(directory) {
  return (...args) => execFileSync('git', args, { cwd: directory, encoding: 'utf8', stdio: 'pipe' }).trim();
}

export function repository(files?) {
  const directory = scratch();
  const git = gitIn(directory);
  const commit = (changes = {}, message = 'Change the config') => {
    writeFiles(directory, changes);
    git('add', '-A');
    git('commit', '--allow-empty', '-qm', message);
    return git('rev-parse', 'HEAD');
  };
  git('init', '-q', '-b', 'main');
  const first = files && commit(files, 'Add the config');
  return { directory, git, commit, first, write: (changes) => writeFiles(directory, changes) };
}

/** A bare repository, with a clone that pushes each commit to it. */
export function remoteRepository(files) {
  const work = repository(files);
  const bare = join(scratch(), 'config.git');
  work.git('clone', '-q', '--bare', '.', bare);
  work.git('remote', 'add', 'origin', bare);
  work.git('push', '-qu', 'origin', 'main');
  const push = (changes, message?) => {
    const commit = work.commit(changes, message);
    work.git('push', '-q', 'origin', 'HEAD');
    return commit;
  };
  return { ...work, bare, url: `file://${bare}`, push };
}

/** The path of a program that a suite needs. Without it the suite is skipped, except in CI. */
export function programOrSkip(name, context) {
  const found = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
    .map((each) => join(each, name))
    .find((path) => existsSync(path));
  if (!found && process.env.CI) throw new Error(`${name} must be installed in CI`);
  if (!found) console.warn(`skipped "${context.task.name}": ${name} is not installed`);
  return found ?? context.skip(`${name} is not installed`);
}
