/** Takes a runtime's data from SQLite to PostgreSQL. */
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Kysely } from 'kysely';
import { MEMBER_MONITORS } from '../monitors/schema.ts';
import { DATABASE_FILE } from '../runtime/data-directory.ts';
import { markNode } from '../runtime/node-mark.ts';
import { claim, openStore } from '../runtime/open-store.ts';
import { snapshot, verify } from '../store/backup.ts';
import { openPostgres, placeOfDatabase } from '../store/postgres.ts';
import { Store } from '../store/store.ts';
import type { Tables } from '../store/tables.ts';
import { transfer } from '../store/transfer.ts';
import { codeOf, messageOf, UsageError } from '../text/errors.ts';
import { systemClock as clock } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';

export interface Moved {
  /** The database, with no user or password. */
  place: string;
  /** By table. */
  rows: Record<string, number>;
}

/** To connect, and for SQLite to count a table's rows while the transaction waits. */
const PATIENCE_MS = 100 * SECOND;

/** `data` is absolute. Its database is only read. `worker` gets the engine's samples. */
export async function move(data: string, url: string, worker: string | undefined): Promise<Moved> {
  const place = placeOfDatabase(url);
  const { db } = openPostgres(url, { name: 'watchbill migrate', connections: 1, patienceMs: PATIENCE_MS });
  let unlock: (() => void) | undefined;
  let rows: Moved['rows'];
  try {
    if (!existsSync(join(data, DATABASE_FILE))) throw new Error(`it has no ${DATABASE_FILE}`);
    unlock = claim(data, 'stop it first');
    rows = await upToDate(realpathSync(join(data, DATABASE_FILE)), (file) =>
      transfer(file, db, { worker, finish: endMachineAlerts }),
    );
  } catch (error) {
    // Node gives no message when each address of a host refuses.
    throw new UsageError(`cannot move ${data} to ${place}: ${messageOf(error) || codeOf(error)}`);
  } finally {
    unlock?.();
    await db.destroy();
  }
  markNode(data, place);
  return { place, rows };
}

/** An older version must still be able to open its file, so a copy is what gets migrated. */
async function upToDate<Result>(file: string, use: (file: string) => Promise<Result>): Promise<Result> {
  const { isNewer, isOlder } = verify(file);
  if (isNewer) throw new Error('it was written by a newer version of Watchbill');
  if (!isOlder) return use(file);
  const folder = mkdtempSync(`${file}.partial-`);
  try {
    const copy = join(folder, DATABASE_FILE);
    snapshot(file, copy);
    await (await openStore(copy)).store.close();
    return await use(copy);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A cluster watches heap and disk under each worker's name, so nothing would ever end these alerts of the runtime. */
async function endMachineAlerts(db: Kysely<Tables>): Promise<void> {
  const { monitors } = await new Store(db).facts();
  if (!monitors) return;
  for (const name of MEMBER_MONITORS) if (monitors[name]?.alert) monitors[name].wellSince ??= clock.now();
  await db
    .updateTable('facts')
    .set({ value: JSON.stringify(monitors) })
    .where('name', '=', 'monitors')
    .execute();
}
