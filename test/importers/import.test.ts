import { existsSync, readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { lift } from '../../src/importers/output/lift.ts';
import { IMPORTERS } from '../../src/importers/registry.ts';
import { cli, ROOT } from '../support/cli.ts';
import { command, commandJson } from '../support/command.ts';
import { specs } from '../support/config.ts';
import { scratch } from '../support/files.ts';
import { webServer } from '../support/servers.ts';
import { endpoint, gatus, imported, outcomes } from './support.ts';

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
  ])('refuses %s', async (_, source, words) => {
    expect(await site(source).run(kind)).toMatchObject({ code: 2, stderr: expect.stringMatching(words) });
  });

  it('refuses a file over the limit', async () => {
    const { directory, run } = site('');
    truncateSync(join(directory, 'in.yaml'), 16 * 1024 * 1024 + 1);
    expect(await run(kind)).toMatchObject({ code: 2, stderr: expect.stringContaining('limit of 16') });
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

it('lifts what tasks share into defaults and templates', async () => {
  const conditions = ['[STATUS] == 200', '[BODY].db == up'];
  const page = (name, more = {}) =>
    endpoint(name, { group: 'Shop', url: `https://${name}.test/`, conditions, ...more });
  const db = endpoint('db', { url: 'tcp://db.test:5432', conditions: ['[CONNECTED] == true'] });
  const { files } = await gatus({ endpoints: [page('cart'), page('search', { interval: '5m' }), db] });
  expect(files).toEqual({
    'watchbill.yaml': `version: 1

defaults:
  every: 1m
  timeout: 10s
  retry: { times: 0 }
  concurrency: skip
  alert: { after: 3, recoverAfter: 2, remind: off }

templates:
  shop-http:
    tags: { group: Shop }
    expect:
      - status == 200
      - json.db == "up"
`,
    'tasks/shop.yaml': `- id: shop-cart
  name: cart
  extends: shop-http
  http:
    url: https://cart.test/

- id: shop-search
  name: search
  extends: shop-http
  every: 5m
  http:
    url: https://search.test/
`,
    'tasks/gatus.yaml': '- id: db\n  tcp: { host: db.test, port: 5432 }\n',
  });
});

it('lifting changes no task', () => {
  const some = (fields) =>
    fc.record(
      Object.fromEntries(Object.entries<any>(fields).map(([key, values]) => [key, fc.constantFrom(...values)])),
      { requiredKeys: [] },
    );
  const long = 'status in [200, 201, 202, 203, 204, 301, 302, 303, 307, 308]';
  const task = fc.tuple(
    fc.constantFrom({ every: '1m' }, { every: '1m' }, { every: '5m' }, { cron: '@daily', timezone: 'Asia/Tokyo' }),
    some({
      timeout: ['5s', '9s'],
      tags: [{ a: 'x' }, { a: 'x', b: 'y' }],
      expect: [[long], [long, 'ms < 5']],
      alert: [{ after: 2 }, { after: 2, remind: 'off' }],
    }),
    some({ tls: [{}, { insecure: true }], headers: [{ A: '1' }, { A: '1', B: '2' }], maxRedirects: [3] }),
  );
  const isKept = (parts) => {
    const tasks = parts.map(([schedule, rest, http], i) =>
      JSON.parse(JSON.stringify({ id: `t${i}`, ...schedule, ...rest, http: { url: 'http://a.test/', ...http } })),
    );
    const checks = tasks.map((each) => ({ task: structuredClone(each), kind: 'http' }));
    const settings = lift(checks);
    expect(specs(JSON.stringify(checks.map((check) => check.task)), JSON.stringify(settings))).toEqual(tasks);
  };
  fc.assert(fc.property(fc.array(task, { minLength: 2, maxLength: 6 }), isKept), { seed: 10, numRuns: 40 });
});

it('gives ids that do not depend on the order of the source', async () => {
  const endpoints = [
    endpoint('API', { url: 'https://a.test/' }),
    endpoint('API', { url: 'https://b.test/' }),
    endpoint('api 2'),
    endpoint('🚀 Größe & Café'),
    endpoint('商店', { url: 'https://shop.test/cart' }),
    endpoint('../../up', { group: '../..' }),
  ];
  const { tasks, files } = await gatus({ endpoints });
  expect(Object.keys(tasks)).toEqual(['api', 'api-3', 'api-2', 'grosse-cafe', 'shop.test', 'up']);
  expect(Object.keys(files)).toEqual(['watchbill.yaml', 'tasks/gatus.yaml']);
  expect((await gatus({ endpoints: endpoints.toReversed() })).tasks).toEqual(tasks);
});

it('turns literal credentials into secrets, and shows them nowhere', async () => {
  const web = await webServer();
  const url = `http://me:leak-1@127.0.0.1:${web.port}/leak-2?api_key=leak-3&page=2`;
  const headers = { 'X-Auth': 'leak-2', Cookie: 'sid=leak-4', 'X-Trace': 'on' };
  const conditions = ['[STATUS] == 200', '[BODY] != leak-2'];
  const { tasks, secrets, everything, notes } = await gatus({
    alerting: {
      custom: {
        url: 'https://hooks.test/leak-6-0123456789?m=[ENDPOINT_NAME]',
        headers: { Authorization: 'Bearer leak-7' },
      },
    },
    endpoints: [
      { name: 'shop', url, headers, conditions, method: 'POST', body: '{"user": "me", "password": "leak-5"}' },
      endpoint('https://me:leak-8@a.test/', { url: 'ftp://me:leak-8@a.test/' }),
    ],
  });
  expect(everything).not.toContain('leak');
  expect(notes).toContain('it holds a credential');
  expect(secrets).toMatchObject({ SHOP_PASSWORD: 'the password in url', SHOP_X_AUTH: 'the value of headers.X-Auth' });
  const values = { SHOP_PASSWORD: 'a', SHOP_X_AUTH: 'b', SHOP_API_KEY: 'c', SHOP_COOKIE: 'd', SHOP_PASSWORD_2: 'e' };
  expect(await outcomes(tasks, { secrets: values })).toEqual({ shop: 'ok' });
  expect(web.requests[0]).toMatchObject({
    path: '/b?api_key=c&page=2',
    headers: { authorization: `Basic ${btoa('me:a')}`, 'x-auth': 'b', cookie: 'd', 'x-trace': 'on' },
    body: '{"user": "me", "password": "e"}',
  });
});

it.each([
  [{ url: 'https://a.test/v3/9aa3d95b3bc440fa88ea12eaa4456161' }, 'https://a.test/v3/*'],
  [{ url: 'https://${HOST}/v2/x7Qm2Zp9Lk4Vb8Nn3Rt6Yw1-c5Jd/up' }, 'https://*/v2/*/up'],
  [{ url: 'https://a.test/?code=AbC123dEf456GhI789jKlm==&key=abc123&page=2' }, 'https://a.test/?code=*&key=*&page=2'],
  [{ url: 'https://a.test/webhook/0f8fad5b-d9cb-469f-a165-70867728950e' }, 'https://a.test/webhook/*'],
  [{ url: `https://api.telegram.org/bot12345:${'A'.repeat(35)}/getMe` }, 'https://api.telegram.org/bot*/getMe'],
  [{ body: '{"password": 987654, "q": "in(token: \\"abc\\")"}' }, '{"password": *, "q": "in(token: \\"*\\")"}'],
  ...[
    'https://9aa3d95b3bc440fa88ea12eaa4456161.a.test/?key=health',
    'https://a.test/blog/the-10-best-ways-to-watch-a-server-in-2024',
    'https://a.test/assets/9aa3d95b3bc440fa88ea12eaa4456161.js',
    'https://a.test/address/0x9aa3d95b3bc440fa88ea12eaa4456161',
    'https://a.test/orders/0f8fad5b-d9cb-469f-a165-70867728950e',
  ].map((url) => [{ url }, url]),
])('tells a key from a name in %j', async (fields: any, shown) => {
  const { tasks } = await gatus({ endpoints: [endpoint('a', fields)] });
  expect(tasks.a.http[fields.url ? 'url' : 'body'].replace(/\$\{\{.*?\}\}/g, '*')).toBe(shown);
});

it('makes no default of a tag that some task has another value for', async () => {
  const { files } = await gatus({ endpoints: ['x', 'x', 'y'].map((group, i) => endpoint(`t${i}`, { group })) });
  expect(files['watchbill.yaml']).not.toContain('tags');
});

it('keeps source text as text', async () => {
  const text = '${{ secrets.a }} $${{ vars.b }} "c" \'d\' \\e # f: g';
  const web = await webServer(({ body }, response) => response.end(body));
  const entry = { name: text, slug: 'a', url: web.url, body: text, __dangerous__body_down_if_text_missing: text };
  const { tasks, secrets } = await imported('upptime', { 'a.yml': { sites: [entry] } });
  expect(await outcomes(tasks)).toEqual({ a: 'ok' });
  expect([tasks.a.name, web.requests[0].body, secrets]).toEqual([text, text, {}]);
});
