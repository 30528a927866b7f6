import { Validator } from '@seriousme/openapi-schema-validator';
import { beforeAll, describe, expect, it } from 'vitest';
import { ADMIN, bearer, DASHBOARD, sharedRuntime } from './support.ts';

const DASHBOARD_FILES = [
  'GET /',
  'GET /tasks/:id',
  'GET /tasks/:id/:tab',
  'GET /alerts',
  'GET /revisions',
  'GET /revisions/compare',
  'GET /compliance',
  'GET /cluster',
  'GET /cluster/assignments',
  'GET /cluster/rebalances',
  'GET /cluster/conflicts',
  'GET /cluster/workers/:name',
  'GET /engine',
  'GET /engine/audit',
  'GET /edit',
  'GET /sign-in',
  'GET /assets/:name',
];

/** Every route that needs no role. A new one is added here on purpose, or fails the test. */
const OPEN = [
  ...DASHBOARD_FILES,
  'GET /healthz',
  'GET /readyz',
  'GET /status',
  'GET /status.json',
  'GET /status/badges/:id/health.svg',
  'GET /status/badges/:id/uptime.svg',
  'GET /status/badges/:id/latency.svg',
  'POST /hooks/git',
  'GET /ping/:key/:signal?',
  'POST /ping/:key/:signal?',
  'PUT /ping/:key/:signal?',
  'POST /api/v1/session',
  'DELETE /api/v1/session',
];
const ADMINS_ONLY = /\/v1\/tokens|^POST .*\/v1\/(switches|jobs)\/|^POST .*\/(approve|rollback)$/;
const OTHER_KEY = '0123456789abcdef'.repeat(2);

const watchbill = sharedRuntime([
  { id: 'job', every: '1h', heartbeat: {} },
  {
    id: 'careless',
    every: '1h',
    enabled: false,
    http: { url: `http://127.0.0.1:1/ping/${OTHER_KEY}`, headers: { Authorization: 'Bearer committed-by-mistake' } },
  },
]);
const tokens: any = { admin: ADMIN };
beforeAll(async () => {
  for (const role of ['viewer', 'operator']) tokens[role] = await watchbill.newToken(`the-${role}`, role);
});

const lineOf = ({ method, url }) => `${method} ${url}`;
const filled = (route, id = 'job') => lineOf(route).replace(/:\w+\??|\*/g, id);
const guarded = () => watchbill.routes.filter((route) => !OPEN.includes(lineOf(route).replace('HEAD', 'GET')));
function roleOf(route) {
  if (ADMINS_ONLY.test(lineOf(route))) return 'admin';
  if (route.url.endsWith('/source')) return 'operator';
  return /^(GET|HEAD) |\/session\/link$/.test(lineOf(route)) ? 'viewer' : 'operator';
}

describe('every route', () => {
  it('refuses a caller with no credentials, unless it is listed as open', async () => {
    expect(watchbill.routes.map(lineOf)).toEqual(expect.arrayContaining([...OPEN, 'GET /metrics']));
    for (const route of guarded()) {
      const { status, headers } = await watchbill.ask(filled(route), { headers: DASHBOARD });
      expect([lineOf(route), status, headers['www-authenticate']]).toEqual([lineOf(route), 401, 'Bearer']);
    }
    for (const path of ['/api/v1/nothing', '/%61pi/v1/status', '/%6detrics'])
      expect((await watchbill.ask(`GET ${path}`)).status).toBe(401);
  });

  it('that changes anything, or lists tokens, refuses lower roles and names its own', async () => {
    for (const route of guarded().filter((each) => each.method !== 'HEAD' && roleOf(each) !== 'viewer')) {
      const needed = roleOf(route);
      for (const role of needed === 'admin' ? ['viewer', 'operator'] : ['viewer']) {
        const { status, json } = await watchbill.as(tokens[role], filled(route));
        const error = `this needs the role ${needed}, and the-${role} has ${role}`;
        expect([lineOf(route), status, json]).toEqual([lineOf(route), 403, { error }]);
      }
      // The unknown key keeps it from acting.
      const isRead = route.method === 'GET';
      const { status } = await watchbill.as(tokens[needed], filled(route), isRead ? undefined : { unknown: true });
      expect([lineOf(route), status]).toEqual([lineOf(route), isRead ? 200 : 400]);
    }
  });

  it('that changes anything refuses a cookie without the header of the dashboard', async () => {
    const { cookie } = await watchbill.signIn({ token: ADMIN });
    for (const route of watchbill.routes.filter((each) => /^(?!GET|HEAD)\w+ \/api/.test(lineOf(each)))) {
      const { status, json } = await watchbill.ask(filled(route), { headers: { cookie } });
      expect([lineOf(route), status, json.error]).toEqual([lineOf(route), 403, expect.stringContaining('x-watchbill')]);
    }
  });

  it('that a viewer may read shows no ping key and no committed credential', async () => {
    const { pingUrl } = (await watchbill.as(tokens.operator, 'POST /api/v1/tasks/job/resume')).json;
    const secrets = new RegExp(`${pingUrl.slice(-32)}|${OTHER_KEY}|committed-by-mistake`);
    await watchbill.ask(`POST ${new URL(pingUrl).pathname}/fail`, { body: { ranWith: pingUrl } });
    for (const route of guarded().filter((each) => each.method === 'GET' && roleOf(each) === 'viewer')) {
      for (const line of new Set([filled(route), filled(route, 'careless')])) {
        const { status, text } = await watchbill.as(tokens.viewer, line);
        expect([line, status]).not.toEqual([line, expect.toBeOneOf([401, 403, 500])]);
        expect(`${line} ${text}`).not.toMatch(secrets);
      }
    }
  });
});

