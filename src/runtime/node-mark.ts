/** A file in a data directory says that its data is in PostgreSQL, and so that a SQLite file there is out of date. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../text/errors.ts';
import { DATABASE_FILE } from './data-directory.ts';

export const NODE_FILE = 'cluster';

/** `place` names the database, with no user or password. */
export function markNode(data: string, place: string): void {
  try {
    if (place !== clusterOf(data)) writeFileSync(join(data, NODE_FILE), `${place}\n`);
  } catch {
    // A full disk must not keep a runtime from starting.
  }
}

/** The place of its database, if it is a node's. */
export function clusterOf(data: string): string | undefined {
  const file = join(data, NODE_FILE);
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

export function refuseOnNode(data: string): void {
  const place = clusterOf(data);
  if (place !== undefined)
    throw new UsageError(
      `${data} belongs to a cluster, whose data is in PostgreSQL at ${place}: back it up with pg_dump, and restore it with pg_restore`,
    );
}

/** A `--database` that was added or forgotten would leave open alerts and ping URLs behind, or page from old ones. */
export function refuseOtherDatabase(data: string, isNode: boolean): void {
  const place = clusterOf(data);
  if (isNode && place === undefined && existsSync(join(data, DATABASE_FILE)))
    throw new UsageError(
      `${data} holds an installation on SQLite: move it with "watchbill migrate", or pass another --data`,
    );
  if (!isNode && place !== undefined)
    throw new UsageError(
      `${data} belongs to the cluster at ${place}: pass --database, or to run alone from here, delete ${join(data, NODE_FILE)}`,
    );
}
