import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { scratch } from './files.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'dist/cli/main.js');
const TOKEN = 'test-token';

function start(args, { env = {}, cwd = ROOT }) {
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exit = once(child, 'close').then(([code]) => code);
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exit;
  });
  return { child, exit };
}

/** Runs the built command line to its end. */
export async function cli(args, options = {}) {
  const { child, exit } = start(args, options);
  const [stdout, stderr, code] = await Promise.all([text(child.stdout), text(child.stderr), exit]);
  return { stdout, stderr, code, json: () => JSON.parse(stdout) };
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 15_000, interval: 20 });
}

/** Starts `watchbill run` as a process of its own, and waits until it listens. */
export async function runtime(source, { args = [], env = {}, data = scratch() }: any = {}) {
  const { child, exit } = start(['run', source, '--listen', '0', ...(data ? ['--data', data] : []), ...args], {
    env: { WATCHBILL_TOKEN: TOKEN, ...env },
  });
  const logs: any[] = [];
  const stderr = text(child.stderr);
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => {
      logs.push(JSON.parse(line));
      if (logs.at(-1).url) resolve(logs.at(-1).url);
    });
    void exit.then(async (code) => reject(new Error(`the runtime ended with ${code}: ${await stderr}`)));
  });
  const request = (path, init: any = {}) =>
    fetch(url + path, { ...init, headers: { authorization: `Bearer ${TOKEN}`, ...init.headers } });
  const get = async (path): Promise<any> => (await request(`/api/v1${path}`)).json();
  const stop = (signal: any = 'SIGTERM') => {
    child.kill(signal);
    return exit;
  };
  return {
    url,
    data,
    child,
    logs,
    stderr,
    request,
    get,
    stop,
    logText: () => logs.map(({ msg }) => msg).join('\n'),
    ids: async () => (await get('/tasks')).items.map(({ id }) => id),
    revision: async () => (await get('/status')).revision,
    post: (path, body?) =>
      request(`/api/v1${path}`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: body && JSON.stringify(body),
      }),
    runs: async (id) => (await get(`/tasks/${id}/runs?limit=1000`)).items ?? [],
    cli: (...words) => cli(words, { env: { WATCHBILL_URL: url, WATCHBILL_TOKEN: TOKEN } }),
    applied: (commit) =>
      eventually(async () => {
        const status = await get('/status');
        if (status.revision.applied !== commit) throw new Error(`${commit} is not applied: ${JSON.stringify(status)}`);
      }),
    async restart(signal = 'SIGTERM', meanwhile = () => {}) {
      await stop(signal);
      meanwhile();
      return runtime(source, { args, env, data });
    },
  };
}
