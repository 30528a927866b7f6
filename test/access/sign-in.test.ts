import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { ADMIN, bearer, codeIn, DASHBOARD, open, sharedRuntime } from './support.ts';

const PROXY = '127.0.1.1';
const watchbill = sharedRuntime(
  [{ id: 'job', every: '1h', heartbeat: {} }],
  {
    // A prefix that routes start with too.
    publicUrl: 'https://ops.test/api',
    allowHost: ['Watchbill.Internal'],
    hookSecret: 'hook-secret',
    trustProxy: ['127.0.1.0/24'],
    proxyUserHeader: 'X-User',
    proxyGroupsHeader: 'X-Groups',
    proxyRole: 'none',
    proxyAdmins: ['group:platform'],
    proxyOperators: ['zoë'],
    proxyViewers: ['group:staff'],
  },
  (server) => {
    server.get('/api/stream', (_, reply) => {
      const stream = new PassThrough();
      stream.write('begun');
      return reply.send(stream);
    });
    server.get('/own-policy', (_, reply) => reply.header('content-security-policy', 'sandbox').send('hello'));
  },
);

const SESSION = 'GET /api/v1/session';
const statusWith = async (headers, line = SESSION, from?) => (await watchbill.ask(line, { headers, from })).status;
const actorWith = async (headers, actor?, from?) =>
  (await watchbill.ask('POST /api/v1/tasks/job/pause', { headers, body: { actor }, from })).json.pause.actor;

describe('a named token', () => {
  it('is created, listed and revoked from the command line, audited, and never kept or logged', async () => {
    const made = await watchbill.cli(ADMIN, 'token', 'create', 'ci', '--role', 'operator', '--expires', '90d');
    const token = made.stdout.trim();
    expect((await watchbill.as(token, SESSION)).json).toEqual({ name: 'ci', role: 'operator', via: 'token' });
    const [list, link, refused] = await Promise.all([
      watchbill.cli(ADMIN, 'token', 'list', '--format', 'json'),
      watchbill.cli(token, 'open'),
      watchbill.cli(token, 'token', 'list'),
    ]);
    const [listed] = list.json().items;
    expect(listed).toMatchObject({ name: 'ci', role: 'operator', isExpired: false });
    expect((Date.parse(listed.expiresAt) - Date.parse(listed.createdAt)) / 86_400_000).toBeCloseTo(90);
    expect(refused).toMatchObject({ code: 2, stderr: 'error: this needs the role admin, and ci has operator\n' });
    const { cookie, json } = await watchbill.signIn({ code: codeIn(link.stdout) });
    expect(json).toEqual({ name: 'ci', role: 'operator', via: 'cookie' });

    const files = readdirSync(watchbill.data).map((name) => readFileSync(join(watchbill.data, name), 'latin1'));
    const kept = [...files, JSON.stringify(watchbill.logs), list.stdout].join();
    for (const secret of [token, ADMIN, codeIn(link.stdout), cookie.split('=')[1]]) expect(kept).not.toContain(secret);

    expect(await watchbill.cli(ADMIN, 'token', 'revoke', 'ci')).toMatchObject({ code: 0 });
    expect([await statusWith(bearer(token)), await statusWith({ cookie })]).toEqual([401, 401]);
    expect((await watchbill.as(ADMIN, 'GET /api/v1/events?kind=action')).json.items).toMatchObject([
      { text: 'the operator token ci was revoked' },
      { text: 'signed in as operator', actor: 'ci [token] at 127.0.0.1' },
      { text: expect.stringContaining('the operator token ci was created, until') },
    ]);
  });

  it('cuts its own open streams when it is revoked, and nobody else’s', async () => {
    const token = await watchbill.newToken('wall', 'viewer');
    const [{ cookie }, other] = [await watchbill.signIn({ token }), await watchbill.signIn({ token: ADMIN })];
    const [byToken, byCookie, ofOther] = await Promise.all(
      [bearer(token), { cookie }, { cookie: other.cookie }].map((headers) =>
        open(watchbill.url, 'GET /api/stream', { headers }),
      ),
    );
    const ends = [byToken, byCookie, ofOther].map((response) => text(response).catch(({ message }) => message));
    await watchbill.as(ADMIN, 'POST /api/v1/tokens/wall/revoke');
    expect(await Promise.all(ends.slice(0, 2))).toEqual(['aborted', 'aborted']);
    expect([await statusWith({ cookie: other.cookie }), ofOther.destroyed]).toEqual([200, false]);
    await watchbill.ask('DELETE /api/v1/session', { headers: { ...DASHBOARD, cookie: other.cookie } });
    expect(await ends[2]).toBe('aborted');
  });

  it.each([
    [{ name: 'admin' }, 409, 'reserved'],
    [{ name: 'Ada [token]' }, 400, "a token's name"],
    [{ role: 'root' }, 400, 'viewer, operator or admin'],
    [{ expires: '0s' }, 400, 'in the future'],
  ])('is refused with %j', async (fields, status, words) => {
    expect(await watchbill.as(ADMIN, 'POST /api/v1/tokens', { name: 'new', role: 'viewer', ...fields })).toMatchObject({
      status,
      json: { error: expect.stringContaining(words) },
    });
  });

  it('is named in the audit trail, which a claim can add to but not imitate', async () => {
    const ada = bearer(await watchbill.newToken('ada', 'operator'));
    expect(await actorWith(ada)).toBe('ada [token] at 127.0.0.1');
    expect(await actorWith(ada, 'ada')).toBe('ada [token] at 127.0.0.1');
    expect(await actorWith(ada, 'bob [proxy]')).toBe('ada [token] for bob (proxy) at 127.0.0.1');
    expect(await actorWith(bearer(ADMIN), 'ada [token]')).toBe('ada (token) at 127.0.0.1');
    expect(await actorWith(bearer(ADMIN))).toBe('someone at 127.0.0.1');
  });
});

