import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { command, commandJson } from '../support/command.ts';
import { minimal } from '../support/config.ts';
import { repository } from '../support/files.ts';

const alone = (id, every = '1m', more = '') => `id: ${id}\nevery: ${every}\nhttp: { url: "http://x/" }\n${more}`;
const item = (...args: Parameters<typeof alone>) => `- ${alone(...args).replaceAll(/\n(?=.)/g, '\n  ')}`;
const inTasks = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`tasks/${name}.yaml`, text]));
const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
const flow = (id, every) => `{ id: ${id}, every: ${every}, http: { url: "http://x/" } }`;
const TESTS = 'tests: [{ name: up, response: {}, outcome: ok }]\n';

it.each([
  ['has a file of its own', { a: `# old\n${alone('a')}` }, { a: alone('a', '1s') }, { a: `# old\n${alone('a')}` }],
  [
    'changed with a neighbour',
    { a: item('a', '1m # why') + item('b') },
    { a: item('a', '1s') + item('b', '2s') },
    { a: item('a', '1m # why') + item('b', '2s') },
  ],
  [
    'has a neighbour that gained a comment and tests',
    { a: item('a') + item('b') },
    { a: `${item('a', '1s')}\n# About b\n${item('b', '1m', TESTS)}` },
    { a: `${item('a')}\n# About b\n${item('b', '1m', TESTS)}` },
  ],
  [
    'is in a Windows file',
    { a: windows(item('a') + item('b')) },
    { a: windows(item('a', '1s') + item('b', '2s')) },
    { a: windows(item('a') + item('b', '2s')) },
  ],
  ['moved into a list', { a: alone('a') }, { a: null, b: item('b') + item('a', '1s') }, { b: item('b') + item('a') }],
  [
    'was added to a list',
    { a: item('b') },
    { a: `${item('a')}# About b\n${item('b', '2s')}` },
    { a: `# About b\n${item('b', '2s')}` },
  ],
  [
    'was added to a flow list',
    { a: `[${flow('b', '1m')}]` },
    { a: `[${flow('a', '1m')},${flow('b', '2s')}]` },
    { a: `[${flow('b', '2s')}]` },
  ],
  ['was added as a file', { b: alone('b') }, { a: alone('a') }, { b: alone('b') }],
  ['was removed from a list', { a: item('a') + item('b') }, { a: item('b') }, { a: item('a') + item('b') }],
  [
    'was removed while a neighbour changed',
    { a: item('a') + item('b') },
    { a: item('b', '2s') },
    { a: `${item('b', '2s')}---\n${alone('a')}` },
  ],
  ['was renamed', { a: alone('old') }, { a: alone('a', '1m', 'previousIds: [old]\n') }, { a: alone('old') }],
])('restores a task that %s', async (_, before, after, expected) => {
  const { directory, commit, git } = repository(inTasks(before));
  commit(inTasks(after));
  expect(await command(directory, 'rollback', '--task', 'a')).toMatchObject({ code: 0, stderr: '' });
  const onDisk = readdirSync(join(directory, 'tasks')).map((name) => [
    `tasks/${name}`,
    readFileSync(join(directory, 'tasks', name), 'utf8'),
  ]);
  expect([Object.fromEntries(onDisk), git('status', '--porcelain')]).toEqual([inTasks(expected), '']);
});

it("goes back to before the task's own last change, and spells out what the defaults gave it then", async () => {
  const { directory, commit, first } = repository({
    'watchbill.yaml': { defaults: { timeout: '1s' } },
    'tasks/a.yaml': item('a') + item('b'),
  });
  commit({ 'watchbill.yaml': { defaults: { timeout: '2s', runbook: 'Ask' } } });
  commit({ 'tasks/c.yaml': alone('c') });
  const fields = [
    { path: 'timeout', from: '2s', to: '1s' },
    { path: 'runbook', from: 'Ask', to: null },
  ];
  expect(await commandJson(directory, 'rollback', '--task', 'a')).toMatchObject({
    target: first,
    added: [],
    removed: [],
    changed: [{ id: 'a', fields }],
  });
});

const matrix = (every) => minimal('${{ matrix.id }}', { every, matrix: { id: ['a', 'b'] } });

it.each([
  ['shares a matrix', matrix('1m'), matrix('1s'), 'it shares its text with b'],
  ['another now depends on', minimal('b'), [minimal('a'), minimal('b', { dependsOn: ['a'] })], 'no task has the id a'],
  ['never existed', minimal('b'), minimal('c'), 'no commit on this branch has a task with the id a'],
])('refuses a task that %s', async (_, before, after, words) => {
  const { directory, commit, git } = repository({ 'tasks/a.yaml': before });
  const head = commit({ 'tasks/a.yaml': after });
  expect(await command(directory, 'rollback', '--task', 'a')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(words),
  });
  expect([git('rev-parse', 'HEAD'), git('status', '--porcelain')]).toEqual([head, '']);
});
