/** Starts the programs under test, and reads their cost from /proc. */
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { basename, delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const WATCHBILL = join(process.cwd(), 'dist/cli/main.js');

const running = new Set<ChildProcess>();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(2));

export function findProgram(...names: string[]): string {
  const directories = [...(process.env['PATH'] ?? '').split(delimiter), '/usr/sbin', ...postgresDirectories()];
  const found = names
    .flatMap((name) => directories.map((directory) => join(directory, name)))
    .find((path) => existsSync(path));
  if (found) return found;
  console.error(
    `${names[0]} is not installed. On Debian: apt-get install prometheus prometheus-blackbox-exporter nginx-light dnsmasq-base iputils-ping chromium postgresql`,
  );
  return process.exit(2);
}

/** Debian keeps the server's programs by version, and off PATH. */
function postgresDirectories(): string[] {
  const home = '/usr/lib/postgresql';
  return existsSync(home) ? readdirSync(home).map((version) => join(home, version, 'bin')) : [];
}

export function start(
  directory: string,
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv = {},
  user?: { uid: number; gid: number },
): ChildProcess {
  const log = openSync(join(directory, `${basename(program)}.out`), 'a');
  const child = spawn(program, args, {
    cwd: directory,
    env: { ...process.env, ...env },
    stdio: ['ignore', log, log],
    ...user,
  });
  running.add(child);
  child.on('exit', () => running.delete(child));
  return child;
}

export async function stop(child: ChildProcess, signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
  if (!running.has(child)) return;
  child.kill(signal);
  const impatience = setTimeout(() => child.kill('SIGKILL'), 15_000);
  await once(child, 'exit');
  clearTimeout(impatience);
}

const TICKS_PER_SECOND = Number(execFileSync('getconf', ['CLK_TCK'], { encoding: 'utf8' }));

/** User and system time, with that of the children that it has waited for. */
export function cpuMs({ pid }: Pick<ChildProcess, 'pid'>): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const ticks = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15);
  return (sum(ticks.map(Number)) / TICKS_PER_SECOND) * 1000;
}

export function rssMiB({ pid }: ChildProcess): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

export function sum(values: number[]): number {
  return values.reduce((a, b) => a + b, 0);
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = server.address();
  await once(server.close(), 'close');
  return typeof address === 'object' && address ? address.port : 0;
}

export async function until(what: string, seconds: number, isMet: () => boolean | Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(100)) if (await isMet()) return;
  throw new Error(`gave up waiting for ${what}`);
}

export function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

export function commitAll(directory: string, message: string): void {
  const git = (...args: string[]): Buffer =>
    execFileSync(
      'git',
      ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com', '-c', 'commit.gpgsign=false', ...args],
      { cwd: directory },
    );
  if (!existsSync(join(directory, '.git'))) git('init', '-q', '-b', 'main');
  git('add', '-A');
  git('commit', '-qm', message);
}
