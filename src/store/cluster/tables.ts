import { sql, type Generated, type Migration } from 'kysely';
import { isPostgres } from '../dialect.ts';

/** They exist on PostgreSQL alone. */
export interface ClusterTables {
  /** One row. */
  cluster: {
    /** Goes up with each election. A manager's writes are refused once it is not its own. */
    term: number;
    /** A `workers.process`. */
    manager: string | null;
    written_at: number;
    /** JSON: runs that have left the mail, and wait for the canaries or for other locations. */
    undecided: string;
  };
  workers: {
    name: string;
    /** Random for each start. */
    process: string;
    /** On the database's clock. */
    lease_until: number;
    public_key: string;
    /** JSON */
    tenure: string;
    /** JSON */
    status: string;
  };
  mail: {
    sequence: Generated<number>;
    recipient: string;
    body: Uint8Array;
  };
  /** The last letter that each origin has posted, by which one that is sent again is known. */
  mail_marks: {
    origin: string;
    number: number;
    at: number;
  };
  /** API requests and replies on their way between two nodes. */
  relays: ClusterTables['mail'] & { at: Generated<number> };
  assignments: {
    task: string;
    seat: string;
    worker: string | null;
    execution: string;
    basis: string;
    since: number;
  };
  /** Executions that were given to another worker without their own having let go. */
  takeovers: {
    task: string;
    execution: string;
    worker: string;
    successor: string;
    at: number;
    /** Null unless the execution is known to have gone on. */
    overlap_from: number | null;
    overlap_to: number | null;
  };
}

/** The one clock by which leases begin and end, in epoch milliseconds. */
export const DATABASE_NOW = sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint`;

export const clusterMigration: Migration = {
  async up(db) {
    if (!isPostgres(db)) return;
    await sql`
      create table cluster (term bigint not null, manager text, written_at bigint not null, undecided text not null);
      insert into cluster values (0, null, 0, '[]');
      create table workers (
        name text primary key, process text not null, lease_until bigint not null, public_key text not null,
        tenure text not null, status text not null
      );
      create table mail (sequence bigserial primary key, recipient text not null, body bytea not null);
      alter table mail alter body set storage external;
      create index mail_by_recipient on mail (recipient, sequence);
      create table mail_marks (origin text primary key, number bigint not null, at bigint not null);
      create unlogged table relays (
        sequence bigserial primary key, recipient text not null, body bytea not null,
        at bigint not null default ${DATABASE_NOW}
      );
      alter table relays alter body set storage external;
      create table assignments (
        task text, seat text, worker text, execution text not null, basis text not null, since bigint not null,
        primary key (task, seat)
      );
      create table takeovers (
        task text, execution text, worker text not null, successor text not null, at bigint not null,
        overlap_from bigint, overlap_to bigint, primary key (task, execution)
      );
      create index conflicts_by_time on takeovers (at, task) where overlap_from is not null;
    `.execute(db);
  },
};
