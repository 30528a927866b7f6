import { Socket } from 'node:net';
import {
  HandleEmptyInListsPlugin,
  Kysely,
  PostgresDialect,
  PostgresQueryCompiler,
  replaceWithNoncontingentExpression,
} from 'kysely';
import { Client, Pool, TypeOverrides, types, type ClientConfig } from 'pg';
import { UsageError } from '../text/errors.ts';
import { MINUTE } from '../time/duration.ts';
import type { Tables } from './tables.ts';

export interface PostgresOptions {
  /** As `pg_stat_activity` shows its connections. */
  name: string;
  connections: number;
  /** How long a connection may take to open, and a transaction may hold its locks while its process is silent. */
  patienceMs: number;
}

export interface Postgres {
  db: Kysely<Tables>;
  /** A connection of its own, outside the pool. */
  client: () => Client;
  /** Drops every connection, so that a statement which waits on a dead link fails. Later ones connect anew. */
  sever: () => void;
}

/** Nothing that the runtime asks takes this long. */
const SILENT_SOCKET_MS = 2 * MINUTE;

// Times and counts are far below 2^53.
const parsers = new TypeOverrides();
for (const type of [types.builtins.INT8, types.builtins.NUMERIC]) parsers.setTypeParser(type, Number);

export function openPostgres(url: string, { name, connections, patienceMs }: PostgresOptions): Postgres {
  const sockets = new Set<Socket>();
  const config: ClientConfig = {
    connectionString: url,
    application_name: name,
    connectionTimeoutMillis: patienceMs,
    idle_in_transaction_session_timeout: patienceMs,
    types: parsers,
    stream() {
      const socket = new Socket();
      sockets.add(socket);
      return socket.setTimeout(SILENT_SOCKET_MS, () => socket.destroy()).once('close', () => sockets.delete(socket));
    },
  };
  const pool = new Pool({ ...config, max: connections });
  // A connection that breaks fails its statement. As an event with no listener, the same error would end the process.
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  const plugins = [new HandleEmptyInListsPlugin({ strategy: replaceWithNoncontingentExpression })];
  return {
    db: new Kysely<Tables>({ dialect: new Dialect({ pool }), plugins }),
    client: () => new Client(config).on('error', ignore),
    sever: () => sockets.forEach((socket) => socket.destroy()),
  };
}

function ignore(): void {}

class Dialect extends PostgresDialect {
  override createQueryCompiler(): Compiler {
    return new Compiler();
  }
}

/** PostgreSQL refuses a NUL in text, and one in a target's answer must not fail the write of every other run. */
class Compiler extends PostgresQueryCompiler {
  protected override addParameter(value: unknown): void {
    super.addParameter(Array.isArray(value) ? value.map(withoutNul) : withoutNul(value));
  }
}

function withoutNul(value: unknown): unknown {
  return typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value;
}

/** For messages: where it is, without who logs in. Refuses what is no PostgreSQL URL, without repeating it. */
export function placeOfDatabase(url: string): string {
  const parsed = /^postgres(ql)?:\/\//.test(url) && URL.canParse(url) ? new URL(url) : undefined;
  if (parsed) return `${parsed.host}${parsed.pathname}`;
  throw new UsageError(
    '--database must be a URL such as postgres://user:password@host/name, with any / ? # or @ in the password percent-encoded',
  );
}
