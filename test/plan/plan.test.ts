import { describe, expect, it } from 'vitest';
import { command, commandJson } from '../support/command.ts';
import { minimal } from '../support/config.ts';
import { repository } from '../support/files.ts';
import { compliant, TEAM } from '../support/lint.ts';

const at = (id, more = {}) => minimal(id, { http: { url: `https://example.com/${id}` }, ...more });
const files = (tasks, settings = {}) => ({ 'tasks/a.yaml': tasks, 'watchbill.yaml': settings });

function planned(before, after, ...args) {
  const { directory, write } = repository(before);
  write(after);
  return command(directory, 'plan', '--base', 'HEAD', ...args);
}

const planOf = async (before, after) => (await planned(before, after, '--format', 'json')).json();

describe('an addition, a removal and a change through a template', () => {
  const shared = [at('a', { extends: 'web' }), at('b', { extends: 'web' })];
  const before = files([...shared, at('old')], { templates: { web: { timeout: '5s' } } });
  const after = files([...shared, at('new', { every: '1s' })], { templates: { web: { timeout: '9s' } } });
  const lines = '~ a and b\n    timeout: 5s → 9s\n- old\n+ new\n    every: 1s\n    http.url: https://example.com/new';
  const summary = '1 task added, 2 tasks changed, 1 task removed. Checks per second: 0.05 → 1.0333.';

  it.each([
    ['text', `${lines}\n\n${summary}\n`],
    ['markdown', `### Watchbill plan\n\n${summary}\n\n\`\`\`diff\n${lines}\n\`\`\`\n`],
  ])('as %s', async (format, stdout) => {
    expect(await planned(before, after, '--format', format)).toMatchObject({ code: 0, stdout });
  });

  it('as json', async () => {
    const fields = [{ path: 'timeout', from: '5s', to: '9s' }];
    expect(await planOf(before, after)).toMatchObject({
      added: ['new'],
      removed: ['old'],
      changed: [
        { id: 'a', fields },
        { id: 'b', fields },
      ],
      findings: [],
      isMassRemoval: false,
    });
  });
});

it('sees no change in a move, a new spelling or a default written out', async () => {
  const after = { 'tasks/a.yaml': null, 'tasks/b.yaml': at('a', { every: '60s', concurrency: 'skip' }) };
  expect((await planned(files(at('a')), after)).stdout).toBe('No changes.\n');
});

describe('paging', () => {
  const channels = { ...TEAM.channels, pager: { webhook: { url: '${{ secrets.PAGER }}' } } };
  const settings = { ...TEAM, channels, alerts: { default: [] } };
  const routes = [{ match: { tags: { env: 'prod' } }, notify: ['pager'] }];

  it.each([
    [
      'a new owner',
      { owner: { primary: 'bob' } },
      {},
      ['- alice stops being paged for a', '+ bob starts being paged for a'],
    ],
    ['a route', {}, { alerts: { routes } }, ['+ the channel pager starts being paged for a']],
    [
      "a person's channel",
      {},
      { people: { ...TEAM.people, alice: { notify: ['pager'] } } },
      ['+ the channel pager starts being paged for a', '- the channel team stops being paged for a'],
    ],
    [
      'disabling',
      { enabled: false },
      {},
      ['- alice stops being paged for a', '- the channel team stops being paged for a'],
    ],
  ])('after %s', async (_, fields, more, expected) => {
    const { stdout } = await planned(
      files(compliant(), settings),
      files(compliant('a', fields), { ...settings, ...more }),
    );
    expect(stdout.match(/^.*being paged.*/gm)).toEqual(expected);
  });

  it('warns when alerts come to reach nobody', async () => {
    const after = files(compliant(), { ...settings, people: { ...TEAM.people, alice: {} } });
    expect(await planOf(files(compliant(), settings), after)).toMatchObject({
      settings: [{ path: 'people.alice.notify', from: ['team'], to: null }],
      findings: [{ rule: 'plan/reaches-nobody', task: 'a' }],
    });
  });
});

