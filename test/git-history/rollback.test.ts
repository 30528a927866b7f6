import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { cli } from '../support/cli.ts';
import { command, commandJson } from '../support/command.ts';
import { minimal } from '../support/config.ts';
import { gitIn, remoteRepository, repository } from '../support/files.ts';

const GOOD = { 'tasks/a.yaml': minimal('a'), 'tasks/gone.yaml': minimal('gone') };
const BAD = {
  'tasks/a.yaml': minimal('a', { every: '1s' }),
  'tasks/gone.yaml': null,
  'tasks/new.yaml': minimal('new'),
};
const refusal = (words) => ({ code: 2, stderr: expect.stringContaining(words) });

function afterBadCommit(more = {}) {
  const repo = repository(GOOD);
  return { ...repo, bad: repo.commit({ ...BAD, ...more }) };
}

it('writes a commit of config alone, and leaves other work as it is', async () => {
  const { directory, git, write, commit, first, bad } = afterBadCommit({
    'README.md': 'kept',
    'tasks/notes.txt': 'kept',
  });
  const tip = commit({ 'code.js': '' });
  write({ 'staged.txt': '', 'README.md': 'edited' });
  git('add', 'staged.txt');
  const status = git('status', '--porcelain');
  const result = await commandJson(directory, 'rollback');
  expect(result).toMatchObject({
    target: first,
    commit: git('rev-parse', 'HEAD'),
    pushed: false,
    added: ['gone'],
    removed: ['new'],
    changed: [{ id: 'a' }],
  });
  expect(git('diff', '--name-only', first, 'HEAD')).toBe('README.md\ncode.js\ntasks/notes.txt');
  expect([git('rev-parse', 'HEAD~', 'HEAD~2'), git('status', '--porcelain')]).toEqual([`${tip}\n${bad}`, status]);
});

it('takes a merge for one change, in a subdirectory', async () => {
  const { directory, git, commit } = repository({ 'ops/tasks/a.yaml': minimal('a') });
  git('checkout', '-qb', 'topic');
  for (const every of ['2s', '1s']) commit({ 'ops/tasks/a.yaml': minimal('a', { every }), 'tasks/other.yaml': every });
  git('checkout', '-q', 'main');
  const before = commit({ 'ops/tasks/b.yaml': minimal('b') });
  git('merge', '--no-edit', 'topic');
  expect(await commandJson(join(directory, 'ops'), 'rollback')).toMatchObject({ target: before });
  expect([git('diff', '--name-only', before, 'HEAD'), git('status', '--porcelain')]).toEqual(['tasks/other.yaml', '']);
});

it.each([
  ['rollback', ({ directory }) => command(directory, 'rollback')],
  ['revert', ({ git }) => git('revert', '--no-edit', 'HEAD')],
])('needs a revision after a %s', async (_, undo) => {
  const repo = afterBadCommit();
  await undo(repo);
  expect(await command(repo.directory, 'rollback')).toMatchObject(refusal('was itself a rollback'));
  expect(await command(repo.directory, 'rollback', '--task', 'a')).toMatchObject(refusal('was itself a rollback'));
  await command(repo.directory, 'rollback', repo.bad);
  expect(repo.git('diff', repo.bad)).toBe('');
});

it('leaves an invalid head, and will not go to one', async () => {
  const { directory, git, commit, first } = repository(GOOD);
  const invalid = commit({ 'tasks/a.yaml': minimal('a', { every: null, cron: '99 * * * *' }) });
  expect(await command(directory, 'rollback')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('HEAD is not valid'),
  });
  expect(await command(directory, 'rollback', invalid)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`valid is ${first.slice(0, 8)}`),
  });
  expect(git('diff', first)).toBe('');
});

it('removes a link that a commit added', async () => {
  const { directory, git, commit, first } = repository(GOOD);
  symlinkSync('a.yaml', join(directory, 'tasks/link.yaml'));
  commit();
  await command(directory, 'rollback');
  expect(git('diff', first, 'HEAD')).toBe('');
});

it.each([
  [['--dry-run'], 'This would roll the config back'],
  [['HEAD'], 'is already as at'],
])('%j writes nothing', async (args, words) => {
  const { directory, git, bad } = afterBadCommit();
  expect(await command(directory, 'rollback', ...args)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(words),
  });
  expect([git('rev-parse', 'HEAD'), git('status', '--porcelain')]).toEqual([bad, '']);
});

