/**
 * Runs in the order in which they were stored, for sinks and for the cursor API. A position counts the runs that were
 * ever fed, so it is never used twice, and the difference of two is a number of runs.
 */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { ColumnDefinitionBuilder, Kysely, Migration } from 'kysely';
import { runView, type Run } from '../engine/run.ts';
import { awaitTurn, inTurn } from './dialect.ts';
import type { Tables } from './tables.ts';

export interface FeedTables {
  /** A row holds the runs between two positions. */
  feed: {
    position: number;
    end_position: number;
    stored_at: number;
    /** JSON Lines, deflated. */
    runs: Uint8Array;
  };
  /** One row. */
  feed_head: {
    position: number;
    /** Null while the feed is off. */
    on_since: number | null;
  };
  feed_cursors: {
    sink: string;
    position: number;
    lost: number;
    left_at: number | null;
  };
}

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export const feedMigration: Migration = {
  async up(db: Kysely<FeedTables>) {
    const { schema } = db;
    await schema
      .createTable('feed')
      .addColumn('position', 'bigint', required)
      .addColumn('end_position', 'bigint', (column) => column.notNull().primaryKey())
      .addColumn('stored_at', 'bigint', required)
      .addColumn('runs', 'bytea', required)
      .execute();
    await schema.createIndex('feed_by_time').on('feed').columns(['stored_at', 'position']).execute();
    await schema
      .createTable('feed_head')
      .addColumn('position', 'bigint', required)
      .addColumn('on_since', 'bigint')
      .execute();
    await db.insertInto('feed_head').values({ position: 0, on_since: null }).execute();
    await schema
      .createTable('feed_cursors')
      .addColumn('sink', 'text', (column) => column.notNull().primaryKey())
      .addColumn('position', 'bigint', required)
      .addColumn('lost', 'bigint', required)
      .addColumn('left_at', 'bigint')
      .execute();
  },
};

/** What the applied settings ask for. */
export interface Demand {
  now: number;
  isOn: boolean;
  /** Those that are pushed to. */
  sinks: string[];
}

export interface FeedHead {
  position: number;
  /** Runs from before this may be missing between two positions. Null while the feed is off. */
  onSince: number | null;
}

export interface SinkCursor {
  sink: string;
  position: number;
  /** Runs that it will never get. */
  lost: number;
  /** When it left the config. */
  leftAt: number | null;
}

export interface Stretch {
  /** Past the position that was asked for, if runs have been trimmed since. */
  from: number;
  /** Each is a run as the API shows it, in JSON. */
  runs: string[];
  bytes: number;
}

/** These keep each step short, on the main thread and in the database. */
const RUNS_PER_ROW = 250;
const ROWS_PER_READ = 100;
const ROWS_PER_TRIM = 200;

export class Feed {
  readonly #db: Kysely<Tables>;
  #demand: (() => Demand) | undefined;
  #isStoredAsOff = false;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  /** It is asked at every write, so that a sink's cursor is stored with the revision that adds the sink. */
  follow(demand: () => Demand): void {
    this.#demand = demand;
  }

