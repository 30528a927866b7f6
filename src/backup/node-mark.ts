/** A file in a data directory says that its data is in PostgreSQL, and so that a SQLite file there is out of date. */
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../text/errors.ts';

export const NODE_FILE = 'cluster';

/** `place` names the database, with no user or password. Undefined takes the mark away. */
export function markNode(data: string, place: string | undefined): void {
  try {
    if (place === undefined) rmSync(join(data, NODE_FILE), { force: true });
    else if (place !== clusterOf(data)) writeFileSync(join(data, NODE_FILE), `${place}\n`);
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
