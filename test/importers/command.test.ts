import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { IMPORTERS } from '../../src/importers/registry.ts';
import { cli, ROOT } from '../support/cli.ts';
import { command, commandJson } from '../support/command.ts';
import { scratch } from '../support/files.ts';
import { webServer } from '../support/servers.ts';
import { endpoint } from './support.ts';

const CONFIG = {
  endpoints: [endpoint('api', { url: 'https://${HOST}/' }), endpoint('odd', { url: 'sctp://a.test:1' })],
};

function site(source: any = CONFIG, more = {}) {
  const directory = scratch({ 'in.yaml': source, ...more });
  const out = join(directory, 'out');
  const run = (kind, ...args) => command(directory, 'import', kind, join(directory, 'in.yaml'), '--out', out, ...args);
  return { directory, out, run };
}

it('writes a config that validates, reports as JSON, and contacts no host', async () => {
  const web = await webServer();
  const { directory, out } = site({ endpoints: [...CONFIG.endpoints, endpoint('local', { url: web.url })] });
  const result = await cli(['import', 'gatus', 'in.yaml', '--out', 'out', '--format', 'json'], { cwd: directory });
  expect(result).toMatchObject({ code: 0, stderr: '' });
  expect(result.json()).toEqual({
    imported: 2,
    skipped: [{ name: 'odd', reason: expect.stringContaining('sctp'), file: 'in.yaml', line: 7 }],
    notes: [expect.stringContaining('no channel')],
    secrets: [{ name: 'HOST', from: 'the variable HOST', file: 'in.yaml', line: 2 }],
    files: ['watchbill.yaml', 'tasks/gatus.yaml'],
  });
  expect(await commandJson(out, 'validate')).toEqual({ tasks: 2, findings: [] });
  expect(web.requests).toEqual([]);
});

it('invents no owner and no tag, and takes them from flags', async () => {
  const { out, run } = site();
  const wanted = async () =>
    (await commandJson(out, 'lint')).findings.filter(({ rule }) => rule.startsWith('required/'));
  expect((await run('gatus')).stdout).toMatch(
    /Skipped:\n.*in.yaml:7: odd: [^]*HOST[^]*Imported 1 check from Gatus, and skipped 1/,
  );
  expect(new Set((await wanted()).map(({ rule }) => rule))).toEqual(new Set(['required/owner', 'required/tags']));
  const tags = ['business=shop', 'env=prod', 'priority=P2'].flatMap((tag) => ['--tag', tag]);
  await run('gatus', '--force', '--owner', 'alice', '--backup', 'bob', ...tags);
  expect((await wanted()).map(({ message }) => message)).toEqual([
    'no channel reaches alice',
    'no channel reaches bob',
  ]);
});

it('writes nothing over a file unless it is forced', async () => {
  const { out, run } = site(CONFIG, { 'out/tasks/gatus.yaml': 'mine', 'out/tasks/other.yaml': '' });
  expect(await run('gatus')).toMatchObject({ code: 2, stderr: expect.stringMatching(/gatus.yaml exists.*--force/) });
  expect([readdirSync(out), readFileSync(join(out, 'tasks/gatus.yaml'), 'utf8')]).toEqual([['tasks'], 'mine']);
  expect(await run('gatus', '--force')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('also has tasks/other.yaml'),
  });
  expect(readFileSync(join(out, 'tasks/gatus.yaml'), 'utf8')).toContain('id: api');
});

it('never replaces what it imports', async () => {
  const directory = scratch({ 'tasks/gatus.yaml': CONFIG });
  const result = await command(
    directory,
    'import',
    'gatus',
    join(directory, 'tasks/gatus.yaml'),
    '--out',
    directory,
    '--force',
  );
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('one of the files to import') });
});

it('writes nothing when every check is skipped', async () => {
  const { out, run } = site({ endpoints: [CONFIG.endpoints[1]] });
  expect(await run('gatus')).toMatchObject({ code: 1, stdout: expect.stringContaining('Nothing was written') });
  expect(existsSync(out)).toBe(false);
});

const bomb = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}, *a${i}]`).join('\n');

it.each([
  ['bad YAML', 'endpoints:\n  - name: a\n   url: b', /in.yaml:3: /],
  ['a list of the wrong kind', 'endpoints: 5', /in.yaml:1: endpoints must be a list/],
  ['deep nesting', '['.repeat(100_000), /limit of 64 levels/],
  ['an alias bomb', `a0: &a0 x\n${bomb}`, /once aliases/],
  ['UTF-16', Buffer.from('endpoints: []', 'utf16le'), /not UTF-8/],
])('refuses %s', async (_, source, words) => {
  const { out, run } = site(source);
  expect(await run('gatus')).toMatchObject({ code: 2, stderr: expect.stringMatching(words) });
  expect(existsSync(out)).toBe(false);
});

describe.each(Object.keys(IMPORTERS))('%s', (kind) => {
  it.each([
    ['an empty file', '', /in.yaml/],
    ['a file of another format', 'name: value', /in.yaml/],
    ['a file over the limit', Buffer.alloc(16 * 1024 * 1024 + 1, 'a'), /limit of 16/],
  ])('refuses %s', async (_, source, words) => {
    expect(await site(source).run(kind)).toMatchObject({ code: 2, stderr: expect.stringMatching(words) });
  });

  it('names a file that is missing', async () => {
    const { directory, out } = site();
    const { stderr } = await command(directory, 'import', kind, join(directory, 'lost'), '--out', out);
    expect(stderr).toMatch(/lost: there is no such file/);
  });

  it('has a section in the docs', () => {
    expect(readFileSync(join(ROOT, 'docs/import.md'), 'utf8')).toContain(`\n## ${kind}\n`);
  });
});
