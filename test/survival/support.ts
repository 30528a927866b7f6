import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { join } from 'node:path';
import { decode, encode } from 'dns-packet';
import { expect, onTestFinished } from 'vitest';
import { runtime } from '../support/cli.ts';
import { repository, scratch } from '../support/files.ts';
import { receiver, target } from '../support/servers.ts';

export const SILENCE = { ids: ['b'], for: '1h', reason: 'planned' };

/** A runtime that checks `a` and `b` and awaits `beat`, with an inbox for its alerts. */
export async function watching({ host = '127.0.0.1', settings = {}, env = {}, beat = {} } = {}) {
  const [web, inbox] = await Promise.all([target(), receiver()]);
  const tasks = ['a', 'b'].map((id) => web.task(id, { http: { url: `http://${host}:${web.port}/${id}` } }));
  const repo = repository({
    'watchbill.yaml': { ...inbox.settings, ...settings },
    'tasks/a.yaml': [...tasks, { id: 'beat', every: '1h', heartbeat: { grace: '1m' }, ...beat }],
  });
  const watchbill = await runtime(repo.directory, { env });
  await expect.poll(async () => (await watchbill.runs('a')).length).toBeGreaterThan(0);
  const ping = /\/ping\/\w+/.exec(JSON.stringify(await watchbill.get('/tasks/beat')))?.[0];
  return { web, inbox, repo, watchbill, ping, database: join(watchbill.data, 'watchbill.db') };
}

/** Sets a soft limit of a running process, as in `nofile=10`. */
export function limit({ child }, setting) {
  execFileSync('prlimit', ['--pid', String(child.pid), `--${setting}:`]);
}

/** The environment in which each thread of a runtime runs this script first. */
export function preloading(script) {
  return { NODE_OPTIONS: `--require "${join(scratch({ 'first.cjs': script }), 'first.cjs')}"` };
}

/** Gives every name the loopback address while `isUp`. With `env`, a runtime asks no other server. */
export async function dnsServer() {
  const socket = createSocket('udp4').on('message', (bytes, { port, address }) => {
    const { id, questions }: any = decode(bytes);
    const answers: any = questions[0].type === 'A' ? [{ ...questions[0], data: '127.0.0.1' }] : [];
    if (dns.isUp) socket.send(encode({ id, type: 'response', questions, answers }), port, address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void socket.close());
  const env = preloading(`
    const dns = require('node:dns/promises');
    dns.Resolver = class extends dns.Resolver {
      constructor(options) {
        super(options);
        this.setServers(['127.0.0.1:${socket.address().port}']);
      }
    };
    dns.lookup = async () => [];
    require('node:module').syncBuiltinESMExports();`);
  const dns = { isUp: true, env };
  return dns;
}
