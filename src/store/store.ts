import type { Kysely } from 'kysely';
import type { AccessFacts } from '../access/credentials.ts';
import type { Pending } from '../alerts/delivery.ts';
import type { Storm } from '../alerts/grouping.ts';
import type { Announced } from '../alerts/notices.ts';
import type { Silence } from '../alerts/quiet.ts';
import type { Stranded } from '../cluster/manager/handbacks.ts';
import type { CrewFacts } from '../cluster/manager/membership.ts';
import type { Drill } from '../engine/drills/drill.ts';
import type { EngineEvent } from '../engine/events.ts';
import type { Refusal } from '../engine/revisions/refusals.ts';
import type { Run } from '../engine/run.ts';
import type { StoredState, StoredTask, TaskRecord } from '../engine/task.ts';
import type { MonitorStates } from '../monitors/state.ts';
import type { Tenure } from '../runtime/tenure.ts';
import { parseOwnJson } from '../schema/data.ts';
import type { Trust } from '../time/wary-clock.ts';
import { Feed } from './feed.ts';
import { RevisionArchive, writeRevision, type NewRevision, type Pin } from './revisions.ts';
import { endVerdicts, insertRuns, runOf, RunReader } from './runs.ts';
import { Samples } from './samples.ts';
import { inSlices } from './slices.ts';
import type { Tables } from './tables.ts';
import { Upkeep } from './upkeep.ts';

export interface Facts extends AccessFacts {
  /** The local branch that was followed, so that a restart from another checkout does not switch to that. */
  branch: string;
  pinned: Pin | null;
  refusals: Refusal[];
  announced: Announced;
  silences: Silence[];
  drills: Drill[];
  /** By receiver. */
  storms: Record<string, Storm>;
  tenure: Tenure;
  /** When a runtime last showed that it was running. */
  aliveAt: number;
  monitors: MonitorStates;
  /** By the name of a cluster's worker. */
  workerMonitors: Record<string, MonitorStates>;
  crew: CrewFacts;
  strandedAlerts: Stranded[];
  trust: Trust;
}

/** What is written in one transaction. */
export interface Batch {
  revisions: NewRevision[];
  events: EngineEvent[];
  /** Null removes the task and its state. */
  tasks: Map<string, TaskRecord | null>;
  states: Map<string, StoredState>;
  runs: Run[];
  /** By task. */
  verdictEnds: Map<string, number>;
  /** Null removes the delivery. */
  deliveries: Map<number, Pending | null>;
  facts: Partial<Facts>;
}

export interface EventQuery {
  tasks?: string[] | undefined;
  /** Kinds start with one of these. */
  kinds?: string[] | undefined;
  before?: number | undefined;
  limit: number;
}

export class Store {
  readonly revisions: RevisionArchive;
  readonly runs: RunReader;
  readonly upkeep: Upkeep;
  readonly samples: Samples;
  readonly feed: Feed;
  readonly #db: Kysely<Tables>;

  /** The database must have been migrated. */
  constructor(db: Kysely<Tables>) {
    this.#db = db;
    this.revisions = new RevisionArchive(db);
    this.runs = new RunReader(db);
    this.upkeep = new Upkeep(db);
    this.samples = new Samples(db);
    this.feed = new Feed(db);
  }

