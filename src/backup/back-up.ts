import { closeSync, existsSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import {
  ADDRESS_FILE,
  DATABASE_FILE,
  LOCK_FILE,
  MIRROR_FOLDER,
  REPLACED_PREFIX,
  TOKEN_FILE,
} from '../runtime/data-directory.ts';
import { NODE_FILE, refuseOnNode } from '../runtime/node-mark.ts';
import { companionsOf, snapshot, verify } from '../store/backup.ts';
import { messageOf, UsageError } from '../text/errors.ts';
import { stage } from './staging.ts';

const OWN_NAMES = new Set([ADDRESS_FILE, DATABASE_FILE, LOCK_FILE, MIRROR_FOLDER, NODE_FILE, TOKEN_FILE]);
const SQLITE_HEADER = Buffer.from('SQLite format 3\0');

/** Both paths are absolute. Resolves once the copy is verified and on the disk. */
export async function backUp(data: string, file: string, mayReplace: boolean): Promise<void> {
  refuseOnNode(data);
  try {
    if (!statSync(join(data, DATABASE_FILE), { throwIfNoEntry: false })) throw new Error(`it has no ${DATABASE_FILE}`);
    const database = realpathSync(join(data, DATABASE_FILE));
    checkPlace(data, database, file, mayReplace);
    await stage(file, (staged) => {
      snapshot(database, staged);
      verify(staged);
      // Copying may have taken minutes.
      checkPlace(data, database, file, mayReplace);
    });
  } catch (error) {
    throw new UsageError(`cannot back up ${data}: ${messageOf(error)}`);
  }
}

function checkPlace(data: string, database: string, file: string, mayReplace: boolean): void {
  if (!existsSync(dirname(file))) throw new Error(`there is no directory ${dirname(file)}`);
  const place = join(realpathSync(dirname(file)), basename(file));
  if ([database, ...companionsOf(database)].includes(place)) throw new Error(`${file} is the runtime's own database`);
  if (belongsTo(realpathSync(data), place))
    throw new Error(`${file} belongs to the data directory: choose another name`);
  const companion = companionsOf(file).find((each) => existsSync(each));
  if (companion) throw new Error(`SQLite would take ${companion} for part of the backup: choose another name`);
  const existing = statSync(file, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw new Error(`${file} exists, and is not a file`);
  if (existing && !mayReplace) throw new Error(`${file} exists: choose another name, or pass --force to replace it`);
}

/** An earlier backup is the only file there that may be replaced. */
function belongsTo(data: string, place: string): boolean {
  const [name = ''] = relative(data, place).split(sep);
  if (name === '..') return false;
  if (OWN_NAMES.has(name) || name.startsWith(REPLACED_PREFIX)) return true;
  return statSync(place, { throwIfNoEntry: false })?.isFile() === true && !isSqlite(place);
}

function isSqlite(file: string): boolean {
  const [descriptor, start] = [openSync(file, 'r'), Buffer.alloc(SQLITE_HEADER.length)];
  try {
    readSync(descriptor, start);
    return start.equals(SQLITE_HEADER);
  } finally {
    closeSync(descriptor);
  }
}
