import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { cli, runtime } from '../support/cli.ts';
import { repository, scratch } from '../support/files.ts';
import { livePids, pidsFile, pidsIn } from '../support/processes.ts';

const program = (id, command, more = {}) => ({ id, every: '1000d', exec: { command, ...more } });
const args = ['--allow-exec'];

it('runs scripts from the applied revision, so that an edit changes their task and a rollback restores it', async () => {
  const repo = repository({
    'ops/tasks/a.yaml': [program('a', ['./checks/a.sh']), program('b', 'sh checks/b.sh')],
    'ops/checks/a.sh': '\uFEFF#!/bin/sh\r\n# unlike b.sh\r\n. "$(dirname "$0")/lib.sh"\r\n',
    'ops/checks/lib.sh': 'echo one',
    'ops/checks/b.sh': 'echo other',
  });
  const inRepo = (...words) => cli(['-C', join(repo.directory, 'ops'), ...words, '--format', 'json']);
  let watchbill = await runtime(join(repo.directory, 'ops'), { args });
  const outputs = async (id) => (await watchbill.runs(id)).map(({ output }) => output).toReversed();
  await expect.poll(() => outputs('a')).toEqual(['one']);

  repo.write({ 'ops/checks/lib.sh': 'echo two' });
  await watchbill.post('/tasks/a/trigger');
  await expect.poll(() => outputs('a')).toEqual(['one', 'one']);
  expect((await inRepo('plan', '--base', 'HEAD', '--probe')).json()).toMatchObject({
    changed: [{ id: 'a', fields: [{ path: 'scripts.checks/lib.sh' }] }],
    probes: [{ verdict: 'not run, since it runs a program (see --allow-exec)' }],
  });
  expect((await inRepo('check', 'a', '--allow-exec')).json().runs).toMatchObject([{ output: 'two' }]);
  const edit = repo.commit();
  await expect.poll(() => outputs('a')).toEqual(['one', 'one', 'two']);
  expect((await inRepo('log', 'a')).json().items[0].commit).toBe(edit);

  repo.write({ 'ops/checks/lib.sh': 'echo unsaved' });
  expect((await inRepo('rollback')).stderr).toContain('uncommitted edits among checks/lib.sh');
  repo.git('checkout', '.');
  expect((await inRepo('rollback')).code).toBe(0);
  await expect.poll(() => outputs('a')).toEqual(['one', 'one', 'two', 'one']);
  expect((await inRepo('rollback', edit, '--task', 'a')).code).toBe(0);
  await expect.poll(async () => (await outputs('a')).slice(4)).toEqual(['two']);

  watchbill = await watchbill.restart(
    'SIGTERM',
    () => void repo.commit({ 'ops/checks': null, 'ops/tasks/b.yaml': '[' }),
  );
  await expect.poll(async () => (await watchbill.post('/tasks/a/trigger')).status).toBe(200);
  await expect.poll(async () => (await outputs('a')).slice(4)).toEqual(['two', 'two']);
  expect(await outputs('b')).toEqual(['other']);
  expect((await watchbill.get('/tasks/b')).definition.scripts).toEqual({
    'checks/b.sh': expect.stringMatching(/^\w{12}$/),
  });
});

it('takes the same files from a commit as from the disk, and none that is hidden or outside', async () => {
  const outside = scratch({ key: 'secret' });
  const repo = repository();
  repo.write({
    'tasks/a.yaml': program('a', ['sh', 'my checks/prüfen.sh', '.env', 'out', 'link', 'dangling', '../key'], {
      files: ['lib/'],
    }),
    'my checks/prüfen.sh': 'find . -type f | sort | xargs echo',
    'lib/deep/x.py': '',
    'lib/.hidden': '',
    '.env': '',
    unused: '',
  });
  for (const [to, name] of [
    [join(outside, 'key'), 'out'],
    ['unused', 'link'],
    ['nowhere', 'dangling'],
  ])
    symlinkSync(to, join(repo.directory, name));
  repo.commit();
  const inRepo = async (...words) => (await cli(['-C', repo.directory, ...words, '--format', 'json'])).json();
  expect((await inRepo('check', '--allow-exec')).runs).toMatchObject([
    { output: './lib/deep/x.py ./link ./my checks/prüfen.sh' },
  ]);
  expect((await inRepo('plan', '--base', 'HEAD')).changed).toEqual([]);

  repo.write({
    'tasks/a.yaml': [program('a', 'true', { files: ['lbi'] }), program('b', 'sh big.sh')],
    'big.sh': ' '.repeat(1_100_000),
  });
  expect((await inRepo('validate')).findings).toMatchObject([
    { message: 'the config directory has no file at lbi' },
    { message: 'its scripts, of which big.sh is the largest, are over the limit of 1MiB' },
  ]);
});

it.each(['SIGKILL', 'SIGTERM', 'removal'])('leaves nothing of a stubborn program after %s', async (end) => {
  const [pids, where] = [pidsFile(), pidsFile()];
  const stubborn = program('a', `trap '' TERM; echo "$TMPDIR" > ${where}; sleep 60 & echo $! $$ $PPID > ${pids}; wait`);
  const repo = repository({
    'tasks/a.yaml': { ...stubborn, timeout: end === 'removal' ? '2s' : '1m' },
    'tasks/b.yaml': program('b', 'true'),
  });
  const watchbill = await runtime(repo.directory, { args });
  await expect.poll(() => pidsIn(pids)).toHaveLength(3);
  if (end === 'removal') repo.commit({ 'tasks/a.yaml': null });
  else await watchbill.stop(end);
  await expect.poll(() => [livePids(pids), existsSync(readFileSync(where, 'utf8').trim())]).toEqual([[], false]);
});

it('leaves no descriptor of a finished program for the end of its thread to close again', async () => {
  const repo = repository({ 'tasks/a.yaml': { id: 'a', every: '1h', exec: { command: ['true'] } } });
  const watchbill = await runtime(repo.directory, { args: ['--allow-exec'] });
  for (let runs = 1; runs <= 3; runs++) {
    await expect.poll(async () => (await watchbill.runs('a')).length).toBe(runs);
    if (runs < 3) await watchbill.post('/tasks/a/trigger');
  }
  await watchbill.stop();
  // Node warns when a number that it means to close is opened again.
  expect(await watchbill.stderr).toBe('');
});
