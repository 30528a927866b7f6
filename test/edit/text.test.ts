import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { draftOf } from '../../src/edit/draft.ts';
import { checkoutOf, edited, FILE } from './support.ts';

const set = (path, value, ids = ['a']) => ({ op: 'set', ids, path, value });
const [disable, enable, remove] = ['disable', 'enable', 'delete'].map((op) => (...ids) => ({ op, ids })) as any[];
const json = (...ids) =>
  `${JSON.stringify(
    ids.map((id) => ({ id, host: {} })),
    null,
    2,
  )}\n`;

const LIST = `# All of the shop.

# The front door.
- id: a # first
  host: {}
#  name: old
  description: |
    one

    two
  # still a's

# The back door.
- id: b
  host: {}

- { id: c, host: {} } # short
`;

describe("a task's own text", () => {
  it.for([
    [
      LIST,
      'a',
      "# The front door.\nid: a # first\nhost: {}\n#  name: old\ndescription: |\n  one\n\n  two\n# still a's\n",
    ],
    [LIST, 'c', '{ id: c, host: {} } # short\n'],
    ['# top\nid: a\nhost: {}\n# end', 'a', '# top\nid: a\nhost: {}\n# end\n'],
    ['id: a\nhost: {}\n--- # two\n# b\nid: b\nhost: {}\n\n...\n', 'b', '# b\nid: b\nhost: {}\n'],
    ['\uFEFF  -   &x\r\n      id: a\r\n      host: {}\r\n', 'a', '&x\nid: a\nhost: {}\n'],
    [json('a', 'b'), 'b', '{\n  "id": "b",\n  "host": {}\n}\n'],
  ])('is dedented, has its comments, and goes back unchanged: %j', async ([file, id, text]) => {
    expect((await checkoutOf(file)).textOf(id)).toBe(text);
    expect(await edited(file, { op: 'edit', id, text })).toBe(file);
  });

  it('is fitted back between its neighbours', async () => {
    const text = (await checkoutOf(LIST)).textOf('a')?.replace('id: a # first', '# why\nname: A\nid: a');
    expect(await edited(LIST, { op: 'edit', id: 'a', text })).toBe(
      LIST.replace('- id: a # first', '# why\n- name: A\n  id: a'),
    );
  });

  it('keeps a list in brackets whole', async () => {
    const file = '[{ id: a, host: {} }, { id: b, host: {} }]';
    expect(await edited(file, { op: 'edit', id: 'a', text: '{ id: z, host: {} } # "why"\n' })).toBe(
      '[{ id: z, host: {} } # "why"\n, { id: b, host: {} }]',
    );
    await expect(edited(file, { op: 'edit', id: 'a', text: 'id: a\nhost: {}' })).rejects.toThrow('must be in braces');
  });

  it('moves off the line of --- when it becomes a block', async () => {
    expect(await edited('--- { id: a, host: {} }\n', { op: 'edit', id: 'a', text: 'id: a\nhost: {}\n' })).toBe(
      '--- \nid: a\nhost: {}\n',
    );
  });
});

