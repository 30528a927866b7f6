import { constants, copyFileSync, existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { isMap } from '../../schema/data.ts';
import { codeOf, messageOf, UsageError } from '../../text/errors.ts';
import { groupsOf } from '../groups.ts';
import { Field } from '../input/field.ts';
import { cannotRead } from '../input/files.ts';
import { Row, type Installation } from './installation.ts';

/** Reads in one transaction and never writes, so Kuma can keep running. Its history is not read. */
export function readDatabase(path: string): Installation {
  if (existsSync(`${realpathSync(path)}-wal`)) return readFrom(path, path);
  // To read a database that is at rest, SQLite would make two files beside it, or fail where it may not.
  const directory = mkdtempSync(join(tmpdir(), 'watchbill-import-'));
  try {
    copyFileSync(path, join(directory, 'kuma.db'), constants.COPYFILE_FICLONE);
    return readFrom(join(directory, 'kuma.db'), path);
  } catch (error) {
    throw codeOf(error) === undefined ? error : cannotRead(path, error);
  } finally {
    rmSync(directory, { recursive: true });
  }
}

function readFrom(location: string, path: string): Installation {
  let database: Database.Database | undefined;
  try {
    const opened = (database = new Database(location, { readonly: true, fileMustExist: true }));
    return opened.transaction(() => installationIn(opened, path))();
  } catch (error) {
    throw error instanceof Database.SqliteError ? new UsageError(`cannot read ${path}: ${messageOf(error)}`) : error;
  } finally {
    database?.close();
  }
}

function installationIn(database: Database.Database, file: string): Installation {
  // Tables and columns came with each version, so none is asked for that may be missing.
  const tables = new Set(database.prepare("select name from sqlite_master where type = 'table'").pluck().all());
  if (!tables.has('monitor')) throw new UsageError(`${file} is not an Uptime Kuma database: it has no monitor table`);
  const rowsOf = (table: string): Row[] =>
    (tables.has(table) ? database.prepare(`select * from ${table}`).all() : []).map((row) => {
      const place = { file, row: `${table} ${isMap(row) ? String(row['id']) : ''}` };
      return new Row(new Field(row, () => place));
    });
  const text = (row: Row | undefined, column: string): string => row?.get(column).text() ?? '';
  const byMonitor = <T>(table: string, read: (link: Row) => T): Map<string, T[]> => {
    const groups = groupsOf(rowsOf(table), (link) => text(link, 'monitor_id'));
    return new Map(groups.map((links) => [text(links[0], 'monitor_id'), links.map(read)]));
  };
  const tags = new Map(rowsOf('tag').map((tag) => [tag.id, tag]));
  const settings = rowsOf('setting');
  const setting = (key: string): Field | undefined => settings.find((row) => text(row, 'key') === key)?.json('value');
  const days = setting('tlsExpiryNotifyDays')?.texts().map(Number) ?? [];
  return {
    monitors: rowsOf('monitor'),
    notifications: rowsOf('notification'),
    proxies: rowsOf('proxy'),
    maintenance: rowsOf('maintenance'),
    notificationsOf: byMonitor('monitor_notification', (link) => text(link, 'notification_id')),
    maintenanceOf: byMonitor('monitor_maintenance', (link) => text(link, 'maintenance_id')),
    tagsOf: byMonitor('monitor_tag', (link) => [text(tags.get(text(link, 'tag_id')), 'name'), text(link, 'value')]),
    timezone: setting('serverTimezone')?.text(),
    certificateDays: days.length > 0 ? Math.max(...days) : undefined,
  };
}