  /** In the transaction that stores the runs. */
  async append(db: Kysely<Tables>, runs: Run[]): Promise<void> {
    const demand = this.#demand?.();
    if (!demand || (!demand.isOn && this.#isStoredAsOff)) return;
    const head = await this.head(db);
    // Only what was read counts: what is written below may yet be rolled back.
    this.#isStoredAsOff = !demand.isOn && head.onSince === null;
    await this.#enrol(db, demand, head.position);

    let { position } = head;
    for (let i = 0; demand.isOn && i < runs.length; i += RUNS_PER_ROW) {
      const lines = runs.slice(i, i + RUNS_PER_ROW).map((run) => JSON.stringify(runView(run)));
      // Not on the thread pool, where a stuck file system would hold up the alerts in this transaction.
      const row = { position, stored_at: demand.now, runs: deflateRawSync(lines.join('\n'), { level: 1 }) };
      position += lines.length;
      await db
        .insertInto('feed')
        .values({ ...row, end_position: position })
        .execute();
    }
    const onSince = demand.isOn ? (head.onSince ?? demand.now) : null;
    if (position !== head.position || onSince !== head.onSince)
      await db.updateTable('feed_head').set({ position, on_since: onSince }).execute();
  }

  /** For a restored database, whose next positions were given out before. Readers' cursors then no longer fit. */
  async interrupt(): Promise<void> {
    await this.#db.updateTable('feed_head').set({ on_since: null }).execute();
  }

  head(db = this.#db): Promise<FeedHead> {
    return db.selectFrom('feed_head').select(['position', 'on_since as onSince']).executeTakeFirstOrThrow();
  }

  cursors(db = this.#db): Promise<SinkCursor[]> {
    return db
      .selectFrom('feed_cursors')
      .select(['sink', 'position', 'lost', 'left_at as leftAt'])
      .orderBy('sink')
      .execute();
  }

  async moveCursor(sink: string, position: number, lost: number): Promise<void> {
    await this.#db
      .updateTable('feed_cursors')
      .set({ position, lost })
      .where('sink', '=', sink)
      .where('position', '<', position)
      .execute();
  }

  async forgetCursors(leftBefore: number): Promise<void> {
    await inTurn(this.#db, (db) => db.deleteFrom('feed_cursors').where('left_at', '<', leftBefore).execute());
  }

  /** The first runs that are still kept between two positions. One run may be over `most.bytes`. */
  async read(from: number, to: number, most: { runs: number; bytes: number }): Promise<Stretch> {
    const oldest = await this.#db
      .selectFrom('feed')
      .select('position')
      .orderBy('end_position')
      .limit(1)
      .executeTakeFirst();
    const stretch: Stretch = { from: Math.min(Math.max(from, oldest?.position ?? to), to), runs: [], bytes: 0 };
    const end = Math.min(to, stretch.from + most.runs);
    for (let next = stretch.from; next < end;) {
      const rows = await this.#db
        .selectFrom('feed')
        .select(['position', 'runs'])
        .where('end_position', '>', next)
        .where('end_position', '<', Math.min(end, next + RUNS_PER_ROW * 2) + RUNS_PER_ROW)
        .orderBy('end_position')
        .limit(ROWS_PER_READ)
        .execute();
      // A trim has come in between.
      if ((rows[0]?.position ?? Infinity) > next) break;
      for (const { position, runs } of rows) {
        for (const line of linesOf(runs).slice(next - position)) {
          const bytes = stretch.bytes + Buffer.byteLength(line) + 1;
          if (next === end || (bytes > most.bytes && stretch.runs.length > 0)) return stretch;
          stretch.runs.push(line);
          stretch.bytes = bytes;
          next++;
        }
      }
    }
    return stretch;
  }

  /** Where the runs begin that were stored at `time` or later, if there are any. */
  async positionAt(time: number): Promise<number | undefined> {
    const first = await this.#db
      .selectFrom('feed')
      .select('position')
      .where('stored_at', '>=', time)
      .orderBy('stored_at')
      .orderBy('position')
      .limit(1)
      .executeTakeFirst();
    return first?.position;
  }

  /** Deletes a few of the rows before a position. Gives whether none is left. */
  async trim(position: number): Promise<boolean> {
    const oldest = this.#db
      .selectFrom('feed')
      .select('end_position')
      .where('end_position', '<=', position)
      .orderBy('end_position')
      .limit(ROWS_PER_TRIM);
    const gone = await this.#db
      .deleteFrom('feed')
      .where('end_position', 'in', oldest)
      .returning('end_position')
      .execute();
    return gone.length < ROWS_PER_TRIM;
  }

  /** A new sink may be one that leaves at the same time under another name, so it starts where that one stands. */
  async #enrol(db: Kysely<Tables>, { now, sinks }: Demand, head: number): Promise<void> {
    const cursors = await this.cursors(db);
    const leaving = cursors.filter(({ sink, leftAt }) => leftAt === null && !sinks.includes(sink));
    const mark = async (sink: string, at: number | null): Promise<void> => {
      await awaitTurn(db);
      await db.updateTable('feed_cursors').set({ left_at: at }).where('sink', '=', sink).execute();
    };
    for (const { sink } of leaving) await mark(sink, now);
    const position = Math.min(head, ...leaving.map((cursor) => cursor.position));
    for (const sink of sinks) {
      const known = cursors.find((cursor) => cursor.sink === sink);
      if (!known) await db.insertInto('feed_cursors').values({ sink, position, lost: 0, left_at: null }).execute();
      else if (known.leftAt !== null) await mark(sink, null);
    }
  }
}

function linesOf(runs: Uint8Array): string[] {
  return inflateRawSync(runs).toString().split('\n');
}