describe('set', () => {
  const A = 'id: a\nhost: {}\n';
  it.for([
    ['every:   30s # why\n', 'every', '5m', 'every:   5m # why\n'],
    ['every: &fast 30s\n', 'every', '5m', 'every: &fast 5m\n'],
    ['name: # to do\n', 'name', 'A', 'name: A # to do\n'],
    ["cron: '@daily'\ntimezone: Europe/Berlin\n", 'every', '5m', 'every: 5m\n'],
    ['every: 5m\n', 'cron', "'*/5 * * * *'", "cron: '*/5 * * * *'\n"],
    ['# end\n', 'tags.env', 'prod', 'tags:\n  env: prod\n# end\n'],
    [
      'tags:\n    a: b # c\nname: A\n',
      'tags.k8s.io/app',
      '1.10',
      'tags:\n    a: b # c\n    k8s.io/app: 1.10\nname: A\n',
    ],
    ['tags: { a: b }\n', 'tags.c', 'd, e', 'tags: { a: b, c: "d, e" }\n'],
    ['tags: {\n  a: b # c\n  }\n', 'tags.d', 'e', 'tags: {\n  a: b, # c\n  d: e\n  }\n'],
    ['expect: # why\n- ms < 1\nname: A\n', 'expect', '[ms < 2]', 'expect: [ms < 2] # why\nname: A\n'],
    ['expect: [ms < 1] # why\n', 'expect', '- ms < 2\n- ms > 0', 'expect: # why\n  - ms < 2\n  - ms > 0\n'],
    ['name: >\n  long\n\n# end\n', 'name', '|\n  x\n  y\n', 'name: |\n  x\n  y\n\n# end\n'],
    ['name: |+\n  long\n\n', 'every', '5m', 'name: |+\n  long\n\nevery: 5m\n'],
    ['x-t: &t { a: b }\ntags: *t\n', 'tags.c', 'd', 'x-t: &t { a: b }\ntags: { <<: *t, c: d }\n'],
    ['<<: { tags: { a: 1.10 } }\n', 'tags.c', 'd', '<<: { tags: { a: 1.10 } }\ntags:\n  a: 1.10\n  c: d\n'],
    ['name: A\nevery: 5m\n', 'name', null, 'every: 5m\n'],
    ['name: A # why\n', 'name', null, '# why\n'],
    ['tags:\n  a: b\n', 'tags.a', null, 'tags:\n  {}\n'],
    ['tags: { a: b, c: d }\n', 'tags.a', null, 'tags: { c: d }\n'],
    ['tags: { a: b, c: d }\n', 'tags.c', null, 'tags: { a: b }\n'],
    ['<<: { name: A }\n', 'name', null, '<<: { name: A }\nname: null\n'],
    ['', 'name', null, ''],
  ])('turns %j with %s = %j into the least change', async ([before, path, value, after]) => {
    expect(await edited(A + before, set(path, value))).toBe(A + after);
  });

  it('keeps JSON as JSON', async () => {
    const file = await edited(json('a', 'b'), set('tags.env', 'prod'), set('name', 'A'), disable('a'));
    expect(JSON.parse(file)).toEqual([
      { id: 'a', host: {}, tags: { env: 'prod' }, name: 'A', enabled: false },
      { id: 'b', host: {} },
    ]);
  });

  it('writes null over what is inherited', async () => {
    const files = { [FILE]: `${A}timeout: 2s\n`, 'watchbill.yaml': 'defaults: { every: 1m, timeout: 5s }' };
    expect(await edited(files, set('timeout', null))).toBe(`${A}timeout: null\n`);
  });

  it.for([
    ['cron', '*/5 * * * *', 'the value is not YAML'],
    ['name', '', 'send null to unset'],
    ['expect[0]', 'x', 'a list is set whole'],
    ['id', 'b', 'decides which tasks there are'],
    ['id2.x', 'a\n---\nb', 'one YAML value'],
    ['host.disks.x', 'a', 'its host.disks is not written as a map'],
  ])('refuses %s = %j', async ([path, value, words]) => {
    await expect(edited('id: a\nhost: { disks: [/] }\n', set(path, value))).rejects.toThrow(words);
  });
});

describe('disable and enable', () => {
  it('keep a byte order mark, mixed line endings and a missing last line break', async () => {
    const file = '\uFEFF- id: a\r\n  host: {}\n- id: b\r\n  host: {}';
    expect(await edited(file, disable('b'))).toBe(`${file}\r\n  enabled: false`);
  });

  it('say true where the task inherits false, and nothing where it is as asked', async () => {
    const files = { [FILE]: 'id: a\nhost: {}\n', 'watchbill.yaml': 'defaults: { every: 1m, enabled: false }' };
    expect(await edited(files, enable('a'))).toBe('id: a\nhost: {}\nenabled: true\n');
    expect(await edited(files, disable('a'))).toBe('id: a\nhost: {}\n');
  });
});

