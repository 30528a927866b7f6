/** A run is first a row of its own, and later one of many in a block. Every read here sees it as one or the other. */
import { sql, type Kysely, type Migration } from 'kysely';
import { hasVerdict, OUTCOMES, type Run } from '../engine/run.ts';
import { DAY, HOUR, MINUTE } from '../time/duration.ts';
import type { Range } from '../time/range.ts';
import { awaitTurn } from './dialect.ts';
import { inSlices } from './slices.ts';
import type { Tables } from './tables.ts';

export type Block = Omit<Tables['blocks'], 'task'>;

/** Lets a read pass over what cannot match: runs that are `ok`, or that have no details of exceptions. */
export type Only = 'troubles' | 'exceptions' | undefined;

export interface Window {
  rows: Run[];
  /** Packed tables. They may hold runs outside the range too. */
  blocks: Uint8Array[];
}

export interface Digest {
  rows: Run[];
  /** Each has rollups that fit, or else its runs, or neither where only its spans are of use. */
  blocks: { spans: string; rollups: Uint8Array | null; runs: Uint8Array | null }[];
}

/** A partial index is used only by a query that spells its condition the same way. */
const HAS_EXCEPTIONS = { runs: sql<boolean>`details like '%"exceptions":[%'`, blocks: sql<boolean>`exceptions > 0` };
const VERDICTS = OUTCOMES.filter(hasVerdict);
/** The coarsest first. */
const GRAINS = [
  [DAY, 'by_day'],
  [HOUR, 'by_hour'],
  [5 * MINUTE, 'by_five_minutes'],
  [MINUTE, 'by_minute'],
] as const;
/** A cron schedule with no slot to come has an endless period. */
const LONGEST_PERIOD = 3650 * DAY;

export const blocksMigration: Migration = {
  async up({ schema }) {
    await schema.alterTable('runs').addColumn('period', 'bigint').execute();
    let blocks = schema.createTable('blocks').addColumn('task', 'text', (column) => column.notNull());
    for (const name of ['first_at', 'last_at', 'weight', 'troubles', 'exceptions'])
      blocks = blocks.addColumn(name, 'bigint', (column) => column.notNull());
    // The largest come last, since reading a column means reading those before it.
    await blocks
      .addColumn('spans', 'text', (column) => column.notNull())
      .addColumn('by_day', 'bytea')
      .addColumn('by_hour', 'bytea')
      .addColumn('by_five_minutes', 'bytea')
      .addColumn('by_minute', 'bytea')
      .addColumn('runs', 'bytea', (column) => column.notNull())
      .execute();
    await schema.createIndex('blocks_by_task').on('blocks').columns(['task', 'first_at', 'last_at']).execute();
    for (const [table, condition] of Object.entries(HAS_EXCEPTIONS))
      await schema.createIndex(`${table}_with_exceptions`).on(table).column('task').where(condition).execute();
  },
};

export function insertRuns(db: Kysely<Tables>, runs: Run[]): Promise<void> {
  return inSlices(runs, (slice) =>
    db
      .insertInto('runs')
      .values(slice.map(runRow))
      .onConflict((conflict) => conflict.doNothing()),
  );
}

/** A task's latest runs are always rows. */
export async function endVerdicts(db: Kysely<Tables>, ends: Map<string, number>): Promise<void> {
  if (ends.size > 0) await awaitTurn(db);
  const tasksByEnd = new Map<number, string[]>();
  for (const [task, at] of ends) if (!tasksByEnd.get(at)?.push(task)) tasksByEnd.set(at, [task]);
  for (const [at, tasks] of tasksByEnd)
    await inSlices(tasks, (slice) =>
      db
        .updateTable('runs')
        .set({ period: sql`${at} - scheduled_at` })
        .where('task', 'in', slice)
        .where('scheduled_at', '<=', at)
        .where(sql<boolean>`scheduled_at + period > ${at}`),
    );
}

export class RunReader {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  /** A part of a range, at one end of it, that holds about `size` rows or one block of each task at most. */
  async endOf(tasks: string[], range: Range, end: 'oldest' | 'newest', size: number, only?: Only): Promise<Range> {
    const edges: number[] = [];
    for (const task of tasks) {
      const order = end === 'oldest' ? 'asc' : 'desc';
      const row = await rowsIn(this.#db, task, range, only)
        .select('scheduled_at as at')
        .orderBy('scheduled_at', order)
        .limit(1)
        .offset(size - 1)
        .executeTakeFirst();
      const block = await blocksIn(this.#db, task, range, only)
        .select(end === 'oldest' ? 'last_at as at' : 'first_at as at')
        .orderBy('first_at', order)
        .limit(1)
        .executeTakeFirst();
      edges.push(...[row, block].flatMap((each) => each?.at ?? []));
    }
    return end === 'oldest'
      ? { from: range.from, to: Math.min(range.to, ...edges.map((at) => at + 1)) }
      : { from: Math.max(range.from, ...edges), to: range.to };
  }

  window(tasks: string[], range: Range, only?: Only): Promise<Window> {
    return this.#atOneMoment(async (db) => {
      const window: Window = { rows: [], blocks: [] };
      for (const task of tasks) {
        for (const row of await wholeRows(db, task, range, only).execute()) window.rows.push(runOf(row));
        const blocks = blocksIn(db, task, range, only).select('runs').orderBy('first_at');
        for (const { runs } of await blocks.execute()) window.blocks.push(runs);
      }
      return window;
    });
  }

