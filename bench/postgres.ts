/** PostgreSQL with its default settings, and links to it that can be cut. */
import { execFileSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, mkdirSync, readFileSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { Client } from 'pg';
import { cpuMs, findProgram, freePort, isListening, start, stop, sum, until } from './processes.ts';

const NOBODY = { uid: 65_534, gid: 65_534 };

const urlAt = (port: number): string => `postgres://postgres@127.0.0.1:${port}/postgres`;

export async function startPostgres(directory: string) {
  const [home, port] = [join(directory, 'postgres'), await freePort()];
  // It will not run as root.
  const user = process.getuid?.() === 0 ? NOBODY : undefined;
  mkdirSync(home);
  chmodSync(directory, 0o755);
  if (user) chownSync(home, user.uid, user.gid);
  execFileSync(findProgram('initdb'), ['-D', 'data', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale'], {
    cwd: home,
    ...user,
  });
  let server: ChildProcess;
  const launch = async (): Promise<void> => {
    server = start(
      home,
      findProgram('postgres'),
      ['-D', 'data', '-p', String(port), '-h', '127.0.0.1', '-k', ''],
      {},
      user,
    );
    await until('PostgreSQL', 30, () => isListening(port));
  };
  await launch();
  const children = (): number[] =>
    readFileSync(`/proc/${server.pid}/task/${server.pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
  return {
    port,
    start: launch,
    stop: () => stop(server, 'SIGINT'),
    cpuMs: () => sum([server.pid, ...children()].map((pid) => cpuMs({ pid }))),
    /** Each grows by what it has written. */
    async counters(): Promise<{ wal: number; commits: number; size: number }> {
      const client = new Client(urlAt(port));
      await client.connect();
      const { rows } = await client.query<{ wal: number; commits: number; size: number }>(`
        select (pg_current_wal_lsn() - '0/0')::float as wal, txid_current()::float as commits, pg_total_relation_size('runs')::float as size`);
      await client.end();
      return rows[0] ?? { wal: NaN, commits: NaN, size: NaN };
    },
  };
}

/** Cut as a cable is: nothing is refused, and nothing arrives. */
export async function openLink(to: number) {
  const [sockets, port] = [new Set<Socket>(), await freePort()];
  let isCut = false;
  const pass = (from: Socket, onward: Socket): void => {
    sockets.add(from.setNoDelay());
    from.on('data', (bytes) => isCut || onward.write(bytes)).on('error', () => undefined);
    from.on('close', () => sockets.delete(from) && !isCut && onward.destroy());
  };
  const server = createServer((near) => {
    const far = connect(to, '127.0.0.1');
    pass(near, far);
    pass(far, near);
  });
  await once(server.listen(port, '127.0.0.1').unref(), 'listening');
  return {
    url: urlAt(port),
    cut: () => void (isCut = true),
    mend(): void {
      isCut = false;
      for (const socket of sockets) socket.destroy();
    },
  };
}
