import { revisionOf } from '../../src/config/revision.ts';
import { Events } from '../../src/engine/events.ts';
import { AppliedRevisions } from '../../src/engine/revisions/applied.ts';
import { applyRevision } from '../../src/engine/revisions/apply.ts';
import { Roster } from '../../src/engine/roster.ts';
import { runView } from '../../src/engine/run.ts';
import { compaction } from '../../src/history/compaction.ts';
import { seriesView, statsView } from '../../src/history/figures.ts';
import { History } from '../../src/history/history.ts';
import { Journal } from '../../src/store/journal.ts';
import { Store } from '../../src/store/store.ts';
import { MINUTE } from '../../src/time/duration.ts';
import { ALL_TIME } from '../../src/time/range.ts';
import { FakeClock, quietLog } from '../support/clock.ts';
import { load } from '../support/config.ts';
import { database } from '../support/database.ts';

export const T0 = Date.parse('2027-01-04T00:00:00Z');
export const noRest = async () => {};

export function seeded(seed = 1) {
  const uniform = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, around: (median, spread = 0.5) => Math.round(median * Math.exp(spread * normal()) * 100) / 100 };
}

export function run(scheduledAt, { details = {}, delay = 0, ...more }: any = {}) {
  return {
    task: 'a',
    scheduledAt,
    execution: 'x',
    startedAt: scheduledAt + delay,
    period: MINUTE,
    ms: 10,
    outcome: 'ok',
    attempts: 1,
    commit: null,
    reason: null,
    details: JSON.stringify(details),
    ...more,
  };
}

/** `count` runs, a period apart. `vary` gives what is special about each. */
export const series = (count, vary: any = () => ({}), { from = T0, period = MINUTE } = {}) =>
  Array.from({ length: count }, (_, i) => run(from + i * period, { period, ...vary(i) }));

export const views = (runs) => runs.map(runView);

/** A real database, with a roster over it on a fake clock. Nothing runs. */
export async function stores(directory?) {
  const { db, url } = await database(directory);
  const [store, clock] = [new Store(db), new FakeClock()];
  const journal = new Journal(store, clock, quietLog);
  const events = new Events(clock, quietLog, journal);
  const idle: any = { post() {}, gather() {}, update() {} };
  const roster = new Roster({ clock, events, journal, outbox: idle, owners: idle });
  const applied = new AppliedRevisions(journal, undefined, []);
  const history = new History(store.runs);
  const viewpoint = (now = Infinity) => ({ now, isScheduled: true });
  return {
    db,
    url,
    store,
    clock,
    journal,
    events,
    roster,
    history,
    apply: async (tasks) => {
      const [revision, before] = [revisionOf(load(tasks)), roster.definitions()];
      applyRevision(roster, revision, null);
      applied.add(revision, { commit: null, digest: JSON.stringify(tasks), appliedAt: clock.now() }, before);
      await journal.flush();
    },
    add: async (runs) => {
      for (const each of runs) journal.addRun(each);
      await journal.flush();
    },
    compact: () => compaction(store.upkeep)(noRest),
    all: async (ids = ['a'], query = {}) => {
      const found: any[] = [];
      for await (const runs of history.runs(ids, { range: ALL_TIME, first: 'oldest', ...query })) found.push(...runs);
      return found;
    },
    stats: async (range, now?, ids = ['a']) =>
      statsView(await history.summary(ids, range, Infinity), range, viewpoint(now)),
    points: async (range, now?) =>
      seriesView(await history.summary(['a'], range, range.step), range, viewpoint(now)).points,
  };
}