it('shows an operator ping URLs, and only an admin a committed credential', async () => {
  for (const path of ['/tasks', '/tasks/job', '/tasks/job/explain'])
    expect((await watchbill.as(tokens.operator, `GET /api/v1${path}`)).text).toMatch(/\/ping\/[0-9a-f]{32}/);
  const seenBy = async (role) =>
    (await watchbill.as(tokens[role], 'GET /api/v1/tasks/careless')).json.definition.http.headers.Authorization;
  expect(await seenBy('operator')).toBe('Bearer [hidden]');
  expect(await seenBy('admin')).toBe('Bearer committed-by-mistake');
});

it.each([
  ['GET /healthz', {}, 200],
  ['GET /metrics', bearer(ADMIN), 200],
  ['GET /api/v1/status', {}, 401],
  ['GET /nothing', {}, 404],
  ['GET /', { host: 'other.test' }, 403],
  ['GET /api/v1/tasks/%zz', {}, 400],
])('sends the security headers with %s', async (line, headers, status) => {
  expect(await watchbill.ask(line, { headers })).toMatchObject({
    status,
    headers: {
      'content-security-policy': expect.stringMatching(
        /^default-src 'none'; script-src 'self';.* frame-ancestors 'none'$/,
      ),
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'same-origin',
    },
  });
});

describe('the OpenAPI description', () => {
  let document;
  beforeAll(async () => {
    document = (await watchbill.as(tokens.viewer, 'GET /api/openapi.json')).json;
  });
  const operationOf = ({ method, url }) => document.paths[url.replace(/:(\w+)\??/g, '{$1}')]?.[method.toLowerCase()];
  const described = () =>
    watchbill.routes.filter((route) => route.method !== 'HEAD' && !DASHBOARD_FILES.includes(lineOf(route)));

  it('is valid, and no two operations share an id', async () => {
    expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
    const ids = described().map((route) => operationOf(route).operationId);
    expect(new Set(ids).size).toBe(ids.length);
  });

  it('has a summary for every route', () => {
    const lacking = described().filter((route) => !operationOf(route)?.summary);
    expect(lacking.map(lineOf)).toEqual([]);
  });

  it('gives the role that each route has', () => {
    for (const route of described())
      expect(operationOf(route)['x-role']).toBe(OPEN.includes(lineOf(route)) ? 'anyone' : roleOf(route));
  });

  it('gives parameters, bodies and errors', () => {
    expect(document.servers).toEqual([{ url: watchbill.url }]);
    expect(document.paths['/api/v1/tasks/{id}/runs'].get.parameters.slice(0, 2)).toMatchObject([
      { name: 'id', in: 'path', required: true },
      { name: 'limit', in: 'query', required: false, schema: { maximum: 1000 } },
    ]);
    expect(document.paths['/api/v1/tokens'].post).toMatchObject({
      security: [{ token: ['admin'] }, { session: ['admin'], dashboard: [] }],
      requestBody: { required: true, content: { 'application/json': { schema: { required: ['name', 'role'] } } } },
      responses: { default: { $ref: '#/components/responses/Error' } },
    });
    expect(document.paths['/ping/{key}'].get).toMatchObject({ security: [] });
  });
});
