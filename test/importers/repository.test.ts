import fc from 'fast-check';
import { expect, it } from 'vitest';
import { lift } from '../../src/importers/output/lift.ts';
import { specs } from '../support/config.ts';
import { webServer } from '../support/servers.ts';
import { endpoint, gatus, imported, outcomes } from './support.ts';

it('lifts what tasks share into defaults and templates', async () => {
  const conditions = ['[STATUS] == 200', '[BODY].db == up'];
  const site = (name, more = {}) =>
    endpoint(name, { group: 'Shop', url: `https://${name}.test/`, conditions, ...more });
  const db = endpoint('db', { url: 'tcp://db.test:5432', conditions: ['[CONNECTED] == true'] });
  const { files } = await gatus({ endpoints: [site('cart'), site('search', { interval: '5m' }), db] });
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
  fc.assert(fc.property(fc.array(task, { minLength: 2, maxLength: 6 }), isKept), { seed: 10, numRuns: 80 });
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

it('keeps source text as text', async () => {
  const text = '${{ secrets.a }} $${{ vars.b }} "c" \'d\' \\e # f: g';
  const web = await webServer(({ body }, response) => response.end(body));
  const site = { name: text, slug: 'a', url: web.url, body: text, __dangerous__body_down_if_text_missing: text };
  const { tasks, secrets } = await imported('upptime', { 'a.yml': { sites: [site] } });
  expect(await outcomes(tasks)).toEqual({ a: 'ok' });
  expect([tasks.a.name, web.requests[0].body, secrets]).toEqual([text, text, {}]);
});