it('does not delete the config when its last change was its first', async () => {
  const { directory, commit } = repository({ 'README.md': '' });
  commit(GOOD);
  expect(await command(directory, 'rollback')).toMatchObject(refusal('would delete all of it'));
});

it.each([
  ['an edit', 'tasks/a.yaml', () => {}, 'uncommitted edits to tasks/a.yaml'],
  ['a staged edit', 'tasks/a.yaml', ({ git }) => git('add', '-A'), 'uncommitted edits'],
  ['an untracked file', 'tasks/gone.yaml', () => {}, 'uncommitted edits to tasks/gone.yaml'],
  ['an ignored file', 'tasks/gone.yaml', ({ write }) => write({ '.gitignore': 'gone.yaml' }), 'uncommitted edits'],
  [
    'an edit that git assumes away',
    'tasks/a.yaml',
    ({ git }) => git('update-index', '--assume-unchanged', 'tasks/a.yaml'),
    'assume-unchanged',
  ],
  ['a merge', 'tasks/a.yaml', ({ write, first }) => write({ '.git/MERGE_HEAD': first }), 'a merge is under way'],
])('does not overwrite %s', async (_, path, prepare, words) => {
  const repo = afterBadCommit();
  repo.write({ [path]: '# mine' });
  prepare(repo);
  expect(await command(repo.directory, 'rollback')).toMatchObject(refusal(words));
  expect([readFileSync(join(repo.directory, path), 'utf8'), repo.git('rev-parse', 'HEAD')]).toEqual([
    '# mine',
    repo.bad,
  ]);
});

it.each([
  [
    'the commit',
    ({ directory }) =>
      writeFileSync(join(directory, '.git/hooks/prepare-commit-msg'), '#!/bin/sh\nexit 1\n', { mode: 0o755 }),
  ],
  [
    'staging',
    ({ git, write }) => {
      write({ '.git/info/attributes': 'gone.yaml filter=broken' });
      git('config', 'filter.broken.required', 'true');
    },
  ],
  ['the lock', ({ write }) => write({ '.git/index.lock': '' })],
])('leaves all as it was when %s fails', async (_, sabotage) => {
  const repo = afterBadCommit();
  sabotage(repo);
  expect((await command(repo.directory, 'rollback')).code).toBe(2);
  expect(existsSync(join(repo.directory, 'tasks/gone.yaml'))).toBe(false);
  expect([repo.git('status', '--porcelain'), repo.git('rev-parse', 'HEAD')]).toEqual(['', repo.bad]);
});

describe('--push', () => {
  function pushed() {
    const repo = remoteRepository(GOOD);
    return { ...repo, bad: repo.push(BAD), tip: () => gitIn(repo.bare)('rev-parse', 'main') };
  }

  it('shows the plan and pushes, with no question when there is no terminal', async () => {
    const { directory: cwd, git, tip, first } = pushed();
    expect(await cli(['rollback', '--push'], { cwd })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/every: 1s → 1m.*and pushed it/s),
    });
    expect(git('diff', first, tip())).toBe('');
  });

  it('refuses a clone that is behind', async () => {
    const { directory, git, push, bad, tip } = pushed();
    const theirs = push({ 'README.md': '' });
    git('reset', '--hard', bad);
    expect(await command(directory, 'rollback', '--push')).toMatchObject(refusal('pull first'));
    expect([tip(), git('rev-parse', 'HEAD')]).toEqual([theirs, bad]);
  });

  it('publishes no other commit', async () => {
    const { directory, commit, bad, tip } = pushed();
    commit({ 'draft.txt': '' });
    expect(await command(directory, 'rollback', '--push')).toMatchObject(refusal('would publish too'));
    expect(tip()).toBe(bad);
  });

  it('never forces, though told to by the configuration and overtaken by another push', async () => {
    const { directory, git, bad, tip } = pushed();
    const theirs = git('commit-tree', '-p', bad, '-m', 'Theirs', 'HEAD^{tree}');
    git('config', 'remote.origin.push', '+refs/heads/*:refs/heads/*');
    writeFileSync(join(directory, '.git/hooks/post-commit'), `#!/bin/sh\ngit push -q origin ${theirs}:main\n`, {
      mode: 0o755,
    });
    expect(await command(directory, 'rollback', '--push')).toMatchObject(refusal('committed here, but not pushed'));
    expect(tip()).toBe(theirs);
  });
});
