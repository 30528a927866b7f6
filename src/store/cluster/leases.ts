/** Membership and the election. A worker is a member while its lease runs, and the manager is one of them. */
import { sql, type Kysely } from 'kysely';
import type { WorkerStatus } from '../../cluster/status.ts';
import type { Tenure } from '../../runtime/tenure.ts';
import { parseOwnJson } from '../../schema/data.ts';
import type { Tables } from '../tables.ts';
import { EVERYONE, signal } from './signals.ts';
import { DATABASE_NOW } from './tables.ts';

export interface Identity {
  name: string;
  process: string;
  publicKey: string;
}

export interface WorkerRow {
  name: string;
  process: string;
  /** Negative once it has run out. */
  leaseLeft: number;
  tenure: Tenure;
  status: WorkerStatus;
}

/** The cluster as a worker finds it when it renews its lease. */
export interface Outlook {
  /** On the database's clock. */
  now: number;
  /** Undefined while there is none with a lease. */
  manager: Identity | undefined;
  /** When any manager last stored its decisions. */
  writtenAt: number;
  /** Whether another worker has a lease, and is not leaving. */
  hasPeer: boolean;
}

/** How a process's connections are named. PostgreSQL keeps 63 bytes of it. */
export function connectionName({ name, process }: Pick<Identity, 'name' | 'process'>): string {
  return `watchbill ${process} ${name}`;
}

export class Leases {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  /** Takes the name, and gives the tenure that `after` makes of the last. Undefined while another process has a lease on it. */
  enrol(
    { name, process, publicKey }: Identity,
    leaseMs: number,
    status: WorkerStatus,
    after: (last: Tenure | undefined) => Tenure,
  ): Promise<Tenure | undefined> {
    return this.#db.transaction().execute(async (db) => {
      const last = await db.selectFrom('workers').selectAll().where('name', '=', name).forUpdate().executeTakeFirst();
      const stored = last && parseOwnJson<Tenure>(last.tenure);
      const tenure = stored && last.process === process ? stored : after(stored);
      const row = {
        process,
        public_key: publicKey,
        lease_until: sql<number>`${DATABASE_NOW} + ${leaseMs}`,
        tenure: JSON.stringify(tenure),
        status: JSON.stringify(status),
      };
      const isFree = sql<boolean>`workers.lease_until < ${DATABASE_NOW} or workers.process = ${process}`;
      const taken = await db
        .insertInto('workers')
        .values({ name, ...row })
        .onConflict((conflict) => conflict.column('name').doUpdateSet(row).where(isFree))
        .returning('name')
        .executeTakeFirst();
      return taken && tenure;
    });
  }

  /** One round trip. Undefined if the name is no longer this process's. */
  async renew({ process }: Identity, leaseMs: number, status: WorkerStatus): Promise<Outlook | undefined> {
    const { rows } = await sql<Omit<Outlook, 'manager'> & { manager: Identity | null }>`
      update workers as own set lease_until = ${DATABASE_NOW} + ${leaseMs}, status = ${JSON.stringify(status)}
      where process = ${process}
      returning
        ${DATABASE_NOW} as now,
        (select written_at from cluster) as "writtenAt",
        (
          select json_build_object('name', name, 'process', process, 'publicKey', public_key)
          from workers join cluster on manager = process where lease_until > ${DATABASE_NOW}
        ) as manager,
        exists (
          select from workers
          where name != own.name and lease_until > ${DATABASE_NOW} and status not like '%"isLeaving":true%'
        ) as "hasPeer"
    `.execute(this.#db);
    return rows[0] && { ...rows[0], manager: rows[0].manager ?? undefined };
  }

  async surrender({ process }: Identity, tenure: Tenure): Promise<void> {
    const row = { lease_until: sql<number>`${DATABASE_NOW} - 1`, tenure: JSON.stringify(tenure) };
    await this.#db.updateTable('workers').set(row).where('process', '=', process).execute();
  }

  /** Gives the new term, unless another process with a lease is the manager. */
  async stand({ process }: Identity): Promise<number | undefined> {
    const isVacant = sql<boolean>`not exists (
      select from workers where process = cluster.manager and process != ${process} and lease_until > ${DATABASE_NOW}
    )`;
    // A manager that froze in the middle of a write would hold its locks.
    await sql`
      select pg_terminate_backend(pid) from pg_stat_activity, cluster
      where ${isVacant} and manager != ${process} and usename = current_user and xact_start is not null
        and starts_with(application_name, 'watchbill ' || manager)
    `.execute(this.#db);
    const won = await this.#db
      .updateTable('cluster')
      .set({ manager: process, term: sql`term + 1` })
      .where(isVacant)
      .returning('term')
      .executeTakeFirst();
    if (won) await signal(this.#db, [EVERYONE]);
    return won?.term;
  }

  async resign({ process }: Identity): Promise<void> {
    await this.#db.updateTable('cluster').set({ manager: null }).where('manager', '=', process).execute();
    await signal(this.#db, [EVERYONE]);
  }

  async all(): Promise<WorkerRow[]> {
    const rows = await this.#db
      .selectFrom('workers')
      .select(['name', 'process', 'tenure', 'status', sql<number>`lease_until - ${DATABASE_NOW}`.as('leaseLeft')])
      .execute();
    return rows.map(({ tenure, status, ...row }) => ({
      ...row,
      tenure: parseOwnJson<Tenure>(tenure),
      status: parseOwnJson<WorkerStatus>(status),
    }));
  }
}
