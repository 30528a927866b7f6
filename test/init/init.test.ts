import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { cli, ROOT } from '../support/cli.ts';
import { repository, scratch, writeFiles } from '../support/files.ts';
import { execute, initialised, newTask, pack, read, readYaml } from './support.ts';

const json = async (cwd, ...args) => (await cli([...args, '--format', 'json'], { cwd })).json();

test('a directory that did not exist passes lint and test, also with tasks of four fields', async () => {
  const parent = scratch();
  const directory = join(parent, 'new/config');
  const { code, stdout } = await cli(['init', '-C', 'new/config'], { cwd: parent });
  expect(code).toBe(0);
  expect(stdout).toContain('git -C new/config init');
  expect(stdout).toContain('watchbill -C new/config lint');
  expect(await json(directory, 'lint')).toEqual({ tasks: 1, findings: [] });

  writeFiles(directory, {
    'tasks/more.yaml': [
      newTask('shop'),
      newTask('blog', { every: '1m' }),
      newTask('report', { every: undefined, cron: '*/5 * * * *' }),
    ],
  });
  expect(await json(directory, 'lint')).toEqual({ tasks: 4, findings: [] });
  expect(await json(directory, 'test')).toMatchObject({ passed: 2, failed: 0 });
});

test.for(['watchbill.yaml', 'tasks/example.yaml'])('%s names an editor schema that accepts it', async (path) => {
  const file = join((await initialised()).directory, path);
  const [, schema] = /^# yaml-language-server: \$schema=(.+)/.exec(read(file)) ?? [];
  const accepts = new Ajv({ strict: false, inlineRefs: false, code: { optimize: false } }).compile(
    JSON.parse(read(dirname(file), schema)),
  );
  expect(accepts(readYaml(file))).toBe(true);
  expect(accepts({ ...readYaml(file), misspelt: 1 })).toBe(false);
});

test('each config in a subdirectory gets its own workflow at the root', async () => {
  const { directory } = repository();
  const places = ['ops/monitoring', "it's: #1", '監視', '監査', 'true'];
  const jobs: string[] = [];
  for (const place of places) {
    const { created } = await json(directory, 'init', '-C', place);
    const workflow = readYaml(
      directory,
      created.find((path) => path.startsWith('.github/workflows/')),
    );
    jobs.push(...Object.keys(workflow.jobs));
    expect(workflow.jobs[jobs.at(-1) ?? ''].steps.at(-1).with.directory).toBe(place);
    expect(existsSync(join(directory, place, '.github'))).toBe(false);
  }
  expect(new Set(jobs).size).toBe(places.length);
  expect(jobs.filter((job) => !/^[\w-]+$/.test(job))).toEqual([]);
});

test('a second init keeps edits, and does not bring back the example', async () => {
  const { directory, commit, git } = await initialised();
  commit({ 'watchbill.yaml': 'version: 1\n', tasks: null, '.github/workflows/watchbill.yaml': '# ours\n' });
  const { created, kept } = await json(directory, 'init');
  expect(created).toEqual([]);
  expect(kept).toContain('.github/workflows/watchbill.yaml');
  expect(git('status', '--porcelain')).toBe('');
});

test('tasks with no settings get settings and a word about it, but no example', async () => {
  const directory = scratch({ 'tasks/shop.yaml': newTask('shop') });
  expect((await cli(['init'], { cwd: directory })).stdout).toContain('now apply to the tasks that you had');
  expect(await json(directory, 'lint')).toEqual({ tasks: 1, findings: [] });
});

test('nothing is written through a link that stands where a file would go', async () => {
  const [directory, elsewhere] = [scratch(), scratch()];
  symlinkSync(join(elsewhere, 'pipeline'), join(directory, '.gitlab-ci.yml'));
  expect((await json(directory, 'init', '--ci', 'gitlab')).kept).toEqual(['.gitlab-ci.yml']);
  expect(readdirSync(elsewhere)).toEqual([]);
});

test.for([
  [{ '.github': '' }, [], 'a file is in the way'],
  [{ tasks: '' }, [], 'a file is in the way'],
  [{ taken: '' }, ['-C', 'taken'], 'is not a directory'],
  [{ taken: '' }, ['-C', 'taken/below'], 'a file is in the way'],
  [{}, ['-C', '$HOME'], 'as a variable'],
  [{}, ['--ci', 'jenkins'], 'github, gitlab, none'],
] as const)('with %j and %j it stops before it writes a file', async ([files, args, message]) => {
  const { directory, git } = repository(files);
  const { code, stderr } = await cli(['init', ...args], { cwd: directory });
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(git('status', '--porcelain')).toBe('');
});

test('--ci none writes nothing outside the config directory', async () => {
  const { directory } = await initialised('-C', 'ops', '--ci', 'none');
  expect(readdirSync(directory).toSorted()).toEqual(['.git', 'ops']);
});

test.for([
  ['git@gitlab.example.com:ops/config.git', 'gitlab'],
  ['https://gitlab.example.com/ops/config.git', 'gitlab'],
  ['https://git.example.com/ops/gitlab-checks.git', 'github'],
])('with the origin %s the CI is %s', async ([origin, ci]) => {
  const { directory, git } = repository();
  git('remote', 'add', 'origin', origin);
  expect((await json(directory, 'init')).ci).toBe(ci);
});

test('a GitLab pipeline that exists is kept, and the output says what to include', async () => {
  const { directory } = repository({ '.gitlab-ci.yml': 'build: { script: [make] }\n' });
  expect((await cli(['init'], { cwd: directory })).stdout).toContain('Add "- local: .gitlab/watchbill.yml"');
  expect(read(directory, '.gitlab-ci.yml')).toBe('build: { script: [make] }\n');
});

test('the packed package holds all that init copies', async () => {
  // A copy with no scripts, since packing would otherwise rebuild dist/ under the other tests.
  const copy = scratch({ 'package.json': JSON.stringify({ ...JSON.parse(read(ROOT, 'package.json')), scripts: {} }) });
  for (const name of ['ci', 'dist', 'schemas', '.gitignore'])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  const unpacked = scratch();
  execFileSync('tar', ['-xzf', pack(copy), '-C', unpacked]);
  symlinkSync(join(ROOT, 'node_modules'), join(unpacked, 'node_modules'));

  for (const ci of ['github', 'gitlab']) {
    const args = [join(unpacked, 'package/dist/cli/main.js'), 'init', '--ci', ci];
    expect(await execute(process.execPath, args, { cwd: scratch() })).toMatchObject({ code: 0, stderr: '' });
  }
});
