import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runtime } from '../support/cli.ts';
import { gitIn, remoteRepository, repository, scratch } from '../support/files.ts';

const task = (id, more = '') => `# About ${id}\n- id: ${id}\n  every: 1h\n  heartbeat: {}\n${more}`;
const [A, B] = [task('a'), task('b')];
const disable = (id) => [{ op: 'disable', ids: [id] }];

async function editing(source, ...args) {
  const watchbill = await runtime(source, { args });
  const send = async (path, body): Promise<any> => {
    const reply = await watchbill.post(path, body);
    return { status: reply.status, ...((await reply.json()) as object) };
  };
  return { ...watchbill, plan: (body) => send('/edits/plan', body), submit: (body) => send('/edits', body) };
}

function hook(gitDir, name, script) {
  writeFileSync(join(gitDir, 'hooks', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

function saved(patch) {
  return join(scratch({ 'edit.patch': patch }), 'edit.patch');
}

it('pushes one commit to a new branch, refuses to undo a change, and rolls back', async () => {
  const repo = remoteRepository({ 'ops/tasks/a.yaml': A + B });
  chmodSync(join(repo.directory, 'ops/tasks/a.yaml'), 0o755);
  const first = repo.push({});
  const remote = gitIn(repo.bare);
  hook(
    repo.bare,
    'post-receive',
    'read old new ref; echo "  https://git.example.com/ops/compare/main...${ref#refs/heads/}"',
  );
  const watchbill = await editing(repo.url, '--path', 'ops', '--allow-push');
  await watchbill.applied(first);

  expect((await watchbill.get('/templates')).items.map(({ name }) => name)).toContain('watchbill/website');
  const source = await watchbill.get('/tasks/b/source');
  expect(source).toMatchObject({
    file: 'tasks/a.yaml',
    line: 5,
    base: first,
    text: '# About b\nid: b\nevery: 1h\nheartbeat: {}\n',
  });
  const request = { base: first, edits: [{ op: 'edit', id: 'b', text: source.text.replace('1h', '2h') }] };
  expect(await watchbill.plan(request)).toMatchObject({
    refusal: null,
    delivery: 'branch',
    plan: { changed: { items: [{ id: 'b', fields: { items: [{ path: 'every', from: '1h', to: '2h' }] } }] } },
    diff: expect.stringContaining('-  every: 1h\n+  every: 2h\n'),
  });
  expect(remote('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');

  // Somebody else changes the other task, and the runtime has not polled since.
  const second = repo.push({ 'ops/tasks/a.yaml': task('a', '  name: A\n') + B });
  const made = await watchbill.submit({ ...request, message: 'Slow b down\n\nIt is noisy.', actor: 'Zoë <z>' });
  expect(made).toMatchObject({ status: 200, base: second, delivery: 'branch', pushError: null });
  expect(made.branch).toMatch(/^watchbill-edit\/slow-b-down-[0-9a-f]{8}$/);
  expect(made.pullRequestUrl).toBe(`https://git.example.com/ops/compare/main...${made.branch}`);
  expect(remote('log', '-1', '--format=%H %P %an|%B', made.branch)).toBe(
    `${made.commit} ${second} Zoë z|Slow b down\n\nIt is noisy.`,
  );
  expect(remote('show', `${made.branch}:ops/tasks/a.yaml`)).toBe(
    (task('a', '  name: A\n') + B.replace('1h', '2h')).trim(),
  );
  expect(remote('ls-tree', '-r', made.branch)).toMatch(/^100755 /);
  expect(remote('rev-parse', 'main')).toBe(second);
  expect((await watchbill.get('/events')).items).toContainEqual(
    expect.objectContaining({ kind: 'action.edit', text: `proposed "Slow b down" on the branch ${made.branch}` }),
  );

  for (const [body, status, words] of [
    [{ base: first, edits: disable('a') }, 409, 'a changed after'],
    [{ base: first, edits: [{ op: 'rollback' }] }, 409, 'the config changed after'],
    [{ edits: [{ op: 'enable', ids: ['a'] }] }, 409, 'this changes nothing'],
    [{ edits: [{ op: 'set', ids: ['a'], path: 'every', value: 'soon' }] }, 409, 'the result is not valid'],
    [{ edits: disable('nope') }, 404, 'no task has the id nope'],
    [{ edits: [{ op: 'rollback', to: '--all' }] }, 404, 'git knows no revision'],
    [{ edits: [{ op: 'edit', id: 'a' }] }, 400, 'must have text'],
    [{ edits: [{ op: 'rollback', ids: ['a'] }] }, 400, 'which rollback does not take'],
  ] as const)
    expect(await watchbill.submit(body)).toEqual({ status, error: expect.stringContaining(words) });

  const alone = await watchbill.plan({ edits: [{ op: 'rollback', id: 'a' }] });
  expect(alone).toMatchObject({ target: first, diff: expect.stringContaining('\n-  name: A\n') });
  const back = await watchbill.submit({ edits: [{ op: 'rollback' }] });
  expect(remote('diff', first, back.branch)).toBe('');
  expect(remote('log', '-1', '--format=%B', back.branch)).toContain(`\n\nWatchbill-Rollback: ${first}`);
  remote('update-ref', 'refs/heads/main', back.commit);
  expect((await watchbill.submit({ edits: [{ op: 'rollback' }] })).error).toContain('was itself a rollback');

  hook(repo.bare, 'pre-receive', 'echo "no pushes from https://bot:hunter2@git.example.com/"; exit 1');
  const refused = await watchbill.submit({ edits: disable('a') });
  expect(refused).toMatchObject({
    delivery: 'patch',
    branch: null,
    commit: null,
    patch: expect.stringContaining('+  enabled: false'),
  });
  expect(refused.pushError).toContain('no pushes from https://git.example.com/');
  expect(watchbill.logText()).not.toContain('hunter2');
});

it('gives a patch that git am and git apply take, and writes nothing, unless it may push', async () => {
  const windows = `\uFEFF${B.replaceAll('\n', '\r\n').trimEnd()}`;
  const repo = repository({ 'ops/tasks/a.yaml': A, 'ops/tasks/bé [1].yaml': windows, 'ops/tasks/c.yaml': task('c') });
  const watchbill = await editing(join(repo.directory, 'ops'));
  const objects = repo.git('count-objects');
  const edits = [
    { op: 'disable', ids: ['a', 'b'] },
    { op: 'delete', ids: ['c'] },
    { op: 'create', file: 'tasks/new/d.yml', text: task('d') },
  ];
  expect((await watchbill.plan({ edits })).diff).toContain('+  enabled: false\n\\ No newline');
  const made = await watchbill.submit({
    edits,
    actor: 'Zoë',
    message: 'Tidy ✓\n\nFrom: x <x@y>\n---\ndiff --git a/x b/x\nend',
  });
  expect(made).toMatchObject({ delivery: 'patch', branch: null, pushError: null, patchName: 'tidy.patch' });
  expect([repo.git('count-objects'), repo.git('branch')]).toEqual([objects, '* main']);

  repo.git('apply', '--index', saved(made.patch));
  const tree = repo.git('write-tree');
  repo.git('reset', '--hard');
  repo.git('am', saved(made.patch));
  expect(repo.git('log', '-1', '--format=%T %an|%B')).toMatch(new RegExp(`^${tree} Zoë\\|Tidy ✓\n.*end$`, 's'));
  expect(readFileSync(join(repo.directory, 'ops/tasks/bé [1].yaml'), 'utf8')).toBe(`${windows}\r\n  enabled: false`);
  await watchbill.applied(repo.git('rev-parse', 'HEAD'));
  expect(await watchbill.ids()).toEqual(['a', 'b', 'd']);
});

it("leaves a clone's checkout alone, mends an invalid head, and publishes no commit but its own", async () => {
  const repo = repository({ 'tasks/a.yaml': A + B });
  const broken = repo.commit({ 'tasks/a.yaml': A.replace('1h', 'soon') + B });
  repo.git('switch', '-qc', 'mine');
  repo.commit({ 'tasks/mine.yaml': task('mine') });
  repo.write({ 'tasks/a.yaml': 'half done', 'staged.txt': 'x' });
  repo.git('add', 'staged.txt');
  const state = () => [repo.git('status', '--porcelain', '--branch'), repo.git('rev-parse', 'HEAD', 'main')];
  const before = state();
  const watchbill = await editing(repo.directory, '--branch', 'main', '--allow-push');

  expect(await watchbill.plan({ edits: disable('b') })).toMatchObject({
    refusal: expect.stringContaining('not valid: tasks/a.yaml:3'),
  });
  expect(await watchbill.plan({ edits: [{ op: 'rollback' }] })).toMatchObject({ target: repo.first, refusal: null });
  const edits = [{ op: 'set', ids: ['a'], path: 'every', value: '2h' }];
  const local = await watchbill.submit({ edits });
  expect(local).toMatchObject({
    remote: null,
    pullRequestUrl: null,
    plan: { changed: { items: [{ fields: { items: [{ from: '1h', to: '2h' }] } }] } },
  });
  expect(repo.git('rev-parse', `${local.branch}^`)).toBe(broken);
  expect(repo.git('for-each-ref', '--format=%(refname:short)').split('\n')).toEqual(['main', 'mine', local.branch]);
  expect(state()).toEqual(before);

  const bare = scratch();
  gitIn(bare)('init', '--bare');
  repo.git('remote', 'add', 'origin', bare);
  expect((await watchbill.submit({ edits })).pushError).toContain('main has commits that origin lacks');
  repo.git('push', 'origin', 'main');
  const pushed = await watchbill.submit({ edits, message: 'Again' });
  expect(gitIn(bare)('rev-parse', pushed.branch)).toBe(pushed.commit);
});

it('always gives a patch with --worktree', async () => {
  const repo = repository({ 'ops/tasks/a.yaml': A });
  const watchbill = await editing(repo.directory, '--path', 'ops', '--worktree', '--allow-push');
  const made = await watchbill.submit({ edits: disable('a') });
  expect(made).toMatchObject({ base: null, delivery: 'patch', pushError: null });
  repo.git('apply', saved(made.patch));
  expect(readFileSync(join(repo.directory, 'ops/tasks/a.yaml'), 'utf8')).toBe(`${A}  enabled: false\n`);
  expect((await watchbill.plan({ edits: [{ op: 'rollback' }] })).error).toContain('no revisions');
});