it.each([
  [
    'the same probe',
    minimal('a'),
    minimal('b'),
    { renamed: [], findings: [{ rule: 'plan/rename', severity: 'warn', help: 'add previousIds: [a]' }] },
  ],
  [
    'the same name',
    at('a', { name: 'Shop' }),
    at('b', { name: 'Shop' }),
    { findings: [{ rule: 'plan/rename' }], isMassRemoval: true },
  ],
  [
    'previousIds',
    minimal('a'),
    minimal('b', { previousIds: ['a'] }),
    { renamed: [{ from: 'a', to: 'b' }], findings: [], isMassRemoval: false },
  ],
  [
    'a revert',
    minimal('b', { previousIds: ['a'] }),
    minimal('a'),
    { renamed: [{ from: 'b', to: 'a' }], findings: [], isMassRemoval: false },
  ],
])('a rename by %s', async (_, before, after, expected) => {
  expect(await planOf(files(before), files(after))).toMatchObject(expected);
});

it.each([
  ['is not valid', files(at('a', { every: 'often' }))],
  ['breaks an enforced policy', files(at('a'), { policy: { enforce: true } })],
])('fails when the head %s', async (_, after) => {
  expect(await planned(files(at('a')), after)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('The runtime would reject this.'),
  });
});

describe('a base that is not valid', () => {
  const broken = files(at('a', { every: null, cron: '99 * * * *' }));

  it('gives way to the last valid revision', async () => {
    const { directory, commit } = repository(files(at('a')));
    commit(broken);
    commit(files(at('a', { every: '2m' })));
    expect(await commandJson(directory, 'plan', '--base', 'HEAD~', '--head', 'HEAD')).toMatchObject({
      changed: [{ id: 'a', fields: [{ path: 'every', from: '1m', to: '2m' }] }],
    });
  });

  it('is used as far as it goes when there is none', async () => {
    expect(await planned(broken, files(at('a')))).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('may be incomplete'),
    });
  });
});

it.each(['text', 'json', 'markdown'])('hides committed credentials in %s', async (format) => {
  const withToken = (token) => ({ url: `https://example.com/?token=${token}` });
  const config = (token, ...ids) =>
    files(
      ids.map((id) => at(id, { http: withToken(token) })),
      { channels: { team: { webhook: withToken(token) } } },
    );
  const { stdout } = await planned(config('hunter2', 'a'), config('hunter3', 'a', 'b'), '--format', format);
  expect(stdout).toContain('token=[hidden]');
  expect(stdout).not.toContain('hunter');
});

it('keeps markdown inside its fence, and within the size of a comment', async () => {
  const tasks = Array.from({ length: 400 }, (_, i) =>
    at(`t${i}`, { description: `\n\`\`\`\n@all ${'x'.repeat(200)}` }),
  );
  const { stdout } = await planned(files(at('a')), files(tasks), '--format', 'markdown');
  expect(stdout.match(/^ {0,3}```/gm)).toHaveLength(2);
  expect(stdout.length).toBeLessThan(65_536);
  expect(stdout).toMatch(/more lines in the full plan\.\n$/);
});

it.each([
  [
    {},
    { locations: ['eu', 'us', 'ap'] },
    'locations: (not set) → ["eu","us","ap"]\n    quorum: (not set) → 2 (a majority)',
    ' Checks per second: 1 → 3.',
  ],
  [
    { locations: ['eu', 'us'] },
    { locations: ['eu', 'us', 'ap'] },
    'locations: ["eu","us"] → ["eu","us","ap"]',
    ' Checks per second: 2 → 3.',
  ],
  [{ locations: ['eu', 'us'] }, { locations: ['eu', 'us'], quorum: 1 }, 'quorum: 2 (a majority) → 1', ''],
])('shows the quorum in force and counts each location, from %j to %j', async (from, to, lines, rate) => {
  const [before, after] = [from, to].map((more) => files([at('a', { every: '1s', ...more })]));
  expect((await planned(before, after)).stdout).toBe(`~ a\n    ${lines}\n\n1 task changed.${rate}\n`);
});
