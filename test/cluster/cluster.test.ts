import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { cli, runtime } from '../support/cli.ts';
import { repository, scratch } from '../support/files.ts';
import { closedPort, reply } from '../support/servers.ts';
import { cluster, soon, story } from './support.ts';

const LONG = 180_000;
/** Each node sends the name of its location, so that a target can fail for some. */
const at = (location): [string[], object] => [['--location', location], { WATCHBILL_SECRET_HERE: `from-${location}` }];
const from = (web, id, more = {}) =>
  web.task(id, {
    retry: { times: 0 },
    alert: { interval: '0s' },
    http: { url: `${web.url}/${id}`, headers: { here: '${{ secrets.HERE }}' } },
    ...more,
  });

it(
  'calls a task down only when a quorum of its locations agree, and tells of a location with no worker',
  async (context) => {
    const tasks = (web) => [
      from(web, 'shop', { locations: ['eu', 'us', 'ap'], quorum: 2 }),
      from(web, 'local', { locations: ['ap'] }),
    ];
    const world = await cluster(context, tasks, { settings: { monitors: { unassigned: { for: '2s' } } } });
    const { web, hook } = world;
    let failing: string[] = [];
    web.handler = (request, response) =>
      reply(request.path === '/shop' && failing.includes(request.headers.here.slice(5)) ? 500 : 200)(request, response);
    const shop = () => world.get('/tasks/shop');
    await Promise.all(['eu', 'us'].map((location) => world.start(`${location}1`, ...at(location))));
    const { groups, unassigned } = await world.stable('eu1', 'us1');
    expect([groups.map(({ name, state }) => `${name} ${state}`), unassigned]).toEqual([
      ['ap Empty', 'eu Stable', 'us Stable'],
      2,
    ]);
    expect(await world.get('/tasks/local')).toMatchObject({ state: 'unassigned', worker: null });
    await soon(() => hook.alerts().find(({ monitor }) => monitor === 'unassigned')?.reason).toBe(
      'no worker of ap is there for 2 tasks: local and shop',
    );

    failing = ['eu'];
    await soon(async () => (await shop()).lastRun?.reason).toMatch(/^passes, though not from eu: /);
    await world.start('ap1', ...at('ap'));
    await soon(() => story(hook, 'worker:local', 'unassigned')).toEqual(['firing', 'resolved']);
    await soon(async () => Object.keys((await shop()).lastRun.locations).toSorted()).toEqual(['ap', 'eu', 'us']);
    expect([(await shop()).health, story(hook, 'shop')]).toEqual(['up', []]);
    expect(new Set(web.hits('/local').map(({ headers }) => headers.here))).toEqual(new Set(['from-ap']));

    failing = ['eu', 'ap'];
    await soon(() => hook.alerts().find(({ task }) => task === 'shop')?.reason).toMatch(/^from ap and eu: /);
    await world.nodes.ap1.stop();
    await soon(async () => (await shop()).lastRun.reason).toMatch(/^2 must agree/);
    expect(story(hook, 'shop')).toEqual(['firing']);
    failing = [];
    await soon(() => story(hook, 'shop')).toEqual(['firing', 'resolved']);

    world.commit([from(web, 'shop', { locations: ['eu'] })]);
    await soon(async () => (await world.get('/cluster')).groups[0]).toMatchObject({ name: 'ap', state: 'Dead' });
    expect((await world.nodes.eu1.post('/cluster/workers/us1/forget', {})).status).toBe(409);
    expect(await (await world.nodes.eu1.post('/cluster/workers/ap1/forget', {})).json()).toMatchObject({
      absent: [],
      groups: [{ name: 'eu' }, { name: 'us' }],
    });
    await soon(() => world.query('select name from workers order by 1')).toEqual([{ name: 'eu1' }, { name: 'us1' }]);
  },
  LONG,
);

it(
  "blames one worker's network and no target when its canaries alone fail, and tells of a clock that is wrong",
  async (context) => {
    const tasks = (web) => [
      from(web, 'canary'),
      from(web, 'near', { locations: ['eu'] }),
      from(web, 'far', { locations: ['us'] }),
    ];
    const world = await cluster(context, tasks, {
      settings: { canaries: ['canary'], monitors: { skew: { for: '0s' } } },
    });
    const { web, hook } = world;
    const ahead = join(scratch({ 'ahead.cjs': 'const { now } = Date; Date.now = () => now() + 30000;' }), 'ahead.cjs');
    const [args, env] = at('us');
    await world.start('eu1', ...at('eu'));
    await world.stable('eu1');
    await world.start('us1', args, { ...env, NODE_OPTIONS: `--require ${ahead}` });
    await soon(() => hook.alerts().find(({ monitor }) => monitor === 'skew')).toMatchObject({
      worker: 'us1',
      reason: expect.stringMatching(/^its clock is (29|30)s.* ahead$/),
    });
    await world.nodes.us1.stop();
    await world.start('us1', args, env);
    await soon(() => story(hook, 'worker:us1', 'skew')).toEqual(['firing', 'resolved']);

    web.handler = (request, response) =>
      reply(request.headers.here === 'from-us' || request.path === '/near' ? 500 : 200)(request, response);
    await soon(() => hook.notices().join()).toContain("the network of Watchbill's worker us1 is at fault");
    await soon(() => story(hook, 'near')).toEqual(['firing']);
    await world.ranAgain(['far'], 2);
    expect([story(hook, 'far'), story(hook, 'canary'), (await world.get('/status')).networkDown]).toEqual([
      [],
      [],
      true,
    ]);
  },
  LONG,
);

