import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { probes } from '../../src/probes/registry.ts';
import { pullRequestUrl } from '../../src/source/pull-request.ts';
import { writeFiles } from '../support/files.ts';
import { editorOf, FILE, SETTINGS } from './support.ts';

const TEAM = `people: { ann: { notify: [team] }, bob: { notify: [team] } }
channels: { team: { webhook: { url: '\${{ secrets.HOOK }}' } } }
`;
const many = (count) =>
  Array.from({ length: count }, (_, i) => `- id: t${i}\n  host: {}\n  name: ${'x'.repeat(2000)}\n`).join('');

describe('a plan', () => {
  it.for([
    ['a small list', '- { id: a, host: {} }\n-   id: t1\n    host: {}\n', 4, 12],
    ['a large one', many(40), 6, 10],
  ] as const)('places findings in the typed text, in %s', async ([, file, line, column]) => {
    const plan = await editorOf(file).plan([{ op: 'edit', id: 't1', text: '# why\nid: t1\nevery: soon\nhost: {}\n' }]);
    expect(plan.findings).toMatchObject([{ file: FILE, line, column, at: { edit: 0, line: 3, column: 8 } }]);
    expect(plan.refusal).toMatch(/^the result is not valid: tasks\/a.yaml:/);
  });

  it('sees the rest of a large file', async () => {
    const editor = editorOf(many(40));
    const { plan, diff } = await editor.plan([
      { op: 'edit', id: 't1', text: 'id: u\npreviousIds: [t1]\nhost: {}\ndependsOn: [t2]' },
    ]);
    expect(plan).toMatchObject({
      added: { total: 0 },
      removed: { total: 0 },
      changed: { total: 0 },
      renamed: { items: [{ from: 't1', to: 'u' }] },
    });
    expect(diff).toContain('\n+- id: u\n');
    const { findings } = await editor.plan([{ op: 'create', file: FILE, text: 'id: t7\nhost: {}' }]);
    expect(findings[0]).toMatchObject({ rule: 'config/duplicate-id', at: { line: 1, column: 5 } });
  });

  it('gives only the lint findings that are new, which block it only when enforced', async () => {
    const edits = [{ op: 'set', ids: ['a'], path: 'timeout', value: '50s' }];
    const plan = await editorOf('id: a\nhost: {}\n').plan(edits);
    expect(plan.findings.map(({ rule }) => rule)).toEqual(['schedule/timeout-ratio', 'retry/no-room']);
    expect(plan).toMatchObject({ refusal: null, message: 'Set timeout of a' });
    const enforced = editorOf({
      [FILE]: 'id: a\nhost: {}\n',
      'watchbill.yaml': `${SETTINGS}policy: { enforce: true }`,
    });
    expect((await enforced.plan(edits)).refusal).toContain('the policy is enforced');
  });

  it('cuts long lists and a long diff', async () => {
    const ids = Array.from({ length: 250 }, (_, i) => `t${i}`);
    const { plan, diff, isDiffCut } = await editorOf(many(251)).plan([{ op: 'delete', ids }]);
    expect([plan.removed.items.length, plan.removed.total, plan.isMassRemoval, isDiffCut]).toEqual([
      200,
      250,
      true,
      true,
    ]);
    expect(diff.length).toBeLessThanOrEqual(256 * 1024 + 1);
  });

  it('notices a change on disk to the task, and to no other', async () => {
    const editor = editorOf('- { id: a, host: {} }\n- { id: b, host: {} }\n');
    const { base } = await editor.source('a');
    const edits = [{ op: 'edit', id: 'a', text: '{ id: a, name: A, host: {} }' }];
    writeFiles(editor.directory, { [FILE]: '- { id: a, host: {} }\n' });
    expect((await editor.plan(edits, base)).refusal).toBeNull();
    writeFiles(editor.directory, { [FILE]: '- { id: a, every: 5m, host: {} }\n' });
    await expect(editor.plan(edits, base)).rejects.toMatchObject({ statusCode: 409 });
  });

  it('writes through no link', async () => {
    const editor = editorOf({ 'shared/a.yaml': 'id: a\nhost: {}', 'tasks/b.txt': '', 'watchbill.yaml': SETTINGS });
    symlinkSync('../shared', join(editor.directory, 'tasks/linked'));
    const create = (file) => editor.plan([{ op: 'create', file, text: 'id: n\nhost: {}' }]);
    await expect(editor.plan([{ op: 'disable', ids: ['a'] }])).rejects.toThrow('through a link');
    await expect(create('tasks/linked/n.yaml')).rejects.toThrow('through a link');
    await expect(create('tasks/b.txt/n.yaml')).rejects.toThrow('tasks/b.txt is not a directory');
  });
});

describe('starters', () => {
  it.for([
    ['no defaults', TEAM],
    [
      'defaults and templates',
      `${TEAM}defaults: { timeout: 40s, extends: api, owner: { primary: ann }, tags: { env: prod } }
templates:
  api: { description: The API answers, every: 30s, http: { method: HEAD } }
  bare: { cron: '@hourly', extends: null }
  regions: { matrix: { at: [eu] }, extends: null }`,
    ],
  ])('are valid, and pass lint once their blanks are filled in, with %s', async ([, settings]) => {
    const editor = editorOf({ 'watchbill.yaml': settings });
    const starters = await editor.starters();
    expect(starters.filter(({ kind }) => kind === 'probe').map(({ name }) => name)).toEqual(probes.names);
    const planOf = (fill) => editor.plan(starters.map(({ file, text }) => ({ op: 'create', file, text: fill(text) })));
    expect((await planOf((text) => text)).refusal).toBeNull();
    const answers = { primary: 'ann', backup: 'bob' };
    const filled = await planOf((text) => text.replace(/(\w+): #.*/g, (_, key) => `${key}: ${answers[key] ?? 'x'}`));
    expect(filled.findings.filter(({ rule }) => rule !== 'duplicate/probe')).toEqual([]);
    expect(filled.plan.added.total).toBe(starters.length);
  });
});

describe('a link to open a pull request', () => {
  const GITHUB = 'https://github.com/acme/ops/compare/main...edit/a?quick_pull=1';
  it.for([
    ['https://x:token@github.com/acme/ops.git', GITHUB],
    ['git@github.com:acme/ops.git', GITHUB],
    ['ssh://git@ssh.github.com:443/acme/ops/', GITHUB],
    [
      'git@gitlab.com:acme/sub/ops.git',
      'https://gitlab.com/acme/sub/ops/-/merge_requests/new?merge_request%5Bsource_branch%5D=edit%2Fa&merge_request%5Btarget_branch%5D=main',
    ],
    ['ssh://git@codeberg.org/acme/ops.git', 'https://codeberg.org/acme/ops/compare/main...edit/a'],
    ['http://gitea.example.com:3000/acme/ops', 'http://gitea.example.com:3000/acme/ops/compare/main...edit/a'],
    ['git@bitbucket.org:acme/ops.git', 'https://bitbucket.org/acme/ops/pull-requests/new?source=edit%2Fa&dest=main'],
    [
      'https://bitbucket.example.com/scm/OPS/ops.git',
      'https://bitbucket.example.com/projects/OPS/repos/ops/pull-requests?create&sourceBranch=refs%2Fheads%2Fedit%2Fa&targetBranch=refs%2Fheads%2Fmain',
    ],
    ['git@git.example.com:acme/ops.git', null],
    ['github-work:acme/ops.git', null],
    ['/srv/github.com/ops.git', null],
  ])('comes from %s', ([remote, link]) => {
    expect(pullRequestUrl(String(remote), 'edit/a', 'main')).toBe(link);
  });
});