  /** `first` begins the same transaction, and may refuse it by throwing. */
  async write(batch: Batch, first?: (db: Kysely<Tables>) => Promise<void>): Promise<void> {
    const { revisions, events, tasks, states, runs, verdictEnds, deliveries, facts } = batch;
    await this.#db.transaction().execute(async (db) => {
      await first?.(db);
      for (const revision of revisions) await writeRevision(db, revision);
      await inSlices(events, (slice) =>
        db
          .insertInto('events')
          .values(slice)
          .onConflict((conflict) => conflict.doNothing()),
      );
      await inSlices([...tasks.keys()], (ids) => db.deleteFrom('tasks').where('id', 'in', ids));
      await inSlices(
        [...tasks.values()].filter((task) => task !== null),
        (slice) => db.insertInto('tasks').values(slice.map(taskRow)),
      );
      const purged = [...tasks].flatMap(([id, task]) => (task ? [] : id));
      await inSlices([...states.keys(), ...purged], (ids) => db.deleteFrom('task_states').where('task', 'in', ids));
      await inSlices([...states], (slice) =>
        db.insertInto('task_states').values(slice.map(([task, state]) => ({ task, state: JSON.stringify(state) }))),
      );
      await insertRuns(db, runs);
      await endVerdicts(db, verdictEnds);
      await this.feed.append(db, runs);
      await inSlices([...deliveries.keys()], (sequences) => db.deleteFrom('outbox').where('sequence', 'in', sequences));
      await inSlices(
        [...deliveries.values()].filter((delivery) => delivery !== null),
        (slice) =>
          db
            .insertInto('outbox')
            .values(slice.map((delivery) => ({ sequence: delivery.sequence, delivery: JSON.stringify(delivery) }))),
      );
      await inSlices(Object.keys(facts), (names) => db.deleteFrom('facts').where('name', 'in', names));
      await inSlices(Object.entries(facts), (slice) =>
        db.insertInto('facts').values(slice.map(([name, value]) => ({ name, value: JSON.stringify(value) }))),
      );
    });
  }

  async facts(): Promise<Partial<Facts>> {
    const rows = await this.#db.selectFrom('facts').selectAll().execute();
    return Object.fromEntries(rows.map(({ name, value }) => [name, parseOwnJson<unknown>(value)]));
  }

  /** Newest first. */
  events({ tasks, kinds, before, limit }: EventQuery): Promise<EngineEvent[]> {
    let query = this.#db.selectFrom('events').selectAll().orderBy('sequence', 'desc').limit(limit);
    if (tasks) query = query.where('task', 'in', tasks);
    if (kinds) query = query.where((is) => is.or(kinds.map((kind) => is('kind', 'like', `${kind}%`))));
    return (before === undefined ? query : query.where('sequence', '<', before)).execute();
  }

  async tasks(): Promise<StoredTask[]> {
    const rows = await this.#db
      .selectFrom('tasks')
      .leftJoin('task_states', 'task', 'id')
      .selectAll('tasks')
      .select('state')
      .execute();
    const lastRuns = await this.#db
      .selectFrom('tasks')
      // A left join keeps `tasks` as the outer loop, so that this is one look-up a task and no scan of the runs.
      .leftJoin('runs', (join) =>
        join.onRef('runs.task', '=', 'tasks.id').on('runs.scheduled_at', '=', (query) =>
          query
            .selectFrom('runs as all')
            .select((all) => all.fn.max('all.scheduled_at').as('last'))
            .whereRef('all.task', '=', 'tasks.id'),
        ),
      )
      .selectAll('runs')
      .orderBy('runs.execution')
      .$castTo<Tables['runs'] | { task: null }>()
      .execute();
    const lastRunOf = new Map(lastRuns.map((row) => [row.task, row.task === null ? undefined : runOf(row)]));
    return rows.map((row) => ({
      record: {
        id: row.id,
        file: row.file,
        json: row.definition,
        lineage: parseOwnJson<string[]>(row.lineage),
        changedAt: row.changed_at,
        deletedAt: row.deleted_at,
      },
      state: row.state === null ? undefined : parseOwnJson<StoredState>(row.state),
      lastRun: lastRunOf.get(row.id),
    }));
  }

  /** Oldest first. */
  async deliveries(): Promise<Pending[]> {
    const rows = await this.#db.selectFrom('outbox').select('delivery').orderBy('sequence').execute();
    return rows.map(({ delivery }) => parseOwnJson<Pending>(delivery));
  }

  close(): Promise<void> {
    return this.#db.destroy();
  }
}

function taskRow({ id, file, json, lineage, changedAt, deletedAt }: TaskRecord): Tables['tasks'] {
  return { id, file, definition: json, lineage: JSON.stringify(lineage), changed_at: changedAt, deleted_at: deletedAt };
}
