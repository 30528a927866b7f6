/** A damaged database must not leave everything unwatched: it is moved aside, and a new one takes its place. */
import { realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { moveAside, salvage, tellsOfDamage, type SavedTable } from '../store/damage.ts';
import type { Store } from '../store/store.ts';
import { messageOf, UsageError } from '../text/errors.ts';
import { listed } from '../text/words.ts';
import { systemClock } from '../time/clock.ts';
import type { Core } from './core.ts';
import { DAMAGED_PREFIX } from './data-directory.ts';
import { cannotOpen, connect, openStore, type Opened } from './open-store.ts';

const HELD_IN: Record<SavedTable, string[]> = {
  revisions: ['the pin'],
  tasks: ['the pin', 'pauses', 'open alerts', 'ping URLs'],
  task_states: ['pauses', 'open alerts', 'ping URLs'],
  facts: ['the pin', 'silences', 'named tokens'],
  outbox: ['undelivered messages'],
};

/** `damage` is the notice to send, if the database had to be replaced. */
export async function openOrRenewStore(file: string): Promise<Opened & { damage?: string }> {
  const { store, read } = connect(file);
  // SQLite takes an empty file for a new database, and deletes its WAL.
  let reason = 'the file is empty';
  try {
    if (statSync(file, { throwIfNoEntry: false })?.size !== 0) return await read();
  } catch (error) {
    reason = error instanceof SyntaxError ? 'a stored value is not JSON' : messageOf(error);
    if (!(error instanceof SyntaxError) && !tellsOfDamage(reason)) throw cannotOpen(file, error);
  }
  const { folder, lost } = await renew(file, store).catch((error: unknown) => {
    throw new UsageError(`the database ${file} is damaged (${reason}), and cannot be replaced: ${messageOf(error)}`);
  });
  const gone = [...new Set(lost.flatMap((table) => HELD_IN[table]))];
  const loss = gone.length > 0 ? ` These could not all be read, so check them: ${listed(gone, 'and')}.` : '';
  return {
    ...(await openStore(file)),
    damage: `Watchbill's database was damaged (${reason}), so it goes on with a new one that has no history.${loss} The old one is in ${folder}. If you have a backup, see "watchbill restore"`,
  };
}

/** For a runtime that stops, and cannot write to its damaged database. Gives the store to flush the journal to. */
export async function renewFromMemory(file: string, core: Core): Promise<Store> {
  const { store, journal, log, engine, reconciler } = core;
  const { folder } = await renew(file, store);
  log.warn(`the damaged database is now in ${folder}, and a new one takes its place`);
  const { applied, pinned } = reconciler.status;
  const { roster, alerter } = engine;
  if (applied) journal.addRevision({ ...applied, sequence: applied.sequence + 1, versions: roster.definitions() });
  for (const task of roster.tasks()) {
    journal.putTask(task.record);
    roster.save(task);
  }
  journal.putFacts({ pinned, silences: [...alerter.silences.all] });
  return (await openStore(file)).store;
}

async function renew(link: string, damaged: Store): Promise<{ folder: string | null; lost: SavedTable[] }> {
  const file = realpathSync(link);
  const isEmpty = statSync(file).size === 0;
  // Closed only after the move, since SQLite then leaves the file as it is and does not fold the WAL into it.
  const folder = moveAside(file, DAMAGED_PREFIX, systemClock.now());
  await damaged.close();
  await (await openStore(file)).store.close();
  return { folder, lost: salvage(isEmpty || folder === null ? undefined : join(folder, basename(file)), file) };
}