describe('delete', () => {
  it.for([
    [LIST, ['b'], LIST.replace('# The back door.\n- id: b\n  host: {}\n\n', '')],
    [LIST, ['c'], LIST.replace('\n- { id: c, host: {} } # short\n', '')],
    ['\n# Heading\n- { id: a, host: {} }\n- { id: b, host: {} }', ['a'], '\n# Heading\n- { id: b, host: {} }'],
    ['# top\nid: a\nhost: {}\n---\nid: b\nhost: {}\n', ['a'], '# top\n---\nid: b\nhost: {}\n'],
    ['id: a\nhost: {}\n---\n# b\nid: b\nhost: {}\n', ['b'], 'id: a\nhost: {}\n'],
    [json('a', 'b', 'c'), ['a'], json('b', 'c')],
    [json('a', 'b', 'c'), ['b', 'c'], json('a')],
    ['[{ id: a, host: {} }, { id: b, host: {} }]', ['b'], '[{ id: a, host: {} }]'],
    [LIST, ['a', 'b', 'c'], null],
  ] as const)('takes out the task and what is its own: %j %j', async ([file, ids, after]) => {
    expect(await edited(file, remove(...ids))).toBe(after);
  });
});

describe('create', () => {
  const text = '# new\nid: n\nhost: {}';
  it.for([
    [LIST, `${LIST}\n# new\n- id: n\n  host: {}\n`],
    ['id: a\r\nhost: {}', 'id: a\r\nhost: {}\r\n---\r\n# new\r\nid: n\r\nhost: {}\r\n'],
    ['# empty\n', `# empty\n${text}\n`],
  ])('adds to %j in its style', async ([file, after]) => {
    expect(await edited(file, { op: 'create', file: FILE, text })).toBe(after);
  });

  it('adds JSON to JSON', async () => {
    expect(await edited(json('a'), { op: 'create', file: FILE, text: '{\n  "id": "b",\n  "host": {}\n}' })).toBe(
      json('a', 'b'),
    );
  });

  it('names the file after the id', async () => {
    const edit = { op: 'create', text: 'id: web-${{ matrix.at }}\nmatrix: { at: [eu] }\nhost: {}' } as const;
    expect([...(await draftOf(await checkoutOf(LIST), [edit])).changes.keys()]).toEqual(['tasks/web.yaml']);
  });

  it.for([
    'watchbill.yaml',
    'tasks/../x.yaml',
    '/tasks/x.yaml',
    'tasks/.git/x.yaml',
    'tasks/.x.yaml',
    'tasks/x.sh',
    'tasks//x.yaml',
    'tasks/a\\b.yaml',
    'tasks/a\nb.yaml',
  ])('refuses the file %j', async (file) => {
    await expect(edited(LIST, { op: 'create', file, text })).rejects.toThrow('must be under tasks/');
  });
});

describe('shared text', () => {
  const MATRIX = '- id: m-${{ matrix.at }}\n  matrix: { at: [eu, us] }\n  host: {}\n- { id: z, host: {} }\n';
  const ANCHORED = '- &base\n  id: a\n  host: {}\n- <<: *base\n  id: b\n';

  it('changes a matrix whole or not at all', async () => {
    await expect(edited(MATRIX, remove('m-eu'))).rejects.toThrow(
      'm-eu comes from a matrix that also makes m-us, so it cannot be deleted alone',
    );
    await expect(edited(MATRIX, disable('m-us'))).rejects.toThrow('cannot be disabled alone');
    expect(await edited(MATRIX, remove('m-eu', 'm-us'))).toBe('- { id: z, host: {} }\n');
  });

  it('does not reach through an anchor to a task that was not chosen', async () => {
    await expect(edited(ANCHORED, disable('a'))).rejects.toThrow('this would also change b');
    const rewrite = { op: 'edit', id: 'z', text: '{ id: y, host: {} }' };
    await expect(edited(`${ANCHORED}- { id: z, host: {} }`, disable('a'), rewrite)).rejects.toThrow('also change b,');
    await expect(edited(ANCHORED, remove('a'))).rejects.toThrow('would remove the anchor &base');
    expect(await edited(ANCHORED, disable('b'))).toBe(`${ANCHORED}  enabled: false\n`);
    expect(await edited(ANCHORED, disable('a', 'b'))).toMatch(/^- &base\n.*enabled: false.*enabled: false/s);
  });

  it('refuses two edits that cannot both hold', async () => {
    await expect(edited(LIST, remove('a'), disable('a'))).rejects.toThrow('no other edit can name it');
  });
});

