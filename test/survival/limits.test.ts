import { expect, it } from 'vitest';
import { SourceText } from '../../src/config/source-text.ts';
import { parseYaml } from '../../src/config/yaml/parse.ts';
import { MiB } from '../../src/text/size.ts';
import { cli } from '../support/cli.ts';
import { scratch } from '../support/files.ts';
import { watching } from './support.ts';

const capped = (mebibytes) => ({ NODE_OPTIONS: `--max-old-space-size=${mebibytes}` });
const times = (count, each) => Array.from({ length: count }, (_, i) => each(i));
const TASK = 'id: t\nevery: 1m\nheartbeat: {}\n';
const matrix = (rows, more = '') =>
  `id: t\${{ matrix.a }}-\${{ matrix.b }}\nevery: 1m\nheartbeat: {}\n${more}
matrix: { a: [${times(rows, String).join()}], b: [${times(100, String).join()}] }`;

const ALIASES = `${TASK}x-0: &a0 [x, x]\n${times(40, (i) => `x-${i + 1}: &a${i + 1} [*a${i}, *a${i}]\n`).join('')}`;

it.each([
  ['size', () => TASK + '#'.repeat(16 * MiB), 'over the limit of 16MiB'],
  ['nesting', () => `${TASK}x-a: ${'['.repeat(MiB)}`, 'limit of 64 levels'],
  ['aliases', () => ALIASES, 'limit of 64MiB'],
  [
    'merge keys',
    () =>
      `${TASK}x-a: &a {${times(5000, (i) => `k${i}: 1`).join()}}\n${times(2000, (i) => `x-${i}: { <<: *a }\n`).join('')}`,
    'limit of 64MiB',
  ],
  ['the tasks of a matrix', () => matrix(2001), 'limit of 200,000 tasks'],
  ['the size of a matrix', () => matrix(100, `description: ${'x'.repeat(100_000)}`), 'limit of 256MiB'],
  [
    'nesting at the end of a long file',
    () => `x-a: [${'1,'.repeat(300_000)}]\nx-b: ${'['.repeat(99)}`,
    'limit of 64 levels',
  ],
])('validate refuses a file past the limit on %s, in a small heap', async (_, text, refusal) => {
  const directory = scratch({ 'tasks/a.yaml': text() });
  expect(await cli(['-C', directory, 'validate'], { env: capped(128) })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(refusal),
  });
});

it('counts the tasks of a long list before it builds them', () => {
  expect(parseYaml(new SourceText('', `[${'{a},'.repeat(200_001)}]`))).toMatchObject({
    entries: [],
    faults: [{ message: 'the config is over the limit of 200,000 tasks' }],
  });
});

it('the runtime rejects what is past a limit or its heap, and goes on checking', async () => {
  const { web, inbox, repo, watchbill, ping } = await watching({ env: capped(64) });
  repo.commit({ 'tasks/big.yaml': ALIASES });
  await expect.poll(inbox.notices).toContainEqual(expect.stringContaining('limit of 64MiB'));
  repo.commit({ 'tasks/big.yaml': `${TASK}x-a: [${'1,'.repeat(MiB)}]` });
  await expect.poll(inbox.notices, { timeout: 45_000 }).toContainEqual(expect.stringContaining('does not fit'));

  const tooLarge = { method: 'POST', headers: { 'content-type': 'application/json' }, body: ' '.repeat(MiB + 1) };
  for (const path of ['/api/v1/silences', ping]) expect((await watchbill.request(path, tooLarge)).status).toBe(413);
  const deep = { ...tooLarge, body: `{"tags":${'['.repeat(400_000)}${']'.repeat(400_000)}}` };
  expect((await watchbill.request('/api/v1/silences', deep)).status).toBe(400);

  await watchbill.applied(repo.commit({ 'tasks/big.yaml': web.task('c') }));
  await expect.poll(() => web.hits('/c').length).toBeGreaterThan(0);
});
