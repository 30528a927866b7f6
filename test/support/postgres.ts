import { execFile } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { daemon, serverDirectory, serverUser } from './daemon.ts';
import { programOrSkip } from './files.ts';
import { closedPort } from './servers.ts';

/** Debian keeps the server's programs here, by version, and off PATH. */
const DEBIAN = '/usr/lib/postgresql';

function programs(context) {
  const newest = (existsSync(DEBIAN) ? readdirSync(DEBIAN) : [])
    .toSorted((a, b) => Number(b) - Number(a))
    .map((version) => join(DEBIAN, version, 'bin'))
    .find((bin) => existsSync(join(bin, 'initdb')));
  return newest ?? dirname(realpathSync(programOrSkip('initdb', context)));
}

/**
 * A new PostgreSQL server on loopback, until the test ends. The user `postgres` needs no password. `tls` is a
 * certificate and its key. After `stop`, `start` brings it back with its data and its port. `atEnd` takes the
 * cleaning up, for a server that belongs to no one test.
 */
export async function postgres(context, { tls, atEnd }: any = {}) {
  const bin = programs(context);
  const cwd = serverDirectory(tls ? { 'server.crt': tls.cert, 'server.key': tls.key } : {}, atEnd);
  const data = join(cwd, 'data');
  const options = ['-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  await promisify(execFile)(join(bin, 'initdb'), options, { cwd, ...serverUser().ids });
  const port = await closedPort();
  const settings = {
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    fsync: 'off',
    ...(tls && { ssl: 'on', ssl_cert_file: join(cwd, 'server.crt'), ssl_key_file: join(cwd, 'server.key') }),
  };
  const args = ['-D', data, ...Object.entries(settings).flatMap((setting) => ['-c', setting.join('=')])];
  // SIGINT is the shutdown that does not wait for clients.
  const launch = () =>
    daemon(join(bin, 'postgres'), args, { cwd, ready: /ready to accept/, stopWith: 'SIGINT', atEnd });
  let server = await launch();
  return {
    port,
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    stop: () => server.stop(),
    start: async () => void (server = await launch()),
  };
}
