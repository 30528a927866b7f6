import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { tryLock } from '../store/lock.ts';
import { migrate } from '../store/migrations.ts';
import { openSqlite } from '../store/sqlite.ts';
import { Store } from '../store/store.ts';
import { messageOf, UsageError } from '../text/errors.ts';
import { LOCK_FILE, readAddress } from './data-directory.ts';

/** Keeps any other runtime out of the data directory, until the function that it gives is called. */
export function claim(data: string, advice = 'stop it, or pass another --data'): () => void {
  let unlock: (() => void) | undefined;
  try {
    mkdirSync(data, { recursive: true, mode: 0o700 });
    unlock = tryLock(join(data, LOCK_FILE));
  } catch (error) {
    throw new UsageError(`cannot use the data directory ${data}: ${messageOf(error)}`);
  }
  if (unlock) return unlock;
  const other = readAddress(data);
  const who = other ? ` (process ${other.pid}, at ${other.url})` : '';
  throw new UsageError(`another runtime${who} is already using the data directory ${data}: ${advice}`);
}

export type Opened = Awaited<ReturnType<typeof readStore>>;

export function openStore(file: string): Promise<Opened> {
  return connect(file)
    .read()
    .catch((error: unknown) => Promise.reject(cannotOpen(file, error)));
}

/** Nothing touches the file until `read`, which also migrates it. */
export function connect(file: string): { store: Store; read: () => Promise<Opened> } {
  const db = openSqlite(file);
  const store = new Store(db);
  return { store, read: () => migrate(db).then(() => readStore(store)) };
}

export function cannotOpen(file: string, error: unknown): UsageError {
  return new UsageError(`cannot open the database ${file}: ${messageOf(error)}`);
}

/** The store, and all that an earlier process left in it to go on from. */
export async function readStore(store: Store) {
  return {
    store,
    applied: await store.revisions.last(),
    marks: await store.revisions.marks(),
    lastEvent: (await store.events({ limit: 1 }))[0],
    tasks: await store.tasks(),
    deliveries: await store.deliveries(),
    facts: await store.facts(),
  };
}
