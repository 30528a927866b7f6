import { chownSync, existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pino } from 'pino';
import { Events } from '../engine/events.ts';
import { DATABASE_FILE, LOCK_FILE, REPLACED_PREFIX } from '../runtime/data-directory.ts';
import { refuseOnNode } from '../runtime/node-mark.ts';
import { claim, openStore } from '../runtime/open-store.ts';
import { readAlertRecords, snapshot, verify, type AlertRecords } from '../store/backup.ts';
import { moveAside } from '../store/damage.ts';
import { Journal } from '../store/journal.ts';
import { messageOf, UsageError } from '../text/errors.ts';
import { systemClock as clock } from '../time/clock.ts';
import { bridgeGap, type Bridged } from './gap.ts';
import { stage, syncToDisk } from './staging.ts';

export interface Restored extends Bridged {
  /** The applied revision. */
  commit: string | null;
  /** The folder with the database that was there before. */
  replaced: string | null;
  /** Why the open alerts of that database could not be read. */
  unreadable: string | null;
}

/** Both paths are absolute. The database in `data` stays as it is until the new one is ready to take its place. */
export async function restore(file: string, data: string): Promise<Restored> {
  refuseOnNode(data);
  let unlock: (() => void) | undefined;
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new Error('there is no such file');
    if (verify(file).isNewer) throw new Error('it was written by a newer version of Watchbill');
    unlock = claim(data, 'stop it first');
    handOver(join(data, LOCK_FILE), data);
    const database = behindLinks(join(data, DATABASE_FILE));
    return await stage(database, async (staged) => {
      snapshot(file, staged);
      const prepared = await prepare(staged, file, database);
      handOver(staged, data);
      return { ...prepared, replaced: setAside(database) };
    });
  } catch (error) {
    throw new UsageError(`cannot restore ${file}: ${messageOf(error)}`);
  } finally {
    unlock?.();
  }
}

/** Opens it as a runtime would, which also migrates it. */
async function prepare(staged: string, origin: string, current: string): Promise<Omit<Restored, 'replaced'>> {
  const opened = await openStore(staged);
  const { store, applied, lastEvent } = opened;
  try {
    const log = pino({ enabled: false });
    const journal = new Journal(store, clock, log);
    const { records, unreadable = null } = alertsOf(current);
    // What an older database has open is in the backup too, or has ended.
    const isLater = records && records.lastEventAt >= (lastEvent?.at ?? 0);
    const bridged = bridgeGap(opened, journal, clock.now(), isLater ? records : undefined);
    await store.feed.interrupt();
    const events = new Events(clock, log, journal, lastEvent?.sequence);
    events.add({ kind: 'action.restore', text: `the database was restored from ${origin}` }, 'info');
    await journal.flush();
    if (journal.error !== null) throw new Error(journal.error);
    return { commit: applied?.commit ?? null, unreadable, ...bridged };
  } finally {
    await store.close();
  }
}

function alertsOf(database: string): { records?: AlertRecords; unreadable?: string } {
  try {
    return existsSync(database) ? { records: readAlertRecords(database) } : {};
  } catch (error) {
    return { unreadable: messageOf(error) };
  }
}

/** A link may keep the database on another disk, and still says where it belongs when the file has been lost. */
function behindLinks(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  // It throws for links in a loop.
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  const target = resolve(realpathSync(dirname(path)), readlinkSync(path));
  if (!existsSync(dirname(target))) throw new Error(`${path} is a link into ${dirname(target)}, which does not exist`);
  return behindLinks(target);
}

function setAside(database: string): string | null {
  const folder = moveAside(database, REPLACED_PREFIX, clock.now());
  if (folder !== null) for (const directory of [folder, dirname(database)]) syncToDisk(directory);
  return folder;
}

/** What root makes in a service's directory must be the service's, or it could not start. */
function handOver(file: string, data: string): void {
  const { uid, gid } = statSync(data);
  if (process.getuid?.() === 0) chownSync(file, uid, gid);
}