it(
  'serves the whole API and takes pings on a node that is not the manager, with no token in the database',
  async (context) => {
    const bulk = Array.from({ length: 400 }, (_, i) => ({
      id: `job${i}`,
      every: '1d',
      heartbeat: {},
      name: 'n'.repeat(8000),
    }));
    const world = await cluster(context, (web) => [web.task('web', { every: '1h' }), ...bulk]);
    const manager = await world.start('w1');
    await world.stable('w1');
    const node = await world.start('w2', [], { WATCHBILL_TOKEN: '' });
    await world.query(`create table seen (body bytea);
    create function see() returns trigger language plpgsql as 'begin insert into seen values (new.body); return new; end';
    create trigger see before insert on relays for each row execute function see()`);
    await world.stable('w1', 'w2');
    const token = readFileSync(join(node.data, 'token'), 'utf8').trim();
    const ask = (path, init: any = {}) =>
      fetch(node.url + path, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } });

    const [here, there] = [
      await (await ask('/api/v1/tasks?limit=400')).text(),
      await (await manager.request('/api/v1/tasks?limit=400')).text(),
    ];
    expect([here.length > 3_000_000, here === there]).toEqual([true, true]);
    const replies = await Promise.all([
      fetch(`${node.url}/api/v1/status`),
      ask('/api/v1/tasks/nothing'),
      ask('/api/v1/tasks/web/pause', { method: 'POST', body: 'x'.repeat(1_100_000) }),
      fetch(`${node.url}/`, { method: 'HEAD' }),
      fetch(`${node.url}/ping/0123`),
      ask('/metrics'),
    ]);
    expect(replies.map(({ status }) => status)).toEqual([401, 404, 413, 200, 404, 200]);
    expect(await replies[5].text()).toContain('watchbill_tasks{');

    const { pingUrl } = await manager.get('/tasks/job0');
    expect(
      await (await fetch(`${node.url}${new URL(pingUrl).pathname}/3`, { method: 'POST', body: 'no\0 room' })).json(),
    ).toEqual({ status: 'ok' });
    await soon(() => world.hook.summary()).toEqual(['job0 firing']);
    expect((await cli(['trigger', 'web', '--data', node.data])).code).toBe(0);
    await soon(() => world.web.hits('/web').length).toBe(2);
    expect((await manager.get('/events?kind=action.trigger')).items[0].actor).toMatch(/ at 127\.0\.0\.1$/);
    await manager.post('/switches/log-level', { value: 'error' });

    const signedIn = await fetch(`${node.url}/api/v1/session`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-watchbill': 'dashboard' },
      body: JSON.stringify({ token }),
    });
    const [cookie] = signedIn.headers.getSetCookie()[0].split(';');
    expect((await fetch(`${node.url}/api/v1/cluster`, { headers: { cookie } })).status).toBe(200);
    const seen = Buffer.concat((await world.query('select body from seen')).map(({ body }) => body));
    expect([seen.length > 3_000_000, seen.includes(token), seen.includes(cookie)]).toEqual([true, false, false]);

    await soon(async () =>
      (await manager.get('/engine/series?worker=w2&from=1h')).points?.some(({ rss }) => rss > 0),
    ).toBe(true);
    await expect(
      runtime(world.repo.url, { args: ['--database', world.database.url, '--name', 'w2', '--lease', '1s'] }),
    ).rejects.toThrow(/ended with 2.*another process is running as w2/);
    expect(await node.stop()).toBe(0);
    // The switch of the log level has reached it.
    expect(node.logText()).not.toContain('stopping');
  },
  LONG,
);

it('refuses a database that it cannot use, and never prints the password', async () => {
  const { directory } = repository({ 'tasks/a.yaml': { id: 'a', every: '1h', heartbeat: {} } });
  const port = await closedPort();
  const run = (...args) => cli(['run', directory, '--data', scratch(), '--listen', '0', ...args]);
  const results = await Promise.all([
    run('--database', `postgres://me:hunter2@127.0.0.1:${port}/wb`, '--lease', '1s'),
    run('--database', 'mysql://me:hunter2@127.0.0.1/wb'),
    run('--location', 'eu'),
  ]);
  expect(results).toMatchObject([
    { code: 2, stderr: expect.stringMatching(/cannot use the database at 127\.0\.0\.1:\d+\/wb: connect ECONNREFUSED/) },
    { code: 2, stderr: expect.stringContaining('--database must be a URL such as postgres://') },
    { code: 2, stderr: expect.stringContaining('--location is for a cluster') },
  ]);
  expect(JSON.stringify(results)).not.toContain('hunter2');
});

it('is a cluster of one on SQLite, which runs a task whatever its locations', async () => {
  const task = {
    id: 'a',
    every: '1h',
    locations: ['eu', 'us'],
    tcp: { host: '127.0.0.1', port: await closedPort() },
    retry: { times: 0 },
  };
  const alone = await runtime(repository({ 'tasks/a.yaml': task }).directory, { args: ['--name', 'solo'] });
  await soon(() => alone.get('/tasks/a')).toMatchObject({ health: 'down', worker: 'solo' });
  expect(await alone.get('/cluster')).toMatchObject({
    state: 'Stable',
    generation: 1,
    manager: 'solo',
    workers: [{ name: 'solo', tasks: 1 }],
  });
});