  /**
   * The least that gives the rollups of a range in these steps, and its spans: for those, also the last verdict before
   * it. A step of Infinity asks for one rollup of the exact range, and none for the spans alone.
   */
  digest(task: string, { from, to }: Range, step: number | undefined): Promise<Digest> {
    const fitting = GRAINS.filter(([grain]) => step === Infinity || (step ?? 1) % grain === 0);
    const stored = sql<Uint8Array | null>`coalesce(${sql.join([...fitting.map(([, name]) => sql.ref(name)), sql`null`, sql`null`])})`;
    const isWanted = step === undefined ? sql`1 = 0` : sql`last_at >= ${from}`;
    const isWhole = step === Infinity ? sql`first_at >= ${from} and last_at < ${to}` : sql`1 = 1`;
    const isRolledUp = sql`(${isWhole} and ${stored} is not null)`;
    return this.#atOneMoment(async (db) => {
      const before = { from: 0, to: from + 1 };
      const lastVerdict = rowsIn(db, task, before).select('scheduled_at').where('outcome', 'in', VERDICTS);
      const rows = await wholeRows(db, task, { from: 0, to })
        .where('scheduled_at', '>=', (is) =>
          is.fn.coalesce(lastVerdict.orderBy('scheduled_at', 'desc').limit(1), is.val(from)),
        )
        .execute();
      const lastBlock = blocksIn(db, task, before).select('first_at').orderBy('first_at', 'desc').limit(1);
      const blocks = await blocksIn(db, task, { from: 0, to })
        .select([
          'spans',
          sql<Uint8Array | null>`case when ${isWanted} and ${isWhole} then ${stored} end`.as('rollups'),
          sql<Uint8Array | null>`case when ${isWanted} and not ${isRolledUp} then runs end`.as('runs'),
        ])
        .where((is) => is.or([is('last_at', '>=', from), is('first_at', '=', lastBlock)]))
        .orderBy('first_at')
        .execute();
      return { rows: rows.map(runOf), blocks };
    });
  }

  async tasksWithExceptions(): Promise<string[]> {
    const rows = await this.#db
      .selectFrom('runs')
      .select('task')
      .where(HAS_EXCEPTIONS.runs)
      .union(this.#db.selectFrom('blocks').select('task').where(HAS_EXCEPTIONS.blocks))
      .execute();
    return rows.map(({ task }) => task);
  }

  #atOneMoment<Result>(read: (db: Kysely<Tables>) => Promise<Result>): Promise<Result> {
    return this.#db.transaction().setAccessMode('read only').setIsolationLevel('repeatable read').execute(read);
  }
}

function rowsIn(db: Kysely<Tables>, task: string, { from, to }: Range, only?: Only) {
  const all = db
    .selectFrom('runs')
    .where('task', '=', task)
    .where('scheduled_at', '>=', from)
    .where('scheduled_at', '<', to);
  return only === 'exceptions' ? all.where(HAS_EXCEPTIONS.runs) : only ? all.where('outcome', '!=', 'ok') : all;
}

function wholeRows(db: Kysely<Tables>, task: string, range: Range, only?: Only) {
  return rowsIn(db, task, range, only).selectAll().orderBy('scheduled_at').orderBy('execution');
}

function blocksIn(db: Kysely<Tables>, task: string, { from, to }: Range, only?: Only) {
  const all = db.selectFrom('blocks').where('task', '=', task).where('last_at', '>=', from).where('first_at', '<', to);
  return only ? all.where(only, '>', 0) : all;
}

/** PostgreSQL takes only whole numbers as times, and one that it refused would fail every run of the batch. */
function runRow({
  task,
  scheduledAt,
  execution,
  startedAt,
  period,
  ms,
  outcome,
  attempts,
  commit,
  reason,
  details,
}: Run): Tables['runs'] {
  return {
    task,
    scheduled_at: Math.round(scheduledAt),
    execution,
    started_at: Math.round(startedAt),
    period: period === undefined || Number.isNaN(period) ? null : Math.round(Math.min(period, LONGEST_PERIOD)),
    ms,
    outcome,
    attempts,
    commit_id: commit,
    reason,
    details,
  };
}

export function runOf({
  scheduled_at: scheduledAt,
  started_at: startedAt,
  commit_id: commit,
  period,
  ...rest
}: Tables['runs']): Run {
  return { ...rest, scheduledAt, startedAt, commit, period: period ?? undefined };
}
