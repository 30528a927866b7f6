/** Where a runtime keeps its data, and what it leaves there for the command line to find it by. */
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, isAbsolute, join } from 'node:path';
import { parseOwnJson } from '../schema/data.ts';
import { codeOf } from '../text/errors.ts';

export interface Address {
  url: string;
  pid: number;
  /** The directory or URL that it follows. */
  source: string;
}

export const ADDRESS_FILE = 'runtime.json';
/** Begins the name of a folder with a database that was found damaged. */
export const DAMAGED_PREFIX = 'damaged-';
export const DATABASE_FILE = 'watchbill.db';
export const LOCK_FILE = 'lock';
export const MIRROR_FOLDER = 'mirror.git';
/** Begins the name of a folder with a database that a restore has replaced. */
export const REPLACED_PREFIX = 'replaced-';
export const SPOOL_FILE = 'spool.db';
export const TOKEN_FILE = 'token';

export function stateHome(): string {
  const xdg = process.env['XDG_STATE_HOME'] ?? '';
  return join(isAbsolute(xdg) ? xdg : join(homedir(), '.local', 'state'), 'watchbill');
}

/** One folder for each source. Its name starts with the source's, for people who look. */
export function defaultDataDirectory(source: string, ...qualifiers: string[]): string {
  const name = basename(source)
    .replace(/\.git$/, '')
    .replace(/[^\w.-]+/g, '-')
    .slice(0, 40);
  return join(
    stateHome(),
    `${name}-${createHash('sha256')
      .update([source, ...qualifiers].join('\0'))
      .digest('hex')
      .slice(0, 10)}`,
  );
}

/** Those of this user that no `--data` named. */
export function defaultDataDirectories(): string[] {
  const home = stateHome();
  return existsSync(home) ? readdirSync(home).map((name) => join(home, name)) : [];
}

export function readAddress(directory: string): Address | undefined {
  const file = join(directory, ADDRESS_FILE);
  return existsSync(file) ? parseOwnJson<Address>(readFileSync(file, 'utf8')) : undefined;
}

/** A runtime that was killed leaves its address behind, which this passes over. */
export function liveAddress(directory: string): Address | undefined {
  const address = readAddress(directory);
  try {
    return address && process.kill(address.pid, 0) ? address : undefined;
  } catch (error) {
    return codeOf(error) === 'EPERM' ? address : undefined;
  }
}

export function writeAddress(directory: string, address: Address): void {
  writePrivately(join(directory, ADDRESS_FILE), JSON.stringify(address));
}

export function readToken(directory: string): string | undefined {
  const file = join(directory, TOKEN_FILE);
  return (existsSync(file) && readFileSync(file, 'utf8').trim()) || undefined;
}

export function createToken(directory: string): string {
  const token = randomBytes(32).toString('base64url');
  writePrivately(join(directory, TOKEN_FILE), token);
  return token;
}

/** A reader never sees half of it. */
function writePrivately(file: string, line: string): void {
  writeFileSync(`${file}.new`, `${line}\n`, { mode: 0o600 });
  renameSync(`${file}.new`, file);
}