describe('a session', () => {
  it('has a safe cookie, and is really ended by signing out or in again', async () => {
    const first = await watchbill.signIn({ token: ADMIN });
    expect(first.headers['set-cookie']).toEqual([
      expect.stringMatching(/^watchbill-\w+=[\w-]{43}; Max-Age=259\d{4}; Path=\/api; HttpOnly; SameSite=Lax; Secure$/),
    ]);
    const { cookie, json } = await watchbill.signIn({ token: ADMIN }, { cookie: first.cookie });
    expect(await statusWith({ cookie: first.cookie })).toBe(401);
    expect(json).toEqual({ name: 'admin', role: 'admin', via: 'cookie' });
    expect((await watchbill.ask(SESSION, { headers: { cookie: `a=b; ${first.cookie}; ${cookie}` } })).json).toEqual(
      json,
    );
    expect(await statusWith({ ...DASHBOARD, cookie }, 'POST /api/v1/session/link')).toBe(403);

    const out = await watchbill.ask('DELETE /api/v1/session', { headers: { ...DASHBOARD, cookie } });
    expect(out.headers['set-cookie'][0]).toContain('=; Max-Age=0; Path=/api');
    expect(await statusWith({ cookie })).toBe(401);
  });

  it('comes once of the link in the log, which away from a terminal only lets its reader look', async () => {
    const { link } = watchbill.logs.find((line) => line.link);
    expect(link).toMatch(/^https:\/\/ops\.test\/api\/sign-in#code=[\w-]{43}$/);
    expect((await watchbill.signIn({ code: codeIn(link) })).json).toEqual({
      name: 'guest',
      role: 'viewer',
      via: 'cookie',
    });
    expect(await watchbill.signIn({ code: codeIn(link) })).toMatchObject({ status: 401, cookie: undefined });
  });

  it.each([{}, { token: ADMIN, code: 'x' }, { password: 'x' }])('does not come of %j', async (body) => {
    expect(await watchbill.signIn(body)).toMatchObject({ status: 400, cookie: undefined });
  });

  it.each([
    [{ 'sec-fetch-site': 'same-origin', origin: 'https://ops.test' }, 200],
    [{ origin: 'https://ops.test' }, 200],
    [{ origin: 'http://watchbill.internal:7470', host: 'watchbill.internal:7470' }, 200],
    [{ 'sec-fetch-site': 'same-site' }, 403],
    [{ 'sec-fetch-site': 'cross-site' }, 403],
    [{ origin: 'http://localhost:3000', host: 'localhost:7470' }, 403],
    [{ origin: 'null' }, 403],
    [{ 'x-watchbill': 'other' }, 403],
  ])('answers a change, and a sign-in, that come with %j with %i', async (headers, status) => {
    const { cookie } = await watchbill.signIn({ token: ADMIN });
    const RESUME = 'POST /api/v1/tasks/job/resume';
    expect(await statusWith({ ...DASHBOARD, cookie, ...headers }, RESUME)).toBe(status);
    expect(await statusWith({ ...DASHBOARD, 'x-user': 'a', 'x-groups': 'platform', ...headers }, RESUME, PROXY)).toBe(
      status,
    );
    expect((await watchbill.signIn({ token: ADMIN }, headers)).status).toBe(status);
    expect(await statusWith({ ...bearer(ADMIN), ...headers }, RESUME)).toBe(200);
  });
});

describe('a host name', () => {
  it.each(['localhost:1', '192.0.2.1', '[::1]:7470', 'OPS.test.', 'watchbill.internal:80'])(
    'is known: %s',
    async (host) => {
      expect((await watchbill.signIn({ token: ADMIN }, { host })).status).toBe(200);
    },
  );

  it('that is not known reaches no page, sign-in, cookie or user of the proxy', async () => {
    const headers = { host: 'ops.test.other.test:7470', 'x-forwarded-host': 'ops.test' };
    const { cookie } = await watchbill.signIn({ token: ADMIN });
    for (const reply of [
      await watchbill.ask('GET /', { headers }),
      await watchbill.signIn({ token: ADMIN }, headers),
      await watchbill.ask(SESSION, { headers: { ...headers, cookie } }),
      await watchbill.ask(SESSION, { headers: { ...headers, 'x-user': 'a', 'x-groups': 'staff' }, from: PROXY }),
    ])
      expect([reply.status, reply.json.error]).toEqual([
        403,
        expect.stringContaining('--allow-host ops.test.other.test,'),
      ]);
  });

  it('does not matter to a bearer token, a health check, a ping or a hook', async () => {
    const host = 'watchbill.default.svc';
    const { pingUrl } = (await watchbill.as(ADMIN, 'GET /api/v1/tasks/job')).json;
    for (const path of ['/api/v1/status', '/metrics'])
      expect(await statusWith({ host, ...bearer(ADMIN) }, `GET ${path}`)).toBe(200);
    for (const path of ['/healthz', '/readyz', new URL(pingUrl).pathname])
      expect(await statusWith({ host }, `GET ${path}`)).toBe(200);
    expect(await statusWith({ host, 'x-gitlab-token': 'hook-secret' }, 'POST /hooks/git')).toBe(202);
  });
});

describe('a trusted proxy', () => {
  const zoe = { 'x-user': Buffer.from('zoë').toString('latin1') };

  it.each([
    [
      { 'x-user': 'ada', 'x-groups': 'staff, platform' },
      { name: 'ada', role: 'admin', via: 'proxy' },
    ],
    [
      { ...zoe, 'x-groups': 'staff' },
      { name: 'zoë', role: 'operator', via: 'proxy' },
    ],
    [
      { 'x-user': 'bo', 'x-groups': 'staff', ...bearer('of-the-proxy') },
      { name: 'bo', role: 'viewer', via: 'proxy' },
    ],
    [
      { 'x-user': 'bo', ...bearer(ADMIN) },
      { name: 'admin', role: 'admin', via: 'token' },
    ],
    [{ 'x-user': 'group:platform' }, { error: expect.stringContaining('has none') }],
    [{ 'x-user': ['ada', 'bo'], 'x-groups': 'staff' }, { error: expect.stringContaining('sign in') }],
    [{ 'x-user': '', 'x-groups': 'platform' }, { error: expect.stringContaining('sign in') }],
  ])('is answered for %j', async (headers, view) => {
    expect((await watchbill.ask(SESSION, { headers, from: PROXY })).json).toEqual(view);
  });

  it('is the only one whose headers count', async () => {
    expect(await statusWith({ ...zoe, 'x-forwarded-for': PROXY })).toBe(401);
    const forwarded = {
      ...DASHBOARD,
      'x-forwarded-for': '192.0.2.1, 192.0.2.2',
      'x-user': 'ada',
      'x-groups': 'platform',
    };
    expect(await actorWith(forwarded, undefined, PROXY)).toBe('ada [proxy] at 192.0.2.2');
    expect(await actorWith({ ...forwarded, 'x-forwarded-for': 'bo [token]' }, undefined, PROXY)).toBe(
      `ada [proxy] at ${PROXY}`,
    );
    expect(await actorWith({ ...forwarded, ...bearer(ADMIN) })).toBe('someone at 127.0.0.1');
  });
});

describe('an address that keeps failing', () => {
  const tooMany = { status: 429, headers: { 'retry-after': expect.stringMatching(/^\d+$/) } };

  it('is told to wait after ten wrong tokens or codes, while a right one from there still works', async () => {
    const from = '127.0.0.2';
    for (let i = 0; i < 5; i++) {
      expect(await statusWith(bearer('wrong'), SESSION, from)).toBe(401);
      expect((await watchbill.signIn({ code: 'wrong' }, {}, from)).status).toBe(401);
    }
    expect(await watchbill.signIn({ token: 'wrong' }, {}, from)).toMatchObject(tooMany);
    expect(await watchbill.ask('GET /metrics', { headers: bearer('wrong'), from })).toMatchObject(tooMany);
    expect(await statusWith(bearer(ADMIN), SESSION, from)).toBe(200);
    expect((await watchbill.signIn({ token: ADMIN }, {}, from)).status).toBe(200);
    expect(await statusWith(bearer('wrong'), SESSION, '127.0.0.3')).toBe(401);
  });

  it('is told to wait after sixty pings to unknown keys, while a real ping from there still counts', async () => {
    const { pingUrl } = (await watchbill.as(ADMIN, 'POST /api/v1/tasks/job/resume')).json;
    for (let i = 0; i < 60; i++) expect(await statusWith({}, 'GET /ping/unknown')).toBe(404);
    expect(await watchbill.ask('GET /ping/unknown')).toMatchObject(tooMany);
    expect((await watchbill.ask(`GET ${new URL(pingUrl).pathname}`)).json).toEqual({ status: 'ok' });
  });
});

it('takes each path with the prefix and without it', async () => {
  for (const path of [
    '/api',
    '/api?a=b',
    '/api/',
    '/api/healthz',
    '/api/api/v1/tasks?limit=1',
    '/api/v1/tasks?limit=1',
  ])
    expect([path, await statusWith(bearer(ADMIN), `GET ${path}`)]).toEqual([path, 200]);
  expect(await statusWith({}, 'GET /api/api/v1/tasks')).toBe(401);
  expect(await statusWith({}, 'GET /apihealthz')).toBe(404);
});

it('lets a route set its own content security policy', async () => {
  expect((await watchbill.ask('GET /own-policy')).headers['content-security-policy']).toBe('sandbox');
});
