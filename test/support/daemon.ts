import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratch } from './files.ts';

/** Who servers run as. Some refuse to run as root, so root hands them to `nobody`. */
export function serverUser() {
  const name = process.getuid?.() === 0 ? 'nobody' : userInfo().username;
  const id = (option) => execFileSync('id', [option, name], { encoding: 'utf8' }).trim();
  return { name, group: id('-gn'), ids: { uid: Number(id('-u')), gid: Number(id('-g')) } };
}

/** A scratch directory that only that user can read. */
export function serverDirectory(files = {}, atEnd?) {
  const directory = scratch(files, atEnd);
  const { uid, gid } = serverUser().ids;
  for (const path of [directory, ...Object.keys(files).map((name) => join(directory, name))]) {
    chmodSync(path, path === directory ? 0o700 : 0o600);
    chownSync(path, uid, gid);
  }
  return directory;
}

/** Runs a server in the foreground until the test ends. Resolves once its output matches `ready`. */
export async function daemon(program, args, { cwd, ready, stopWith = 'SIGTERM', atEnd = onTestFinished }: any) {
  const env = { PATH: process.env.PATH, LC_ALL: 'C' };
  const child = spawn(program, args, { cwd, env, ...serverUser().ids, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(child, 'exit');
  const stop = async () => {
    child.kill(stopWith);
    await exited;
  };
  atEnd(stop);
  let log = '';
  await new Promise<void>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => ready.test((log += text)) && resolve());
    exited.then(() => reject(new Error(`${program} ended: ${log}`)), reject);
  });
  return { stop, log: () => log };
}
