/** SQLite is synchronous, so it gets a thread: a slow or stuck disk then holds up no alert and no API reply. */
import { writeFileSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import Database from 'better-sqlite3';
import { codeOf, messageOf } from '../text/errors.ts';
import { serveParent } from '../threads/thread.ts';

export interface SqliteApi {
  query(sql: string, parameters: readonly unknown[]): unknown[];
  close(): void;
}

let database: Database.Database | undefined;

/** It keeps `backup` and every other reader out, so it is opened anew as soon as a write has worked. */
let isExclusive = false;

/** It holds the keys of ping URLs, in a directory that others may be able to read. Its WAL gets the same mode. */
function createPrivately(): void {
  try {
    writeFileSync(String(workerData), '', { mode: 0o600, flag: 'wx' });
  } catch {
    // It exists, or SQLite is about to say what is wrong.
  }
}

function open(): Database.Database {
  createPrivately();
  try {
    return openAs('normal');
  } catch (error) {
    // A full disk has no room for the WAL's index, which a connection that shares nothing keeps in memory.
    if (!/^SQLITE_(IOERR_SHM|FULL)/.test(codeOf(error) ?? '')) throw error;
    return openAs('exclusive');
  }
}

function openAs(lockingMode: 'normal' | 'exclusive'): Database.Database {
  const opened = new Database(String(workerData), { timeout: 1000 });
  try {
    opened.pragma(`locking_mode = ${lockingMode}`);
    opened.pragma('journal_mode = WAL');
  } catch (error) {
    opened.close();
    throw error;
  }
  isExclusive = lockingMode === 'exclusive';
  // An alert that was stored must outlast a power cut too. Writes come in a few batches a second, so this costs little.
  opened.pragma('synchronous = FULL');
  return opened;
}

serveParent<SqliteApi>({
  query(sql, parameters) {
    try {
      database ??= open();
      // SQLite rolls back by itself on a full disk, and a second rollback would hide that error behind its own.
      if (sql === 'rollback' && !database.inTransaction) return [];
      const statement = database.prepare(sql);
      if (statement.reader) return statement.all(parameters);
      statement.run(parameters);
      if (isExclusive && sql === 'commit') database = void database.close();
      return [];
    } catch (error) {
      // The library's own error class loses its message on the way to another thread.
      throw new Error(messageOf(error), { cause: error });
    }
  },
  close() {
    database?.close();
  },
});
