/** Knows a damaged SQLite file, and saves from it what a runtime needs to go on. These calls block. */
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { rfc3339 } from '../time/clock.ts';
import { companionsOf } from './backup.ts';

type Row = Record<string, unknown>;

/** Each with its columns that hold JSON. History is left: it can run to gigabytes, and no check waits for it. */
const SAVED = {
  revisions: { json: ['settings'], only: 'order by sequence desc limit 1' },
  tasks: { json: ['definition', 'lineage'], only: '' },
  task_states: { json: ['state'], only: '' },
  facts: { json: ['value'], only: '' },
  outbox: { json: ['delivery'], only: '' },
};

export type SavedTable = keyof typeof SAVED;

/** By SQLite's words for SQLITE_CORRUPT and SQLITE_NOTADB, since an error loses its code between threads. */
export function tellsOfDamage(message: string): boolean {
  return /database disk image is malformed|malformed database schema|file is not a database/.test(message);
}

/** Moves a database to a new folder beside it. The file goes first: without its WAL it would look whole, and not be. */
export function moveAside(database: string, prefix: string, at: number): string | null {
  const present = [database, ...companionsOf(database)].filter((each) => existsSync(each));
  if (present.length === 0) return null;
  const folder = join(dirname(database), prefix + rfc3339(at).replaceAll(':', ''));
  mkdirSync(folder, { mode: 0o700 });
  for (const each of present) renameSync(each, join(folder, basename(each)));
  return folder;
}

/** Copies what can be read into a newly migrated database. Gives the tables that could not be read whole. */
export function salvage(damaged: string | undefined, fresh: string): SavedTable[] {
  const target = new Database(fresh);
  try {
    return target.transaction(() => {
      const lost = (['revisions', 'tasks', 'task_states', 'facts', 'outbox'] as const).filter(
        (table) => damaged === undefined || !copy(table, damaged, target),
      );
      // Later revisions are stored as changes to these.
      target.exec(`insert into task_versions (task, revision, file, definition)
        select id, 0, file, definition from tasks where deleted_at is null`);
      // With tasks missing this is no longer that commit, and a pin would keep the head from bringing them back.
      if (lost.includes('tasks') || lost.includes('revisions'))
        target.exec("update revisions set commit_id = null; delete from facts where name = 'pinned'");
      return lost;
    })();
  } finally {
    target.close();
  }
}

function copy(table: SavedTable, damaged: string, target: Database.Database): boolean {
  const { json, only } = SAVED[table];
  const columns = target.prepare(`select * from ${table}`).columns();
  const insert = target.prepare(`insert into ${table} values (${columns.map(({ name }) => `@${name}`).join()})`);
  const isSound = json.map((column) => `json_valid(${column})`).join(' and ');
  let source: Database.Database | undefined;
  let isWhole = true;
  try {
    source = new Database(damaged, { readonly: true });
    // With this, SQLite reads what is left of a file that is shorter than its header says.
    source.unsafeMode().pragma('writable_schema = on');
    for (const row of source.prepare<[], Row>(`select *, ${isSound} as is_sound from ${table} ${only}`).iterate()) {
      if (row['is_sound']) insert.run(row);
      else isWhole = false;
    }
    return isWhole;
  } catch {
    return false;
  } finally {
    source?.close();
  }
}
