import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { afterAll, beforeAll } from 'vitest';
import { cli, eventually, ROOT } from '../support/cli.ts';
import { writeFiles } from '../support/files.ts';

export const ADMIN = 'the-admin-token';
export const DASHBOARD = { 'x-watchbill': 'dashboard' };
export const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** Not through `fetch`, which cannot set Host or choose the loopback address that it comes `from`. */
export function open(base, line, { headers = {}, body, from }: any = {}): Promise<any> {
  const [method, path] = line.split(' ');
  const options = { method, headers: { ...(body && { 'content-type': 'application/json' }), ...headers } };
  return new Promise((resolve, reject) => {
    request(base + path, { ...options, localAddress: from, agent: false }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

export async function ask(base, line, options?) {
  const response = await open(base, line, options);
  const [{ statusCode: status, headers }, said] = [response, await text(response)];
  const json = said && headers['content-type']?.startsWith('application/json;') ? JSON.parse(said) : undefined;
  return { status, headers, text: said, json, cookie: headers['set-cookie']?.[0].split(';')[0] };
}

export const codeIn = (link) => new URL(link).hash.replace('#code=', '');

/**
 * One runtime for a whole file, in this process. `routes` is what Fastify itself says was registered, and `extend` may
 * add to it.
 */
export function sharedRuntime(tasks, { settings = {}, ...options }: any = {}, extend?) {
  const it = {
    url: '',
    data: '',
    logs: [] as any[],
    routes: [] as any[],
    ask: (line, more?) => ask(it.url, line, more),
    as: (token, line, body?) => it.ask(line, { headers: bearer(token), body }),
    signIn: (body, headers = {}, from?) =>
      it.ask('POST /api/v1/session', { body, from, headers: { ...DASHBOARD, ...headers } }),
    newToken: async (name, role) => (await it.as(ADMIN, 'POST /api/v1/tokens', { name, role })).json.token,
    cli: (token, ...words) => cli(words, { env: { WATCHBILL_URL: it.url, WATCHBILL_TOKEN: token } }),
  };
  let [directory, runtime]: any[] = [];
  const onServer = ({ fastify }: any) => {
    fastify.addHook('onRoute', ({ method, ...route }) => {
      for (const each of [method].flat()) it.routes.push({ ...route, method: each });
    });
    if (extend) fastify.register(async (server) => extend(server));
  };
  beforeAll(async () => {
    directory = mkdtempSync(join(tmpdir(), 'watchbill-test-'));
    writeFiles(directory, { 'config/tasks/all.yaml': tasks, 'config/watchbill.yaml': settings });
    it.data = join(directory, 'data');
    subscribe('fastify.initialization', onServer);
    // The built code, since its threads load files of their own.
    runtime = await createRequire(ROOT)('./dist/runtime/runtime.js').startRuntime({
      target: join(directory, 'config'),
      worktree: true,
      data: it.data,
      listen: { host: '127.0.0.1', port: 0 },
      poll: 60_000,
      threads: 1,
      token: ADMIN,
      log: pino({}, { write: (line) => it.logs.push(JSON.parse(line)) }),
      ...options,
    });
    unsubscribe('fastify.initialization', onServer);
    it.url = it.logs.find(({ url }) => url).url;
    await eventually(async () => {
      if ((await it.ask('GET /readyz')).status !== 200) throw new Error('no revision is applied');
    });
  }, 60_000);
  afterAll(async () => {
    await runtime?.stop();
    rmSync(directory, { recursive: true, force: true });
  }, 60_000);
  return it;
}