it('changes only what was asked, in files of any layout', async () => {
  const bodies = [
    (id) => `id: ${id} # of ${id}\nhost: {}`,
    (id) => `host:\n    disks:\n    - /\n\n# of ${id}\nid: "${id}"\ntags:\n  env: x`,
    (id) => `id: ${id} # of ${id}\nhost: {}\nname: |-\n  # text\n\n  - more`,
    (id) => `&${id} { id: ${id}, # of ${id}\n  host: {}, tags: { env: x, }, }`,
    (id) => `{"id":"${id}","host":{}} # of ${id}`,
  ];
  const layouts = [
    (texts, gap) => texts.map((text) => `- ${text.replaceAll(/\n(?=.)/g, '\n  ')}`).join(gap),
    (texts, gap) => texts.map((text) => `  -\n     ${text.replaceAll(/\n(?=.)/g, '\n     ')}`).join(gap),
    (texts, gap) => texts.join(`${gap}---\n`),
    (texts, gap) => texts.map((text) => `%YAML 1.2\n---\n${text}\n...`).join(gap),
    (texts, gap) => `[\n${texts.map((_, i) => `  { id: t${i}, # of t${i}\n    host: {} }`).join(`,${gap}`)}\n]`,
  ];
  const tasks = fc.array(fc.tuple(fc.constantFrom(...bodies), fc.boolean()), { minLength: 1, maxLength: 4 });
  const looks = fc.record({
    layout: fc.constantFrom(...layouts),
    gap: fc.constantFrom('\n', '\n\n', '\n \n# between\n'),
    start: fc.constantFrom('', '\uFEFF', '# top\n'),
    end: fc.constantFrom('', '\n', '\n\n# bottom\n'),
    newline: fc.constantFrom('\n', '\r\n'),
  });
  await fc.assert(
    fc.asyncProperty(tasks, looks, async (parts, { layout, gap, start, end, newline }) => {
      const texts = parts.map(([body], i) => body(`t${i}`));
      const file = (start + layout(texts, gap) + end).replaceAll('\n', newline);
      const head = await checkoutOf(file);
      const chosen = parts.flatMap(([, isChosen], i) => (isChosen ? `t${i}` : []));
      const ids = chosen.length > 0 ? chosen : ['t0'];
      const outcome = async (edit, from = head) => {
        const { changes, after } = await draftOf(from, [edit]);
        expect(after.findings).toEqual([]);
        const text = changes.get(FILE)?.toString() ?? '';
        expect(file.includes('\r') && /(?<!\r)\n/.test(text)).toBe(false);
        const commented = text ? after.tasks.filter(({ id }) => id !== 'new') : [];
        expect(commented.filter(({ id }) => !text.includes(`# of ${id}`))).toEqual([]);
        return { changes, text, specs: after.tasks.map(({ spec }) => spec) };
      };
      const specs = head.config.tasks.map(({ spec }) => spec);
      const changing = (more) => specs.map((spec) => (ids.includes(spec.id) ? { ...spec, ...more } : spec));

      for (const id of ids) expect((await outcome({ op: 'edit', id, text: head.textOf(id) })).changes.size).toBe(0);
      const disabled = await outcome(disable(...ids));
      expect(disabled.specs).toEqual(changing({ enabled: false }));
      expect((await outcome(enable(...ids), await checkoutOf(disabled.text))).text).toBe(file);
      expect((await outcome(set('tags.env', 'y', ids))).specs).toEqual(changing({ tags: { env: 'y' } }));
      expect((await outcome(remove(...ids))).specs).toEqual(specs.filter(({ id }) => !ids.includes(id)));
      const created = await outcome({ op: 'create', file: FILE, text: '{ id: new, host: {} }' });
      expect(created.specs).toEqual([...specs, { id: 'new', every: '1m', host: {} }]);
    }),
    { numRuns: 60 },
  );
});
