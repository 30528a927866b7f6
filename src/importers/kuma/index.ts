import { closeSync, openSync, readSync } from 'node:fs';
import { DEEPEST_NESTING } from '../../config/limits.ts';
import { UsageError } from '../../text/errors.ts';
import { SECOND } from '../../time/duration.ts';
import type { Draft } from '../draft.ts';
import { Unsupported, type Check, type Importer, type Maintenance, type Task } from '../importer.ts';
import { exactDuration } from '../input/duration.ts';
import { cannotRead } from '../input/files.ts';
import { readBackup } from './backup.ts';
import type { Installation, Row } from './installation.ts';
import { windowOf } from './maintenance.ts';
import { probeOf } from './monitor.ts';
import { channelOf } from './notifications.ts';

const SQLITE_HEADER = 'SQLite format 3\0';

/** What monitors refer to, by id. */
interface Links {
  monitors: Map<string, Row>;
  channels: Map<string, string | undefined>;
  windows: Map<string, Maintenance | undefined>;
}

export default {
  title: 'Uptime Kuma',
  async read(paths, draft) {
    for (const path of paths) {
      const isBackup = !isDatabase(path);
      const installation = isBackup ? readBackup(path) : (await import('./database.ts')).readDatabase(path);
      if (installation.monitors.length === 0) throw new UsageError(`no monitors are in ${path}`);
      if (isBackup) draft.note({ file: path }, 'a backup holds no maintenance windows; kuma.db does');
      addInstallation(installation, draft);
    }
  },
} satisfies Importer;

function isDatabase(path: string): boolean {
  const header = Buffer.alloc(SQLITE_HEADER.length);
  try {
    const file = openSync(path, 'r');
    try {
      readSync(file, header);
    } finally {
      closeSync(file);
    }
  } catch (error) {
    throw cannotRead(path, error);
  }
  return header.toString('latin1') === SQLITE_HEADER;
}

function addInstallation(installation: Installation, draft: Draft): void {
  const converted = <T>(rows: Row[], noun: string, column: string, convert: (row: Row) => T) =>
    new Map(
      rows.map((row) => {
        const consequence = `the ${noun} "${row.get(column).text()}" is left out`;
        return [row.id, draft.attempt(row.field.place, consequence, () => convert(row))];
      }),
    );
  const links: Links = {
    monitors: new Map(installation.monitors.map((monitor) => [monitor.id, monitor])),
    channels: converted(installation.notifications, 'notification', 'name', (row) => channelOf(row, draft)),
    windows: converted(installation.maintenance, 'maintenance', 'title', (row) => windowOf(row, installation, draft)),
  };
  for (const monitor of installation.monitors)
    draft.check(monitor.get('name').text() ?? 'monitor', monitor.field.place, () =>
      checkOf(monitor, installation, links, draft),
    );
}

function checkOf(monitor: Row, installation: Installation, links: Links, draft: Draft): Check {
  if (monitor.get('type').text() === 'group')
    throw new Unsupported('a group checks nothing itself; its members have its name as a tag, and its notifications');
  if (monitor.get('upside_down').flag()) throw new Unsupported('it is upside down, and a task cannot expect a failure');
  // A group pauses its members, covers them with its maintenance, and is down when one of them is.
  const lineage = [monitor];
  for (let row: Row | undefined = monitor; (row = links.monitors.get(row.get('parent').text() ?? '\0'));) {
    if (lineage.push(row) > DEEPEST_NESTING)
      throw new Unsupported(`its groups are nested deeper than the limit of ${DEEPEST_NESTING} levels`);
  }
  const inherited = (lists: Map<string, string[]>) => [...new Set(lineage.flatMap(({ id }) => lists.get(id) ?? []))];
  const group =
    lineage
      .slice(1)
      .map((row) => row.get('name').text())
      .toReversed()
      .join(' / ') || undefined;
  const tags = new Map<string, string>(group ? [['group', group]] : []);
  for (const [name, value] of installation.tagsOf.get(monitor.id) ?? [])
    tags.set(name, tags.has(name) ? `${tags.get(name)}, ${value}` : value || 'true');
  const interval = (monitor.get('interval').number() || 60) * SECOND;
  const isPush = monitor.get('type').text() === 'push';
  const { after, grace } = patienceOf(monitor, interval, isPush, draft);
  if (isPush) draft.note(monitor.field.place, 'its job must ping a new URL: watchbill explain ID shows it');
  const { timeout, ...probe }: Task = isPush
    ? { heartbeat: { grace } }
    : probeOf(monitor, interval, installation, draft);
  return {
    group,
    windows: inherited(installation.maintenanceOf).flatMap((id) => links.windows.get(id) ?? []),
    task: {
      description: monitor.get('description').text(),
      tags: Object.fromEntries(tags),
      enabled: lineage.some((row) => row.get('active').flag() === false) ? false : undefined,
      every: exactDuration(interval),
      ...(timeout && { timeout, retry: { times: 0 }, concurrency: 'skip' }),
      ...probe,
      alert: alertOf(monitor, interval, after, inherited(installation.notificationsOf), links, draft),
    },
  };
}

/** What stands in for Kuma's retries: a number of failures in a row, or for a push monitor more time. */
function patienceOf(monitor: Row, interval: number, isPush: boolean, draft: Draft): { after: number; grace: string } {
  const retries = monitor.get('maxretries').number() ?? 0;
  const retryInterval = (monitor.get('retry_interval').number() ?? 0) * SECOND || interval;
  if (retries === 0 || retryInterval === interval) return { after: 1 + retries, grace: '1s' };
  if (isPush) return { after: 1, grace: exactDuration(SECOND + retries * retryInterval) };
  // Runs keep their interval while they fail, so the count is what keeps the alert from coming later than it did.
  const after = 1 + Math.min(retries, Math.floor((retries * retryInterval) / interval));
  draft.lose(
    monitor.field.place,
    `the retry interval is left out: failed runs keep their interval, and the alert comes after ${after} in a row`,
  );
  return { after, grace: '1s' };
}

function alertOf(
  monitor: Row,
  interval: number,
  after: number,
  notifications: string[],
  links: Links,
  draft: Draft,
): Task['alert'] {
  const { place } = monitor.field;
  if (notifications.length === 0 && draft.channels.size > 0) {
    draft.note(place, 'it notifies nobody in Kuma, so its alerts are off');
    return { enabled: false };
  }
  const notify = [...new Set(notifications.flatMap((id) => links.channels.get(id) ?? []))];
  if (notify.length === 0 && draft.channels.size > 0)
    draft.note(place, 'none of its notifications was imported, so its alerts go to every channel');
  const resend = monitor.get('resend_interval').number();
  return { after, remind: resend ? exactDuration(resend * interval) : 'off', notify };
}
