import { expect, it } from 'vitest';
import { cli, runtime } from '../support/cli.ts';
import { daemon, serverDirectory } from '../support/daemon.ts';
import { programOrSkip, repository } from '../support/files.ts';
import { closedPort } from '../support/servers.ts';
import { ask, codeIn, DASHBOARD } from './support.ts';

/** The first port strips the prefix and has a password. The second keeps the prefix, and sends the upstream's Host. */
function nginxConfig(upstream, stripping, keeping) {
  return `
    daemon off; pid nginx.pid; error_log stderr notice; events {}
    http {
      access_log off;
      ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`).join(' ')}
      server {
        listen 127.0.0.1:${stripping};
        location /watchbill/ {
          auth_basic Watchbill;
          auth_basic_user_file users;
          proxy_pass ${upstream}/;
          proxy_set_header Host $http_host;
          proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
          proxy_set_header X-Forwarded-User $remote_user;
        }
      }
      server {
        listen 127.0.0.1:${keeping};
        location /watchbill/ {
          proxy_pass ${upstream};
          proxy_set_header X-Forwarded-User "";
        }
      }
    }`;
}

it('works under a prefix behind nginx, and keeps its tokens and sessions over a crash', async (context) => {
  const nginx = programOrSkip('nginx', context);
  const ports = [await closedPort(), await closedPort()];
  const [stripping, keeping] = ports.map((port) => `http://127.0.0.1:${port}/watchbill`);
  const repo = repository({ 'tasks/job.yaml': { id: 'job', every: '1h', heartbeat: {} } });
  const flags =
    '--trust-proxy 127.0.0.1 --proxy-user-header X-Forwarded-User --proxy-operators ada --sign-in-link admin';
  const watchbill = await runtime(repo.directory, { args: ['--public-url', `${keeping}/`, ...flags.split(' ')] });
  const cwd = serverDirectory({
    'nginx.conf': nginxConfig(watchbill.url, ports[0], ports[1]),
    users: 'ada:{PLAIN}sesame\n',
  });
  await daemon(nginx, ['-p', cwd, '-c', 'nginx.conf', '-e', 'stderr'], { cwd, ready: /start worker process/ });
  await watchbill.applied(repo.first);

  const { link } = watchbill.logs.find((line) => line.link);
  expect(link).toContain(`${keeping}/sign-in#code=`);
  const page = { ...DASHBOARD, origin: new URL(keeping).origin };
  const { cookie, headers } = await ask(keeping, 'POST /api/v1/session', {
    headers: page,
    body: { code: codeIn(link) },
  });
  expect(headers['set-cookie'][0]).toMatch(/; Path=\/watchbill; HttpOnly; SameSite=Lax$/);
  const { pingUrl } = (await ask(keeping, 'POST /api/v1/tasks/job/resume', { headers: { ...page, cookie } })).json;
  expect(pingUrl).toContain(`${keeping}/ping/`);
  expect((await ask(pingUrl, 'GET /start')).json).toEqual({ status: 'ok' });
  expect((await ask(keeping, 'GET /api/v1/session', { headers: { 'x-forwarded-user': 'ada' } })).status).toBe(401);

  const ada = { ...DASHBOARD, origin: new URL(stripping).origin, authorization: `Basic ${btoa('ada:sesame')}` };
  const paused = await ask(stripping, 'POST /api/v1/tasks/job/pause', { headers: ada, from: '127.0.0.2' });
  expect(paused.json.pause.actor).toBe('ada [proxy] at 127.0.0.2');

  const env = { WATCHBILL_URL: keeping, WATCHBILL_TOKEN: 'test-token' };
  const made = (await cli(['token', 'create', 'ci', '--role', 'viewer', '--format', 'json'], { env })).json();
  expect(made).toMatchObject({ name: 'ci', isStored: true });

  const again = await watchbill.restart('SIGKILL');
  for (const [sent, name] of [
    [{ cookie }, 'admin'],
    [{ authorization: `Bearer ${made.token}` }, 'ci'],
  ])
    expect((await ask(again.url, 'GET /watchbill/api/v1/session', { headers: sent })).json).toMatchObject({ name });
});
