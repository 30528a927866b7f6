/** The writes of compaction and the purge. Each is one short transaction, so that no other waits long. */
import { sql, type Kysely } from 'kysely';
import type { EngineEvent } from '../engine/events.ts';
import type { Run } from '../engine/run.ts';
import { inTurn } from './dialect.ts';
import { runOf, type Block } from './runs.ts';
import { inSlices } from './slices.ts';
import type { Tables } from './tables.ts';

export type BlockSize = Pick<Block, 'first_at' | 'weight'>;

const ROWS_AT_ONCE = 2000;
const BYTES_AT_ONCE = 1_000_000;
const ROW_BYTES = sql<number>`octet_length(details) + coalesce(octet_length(reason), 0)`;
const BLOCKS_AT_ONCE = 8;
/** More than any merge takes. */
const NEWEST_BLOCKS = 100;

export class Upkeep {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  /** How many runs are still rows, for the next few tasks by id. */
  rowCounts(after: string, tasks: number): Promise<{ task: string; count: number; bytes: number }[]> {
    return this.#db
      .selectFrom('runs')
      .select(({ fn }) => ['task', fn.countAll<number>().as('count'), fn.sum<number>(ROW_BYTES).as('bytes')])
      .where('task', '>', after)
      .groupBy('task')
      .orderBy('task')
      .limit(tasks)
      .execute();
  }

  /** Replaces up to `count` of a task's oldest rows with the block that `blockOf` makes of them. Gives how many. */
  compact(task: string, count: number, blockOf: (runs: Run[]) => Block): Promise<number> {
    return inTurn(this.#db, async (db) => {
      const oldest = db
        .selectFrom('runs')
        .select(ROW_BYTES.as('bytes'))
        .where('task', '=', task)
        .orderBy('scheduled_at');
      let [fitting, room] = [0, BYTES_AT_ONCE];
      for (const { bytes } of await oldest.limit(Math.min(count, ROWS_AT_ONCE)).execute())
        if (room > 0) [fitting, room] = [fitting + 1, room - bytes];
      const rows = await deleteOldest(db, task, fitting, Number.MAX_SAFE_INTEGER).returningAll().execute();
      const runs = rows.map(runOf).toSorted((a, b) => a.scheduledAt - b.scheduledAt);
      if (runs.length > 0) await insertBlock(db, task, blockOf(runs));
      return runs.length;
    });
  }

  /** Newest first. */
  newestBlocks(task: string): Promise<BlockSize[]> {
    const blocks = this.#db.selectFrom('blocks').select(['first_at', 'weight']).where('task', '=', task);
    return blocks.orderBy('first_at', 'desc').limit(NEWEST_BLOCKS).execute();
  }

  /** Replaces the blocks that start at `since` or later with one. `blockOf` gets their runs, oldest first. */
  merge(task: string, since: number, blockOf: (runs: Uint8Array[]) => Block): Promise<void> {
    return inTurn(this.#db, async (db) => {
      const newest = db.deleteFrom('blocks').where('task', '=', task).where('first_at', '>=', since);
      const blocks = await newest.returning(['first_at', 'runs']).execute();
      const inOrder = blocks.toSorted((a, b) => a.first_at - b.first_at).map(({ runs }) => runs);
      if (inOrder.length > 0) await insertBlock(db, task, blockOf(inOrder));
    });
  }

  /** Deletes some of a task's runs from before a time, and gives whether none is left. `restOf` keeps a block's later runs. */
  purgeRuns(task: string, before: number, restOf: (runs: Uint8Array) => Block): Promise<boolean> {
    return inTurn(this.#db, async (db) => {
      const rows = await deleteOldest(db, task, ROWS_AT_ONCE, before).returning('scheduled_at').execute();
      const old = db.selectFrom('blocks').select('first_at').where('task', '=', task).where('first_at', '<', before);
      const blocks = await db
        .deleteFrom('blocks')
        .where('task', '=', task)
        .where('first_at', 'in', old.orderBy('first_at').limit(BLOCKS_AT_ONCE))
        .returning((is) => is.case().when('last_at', '>=', before).then(is.ref('runs')).end().as('straddling'))
        .execute();
      for (const { straddling } of blocks) if (straddling) await insertBlock(db, task, restOf(straddling));
      return rows.length < ROWS_AT_ONCE && blocks.length < BLOCKS_AT_ONCE;
    });
  }

  /** The next few events from before a time, oldest first. Null asks for those of no task. */
  oldEvents(task: string | null, before: number, after: number): Promise<EngineEvent[]> {
    return this.#db
      .selectFrom('events')
      .selectAll()
      .where('task', task === null ? 'is' : '=', task)
      .where('sequence', '>', after)
      .where('at', '<', before)
      .orderBy('sequence')
      .limit(ROWS_AT_ONCE)
      .execute();
  }

  purgeEvents(sequences: number[]): Promise<void> {
    return inSlices(sequences, (slice) => this.#db.deleteFrom('events').where('sequence', 'in', slice));
  }
}

function deleteOldest(db: Kysely<Tables>, task: string, count: number, before: number) {
  const oldest = db
    .selectFrom('runs')
    .select('scheduled_at')
    .where('task', '=', task)
    .where('scheduled_at', '<', before)
    .orderBy('scheduled_at')
    .limit(count);
  const last = db.selectFrom(oldest.as('oldest')).select(({ fn }) => fn.max('scheduled_at').as('at'));
  return db.deleteFrom('runs').where('task', '=', task).where('scheduled_at', '<=', last);
}

async function insertBlock(db: Kysely<Tables>, task: string, block: Block): Promise<void> {
  await db
    .insertInto('blocks')
    .values({ task, ...block })
    .execute();
}
