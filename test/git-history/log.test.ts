import { join } from 'node:path';
import { expect, it } from 'vitest';
import { command, commandJson } from '../support/command.ts';
import { minimal } from '../support/config.ts';
import { repository, scratch } from '../support/files.ts';

/** Each entry as `subject: changes`. */
async function logged(directory, ...args) {
  return (await commandJson(directory, 'log', ...args)).items.map(({ message, added, removed, changed }) => {
    const fields = changed.flatMap((task) => task.fields.map(({ path, to }) => `${task.id}.${path}=${to}`));
    return `${message.trim()}: ${[...added.map((id) => `+${id}`), ...removed.map((id) => `-${id}`), ...fields].join(' ')}`;
  });
}

it('says who changed which field', async () => {
  const { directory, git, commit } = repository({ 'tasks/a.yaml': minimal() });
  const id = commit({ 'tasks/a.yaml': minimal('a', { every: '2m' }) }, 'Slow down\n\nIt costs too much.');
  expect((await command(directory, 'log', '--limit', '1')).stdout).toBe(
    `${id.slice(0, 8)} ${git('log', '-1', '--format=%aI')} Ada Author <ada@example.com>\nSlow down\n~ a\n    every: 1m → 2m\n\n`,
  );
});

it('follows a task through a move, a template, a rename and its removal, in a subdirectory', async () => {
  const settings = (timeout) => ({ 'ops/watchbill.yaml': { templates: { web: { timeout } } } });
  const [a, b] = [minimal('a', { extends: 'web' }), minimal('b', { extends: 'web', previousIds: ['a'] })];
  const { directory, commit } = repository({ ...settings('1s'), 'ops/tasks/a.yaml': [a, minimal('z')] });
  commit({ 'ops/tasks/a.yaml': minimal('z', { every: '2m' }), 'ops/tasks/東 京.yaml': a }, 'Move');
  commit(settings('2s'), 'Template');
  commit({ 'tasks/a.yaml': minimal('b') }, 'Elsewhere');
  commit({ 'ops/tasks/東 京.yaml': b }, 'Rename');
  commit({ 'ops/tasks/東 京.yaml': null }, 'Remove');
  const later = ['Remove: -b', 'Rename: +b -a', 'Template: a.timeout=2s'];
  expect(await logged(join(directory, 'ops'), 'b')).toEqual([...later, 'Add the config: +a']);
  expect(await logged(join(directory, 'ops'))).toEqual([...later, 'Move: z.every=2m', 'Add the config: +a +z']);
});

it("credits a branch's commit with its change, and the merge only with its own", async () => {
  const { directory, git, commit } = repository({ 'tasks/a.yaml': minimal('a'), 'tasks/b.yaml': minimal('b') });
  git('checkout', '-qb', 'topic');
  commit({ 'tasks/a.yaml': minimal('a', { every: '2m' }) }, 'Branch');
  git('checkout', '-q', 'main');
  commit({ 'tasks/c.yaml': minimal('c') }, 'Main');
  git('merge', '--no-commit', 'topic');
  commit({ 'tasks/b.yaml': minimal('b', { every: '3m' }) }, 'Merge');
  expect((await logged(directory)).toSorted()).toEqual([
    'Add the config: +a +b',
    'Branch: a.every=2m',
    'Main: +c',
    'Merge: b.every=3m',
  ]);
  expect(await logged(directory, 'a')).toEqual(['Branch: a.every=2m', 'Add the config: +a']);
});

it('puts the changes of an invalid commit down to the one that mends it', async () => {
  const { directory, commit } = repository({ 'tasks/shop.yaml': minimal('shop') });
  commit({ 'tasks/shop.yaml': minimal('shop', { every: '2m' }), 'tasks/b.yaml': '[' }, 'Break');
  commit({ 'tasks/b.yaml': null }, 'Mend');
  expect(await logged(directory, 'shop')).toEqual(['Mend: shop.every=2m', 'Add the config: +shop']);
});

it('finds a task whose id comes from a matrix', async () => {
  const task = (regions) => ({ 'tasks/a.yaml': minimal('web-${{ matrix.region }}', { matrix: { region: regions } }) });
  const { directory, commit } = repository(task(['eu']));
  commit(task(['eu', 'us']), 'Expand');
  expect(await logged(directory, 'web-us')).toEqual(['Expand: +web-us']);
});

it('says when a shallow clone hides the real author', async () => {
  const clone = scratch();
  const { directory, git } = repository({ 'tasks/a.yaml': minimal() });
  git('clone', '--depth=1', `file://${directory}`, clone);
  expect((await command(clone, 'log')).stderr).toContain('shallow');
});

it.each([
  [{ 'tasks/a.yaml': minimal('shop') }, ['shoq'], 'did you mean shop?'],
  [{ 'README.md': '' }, [], 'no commit has a valid config'],
])('has nothing to show: %#', async (files, args, words) => {
  expect(await command(repository(files).directory, 'log', ...args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(words),
  });
});
