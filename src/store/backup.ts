/** Copies and checks a SQLite file from outside the runtime. These calls block, so they are for commands alone. */
import { statSync, writeFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { DEFAULT_MIGRATION_TABLE } from 'kysely';
import type { Pending } from '../alerts/delivery.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { StoredState } from '../engine/task.ts';
import { parseOwnJson } from '../schema/data.ts';
import { codeOf, messageOf } from '../text/errors.ts';
import { MIGRATIONS } from './migrations.ts';
import type { Facts } from './store.ts';

/** What a database knows of the alerts that are under way. */
export interface AlertRecords {
  lastEventAt: number;
  settings: Settings;
  /** By id. */
  tasks: { id: string; lineage: string[]; state: StoredState }[];
  /** Oldest first. */
  deliveries: Pending[];
  facts: Partial<Facts>;
}

/** What SQLite keeps beside a database, and applies to whatever file has that database's name. */
export function companionsOf(file: string): string[] {
  return ['-wal', '-shm', '-journal'].map((ending) => file + ending);
}

/**
 * Writes one moment of a database to a new, private file that needs no companion. `vacuum into` is one read
 * transaction, which no writer waits for in WAL mode. The backup API begins again whenever another process writes.
 */
export function snapshot(file: string, copy: string): void {
  writeFileSync(copy, '', { mode: 0o600, flag: 'wx' });
  reading(file, (database) => database.prepare('vacuum into ?').run(copy));
}

/** Throws unless it is a whole database of Watchbill's. Gives whether another version was the last to migrate it. */
export function verify(file: string): { isNewer: boolean; isOlder: boolean } {
  return reading(file, (database) => {
    const hasTable = database.prepare('select 1 from sqlite_schema where name = ?').get(DEFAULT_MIGRATION_TABLE);
    const applied = hasTable ? database.prepare(`select name from ${DEFAULT_MIGRATION_TABLE}`).pluck().all() : [];
    const known = new Set<unknown>(Object.keys(MIGRATIONS));
    if (!applied.some((name) => known.has(name))) throw new Error('it is not a Watchbill database');
    // SQLite reads the missing end of a last page as zeros.
    if (statSync(file).size % Number(database.pragma('page_size', { simple: true })) !== 0)
      throw new Error('it is cut short');
    const verdict = String(database.pragma('integrity_check(1)', { simple: true }));
    if (verdict !== 'ok') throw new Error(`it is damaged (${verdict.split('\n').at(-1)})`);
    return { isNewer: !applied.every((name) => known.has(name)), isOlder: applied.length < known.size };
  });
}

/** It neither migrates the file nor reads its history, so it also works on most that are damaged. */
export function readAlertRecords(file: string): AlertRecords {
  return reading(file, (database) => {
    const rows = <Row extends unknown[]>(query: string): Row[] => database.prepare<[], Row>(query).raw().all();
    const [[lastEventAt] = [0]] = rows<[number]>('select at from events order by sequence desc limit 1');
    const [[settings] = ['{}']] = rows<[string]>('select settings from revisions order by sequence desc limit 1');
    const tasks = rows<[string, string, string]>(
      'select id, lineage, state from tasks join task_states on task = id order by id',
    );
    const facts = rows<[string, string]>('select name, value from facts');
    return {
      lastEventAt,
      settings: parseOwnJson<Settings>(settings),
      tasks: tasks.map(([id, lineage, state]) => ({
        id,
        lineage: parseOwnJson<string[]>(lineage),
        state: parseOwnJson<StoredState>(state),
      })),
      deliveries: rows<[string]>('select delivery from outbox order by sequence').map(([json]) =>
        parseOwnJson<Pending>(json),
      ),
      facts: Object.fromEntries(facts.map(([name, value]) => [name, parseOwnJson<unknown>(value)])),
    };
  });
}

function reading<T>(file: string, read: (database: Database.Database) => T): T {
  const database = new Database(file, { readonly: true, fileMustExist: true });
  try {
    return read(database);
  } catch (error) {
    throw codeOf(error) === 'SQLITE_CORRUPT' ? new Error(`it is damaged (${messageOf(error)})`) : error;
  } finally {
    database.close();
  }
}
