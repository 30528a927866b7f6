import type { Kysely, Migration } from 'kysely';
import { parseOwnJson } from '../schema/data.ts';
import { mergeRows, type Row } from '../telemetry/figures.ts';
import { floorTo, type Range } from '../time/range.ts';
import { inKeyOrder } from './dialect.ts';
import type { Tables } from './tables.ts';

export interface SampleTables {
  /** The engine's own health: a row for each minute, and one for each hour. */
  samples: {
    worker: string;
    /** The length of the time that starts `at`. */
    step: number;
    at: number;
    /** JSON */
    figures: string;
  };
}

export const samplesMigration: Migration = {
  async up(db) {
    await db.schema
      .createTable('samples')
      .addColumn('worker', 'text', (column) => column.notNull())
      .addColumn('step', 'integer', (column) => column.notNull())
      .addColumn('at', 'bigint', (column) => column.notNull())
      .addColumn('figures', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('samples_key', ['worker', 'step', 'at'])
      .modifyEnd(inKeyOrder(db))
      .execute();
  },
};

export interface TimedRow {
  at: number;
  row: Row;
}

export class Samples {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  /** Merges it into the row that holds its time, for each of the steps or for none. */
  async add(worker: string, steps: number[], { at: time, row }: TimedRow): Promise<void> {
    await this.#db.transaction().execute(async (db) => {
      for (const step of steps) {
        const at = floorTo(time, step);
        const earlier = await read(db, worker, step, { from: at, to: at + step });
        const figures = JSON.stringify(mergeRows([...earlier.map((each) => each.row), row]));
        await db
          .insertInto('samples')
          .values({ worker, step, at, figures })
          .onConflict((conflict) => conflict.columns(['worker', 'step', 'at']).doUpdateSet({ figures }))
          .execute();
      }
    });
  }

  /** Oldest first. */
  read(worker: string, step: number, range: Range): Promise<TimedRow[]> {
    return read(this.#db, worker, step, range);
  }

  /** Of every worker, since one may be gone for good. */
  async purge(step: number, before: number): Promise<void> {
    await this.#db.deleteFrom('samples').where('step', '=', step).where('at', '<', before).execute();
  }
}

async function read(db: Kysely<Tables>, worker: string, step: number, { from, to }: Range): Promise<TimedRow[]> {
  const rows = await db
    .selectFrom('samples')
    .select(['at', 'figures'])
    .where((is) => is.and({ worker, step }))
    .where('at', '>=', from)
    .where('at', '<', to)
    .orderBy('at')
    .execute();
  return rows.map(({ at, figures }) => ({ at, row: parseOwnJson<Row>(figures) }));
}
