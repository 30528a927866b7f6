import { connect, createServer } from 'node:net';
import { Client } from 'pg';
import { expect } from 'vitest';
import { runtime } from '../support/cli.ts';
import { remoteRepository, scratch } from '../support/files.ts';
import { postgres } from '../support/postgres.ts';
import { listen, receiver, target } from '../support/servers.ts';

/** A failover takes a lease and a start, on a machine that other tests keep busy. */
export const soon = (read) => expect.poll(read, { timeout: 40_000, interval: 50 });

/** A way to the database that can be cut as a cable is: nothing is refused, and nothing arrives. */
async function link(port) {
  let isCut = false;
  const { port: own, open } = await listen(
    createServer((near) => {
      if (isCut) return void near.resume();
      const far = connect(port, '127.0.0.1').on('error', () => {});
      for (const [from, to] of [
        [near, far],
        [far, near],
      ])
        from
          .setNoDelay()
          .on('data', (bytes) => isCut || to.write(bytes))
          .on('close', () => isCut || to.destroy());
      near.once('close', () => isCut && stale.push(far));
    }),
  );
  const stale: any[] = [];
  return {
    url: `postgres://postgres@127.0.0.1:${own}/postgres`,
    cut: () => void (isCut = true),
    mend() {
      isCut = false;
      for (const socket of [...open, ...stale.splice(0)]) socket.destroy();
    },
  };
}

/**
 * Real processes on a real server, with a target and a receiver. `tasksOf` is given the target. A node is started by
 * its name, and keeps its data directory and its link across restarts.
 */
export async function cluster(context, tasksOf, { settings = {}, lease = '3s' }: any = {}) {
  const [database, web, hook] = await Promise.all([postgres(context), target(), receiver()]);
  const files = (tasks) => ({ 'tasks/all.yaml': tasks, 'watchbill.yaml': { ...hook.settings, ...settings } });
  const repo = remoteRepository(files(tasksOf(web)));
  const [nodes, homes]: any[] = [{}, {}];
  const running = () =>
    Object.values<any>(nodes).filter(({ child, isAway }) => !isAway && child.exitCode === null && !child.signalCode);
  const get = (path) => running()[0].get(path);

  async function start(name, args: string[] = [], env = {}) {
    const home = (homes[name] ??= { data: scratch(), link: await link(database.port) });
    const own = ['--database', home.link.url, '--name', name, '--lease', lease, '--poll', '300ms', ...args];
    return (nodes[name] = Object.assign(await runtime(repo.url, { args: own, env, data: home.data }), {
      name,
      link: home.link,
    }));
  }

  return {
    database,
    web,
    hook,
    repo,
    nodes,
    start,
    get,
    commit: (tasks) => repo.push(files(tasks)),
    manager: async () => nodes[(await get('/cluster')).manager],
    follower: async () => {
      const { manager } = await get('/cluster');
      return running().find(({ name }) => name !== manager);
    },
    async stable(...names: string[]) {
      await soon(async () => {
        const { state, workers = [] } = await get('/cluster');
        return { state, workers: workers.filter(({ commit }) => commit).map(({ name }) => name) };
      }).toEqual({ state: 'Stable', workers: names.toSorted() });
      return get('/cluster');
    },
    /** By task. */
    owners: async () =>
      Object.fromEntries((await get('/tasks?limit=1000')).items.map(({ id, worker }) => [id, worker])),
    /** Until the target has seen each of these tasks again. */
    async ranAgain(ids, times = 1) {
      const since = Date.now();
      await soon(() => ids.filter((id) => web.hits(`/${id}`).filter(({ at }) => at > since).length < times)).toEqual(
        [],
      );
    },
    async query(text, values?) {
      const client = new Client(database.url);
      await client.connect();
      return client
        .query(text, values)
        .then(({ rows }) => rows)
        .finally(() => client.end());
    },
  };
}

/** What the receiver was told of one task or worker, without the repeats that a fault may cause. */
export function story(hook, task, monitor?) {
  const told = hook.alerts().filter((alert) => alert.task === task && alert.monitor === monitor);
  return told.map(({ status }) => status).filter((status, i, all) => status !== all[i - 1]);
}

/** The keys under which something fired, and that have not been resolved since. */
export function unresolved(hook, task) {
  const last = new Map(
    hook
      .alerts()
      .filter((alert) => alert.task === task && !alert.monitor)
      .map(({ key, status }) => [key, status]),
  );
  return [...last].flatMap(([key, status]) => (status === 'firing' ? key : []));
}
