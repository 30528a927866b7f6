import { pino } from 'pino';
import { Jobs } from '../../src/runtime/jobs.ts';
import { Store } from '../../src/store/store.ts';
import { figuresOf } from '../../src/telemetry/figures.ts';
import { Telemetry } from '../../src/telemetry/telemetry.ts';
import { WaryClock } from '../../src/time/wary-clock.ts';
import { eventually } from '../support/cli.ts';
import { database } from '../support/database.ts';
import { scratch } from '../support/files.ts';
import { simulate } from '../support/simulation.ts';

export const ADA = { actor: 'ada', reason: undefined };

export const NOON = Date.parse('2027-01-04T12:00:00Z');

export async function points(series, from, to, step, now = to) {
  return (await series.read({ from, to, step }, now)).rows.map(({ row }) => figuresOf(row));
}

export async function realStore() {
  const data = scratch();
  const { db, file } = await database(data);
  return { data, file, store: new Store(db) };
}

/** Telemetry on a simulated engine and a real store. It has not started. */
export async function measured(tasks, options: any = {}) {
  const { data, file, store } = await realStore();
  const world = simulate(tasks, options);
  const { clock } = world;
  if (options.downtime) await world.restart(options.downtime);
  const { engine, shard, events } = world.parts;
  const logs: any[] = [];
  const log = pino({}, { write: (line) => logs.push(JSON.parse(line)) });
  const pool = {
    onTrace: [],
    tuning: { mostRuns: options.mostRuns ?? 1000, traced: null },
    tune: (changes) => shard.tune(Object.assign(pool.tuning, changes)),
    takePeaks: () => shard.takePeaks(),
  };
  const jobs = new Jobs(clock, log);
  const tenure = { startedAt: clock.now(), restarts: 0, crashes: 0 };
  const rest = { reconciler: { onApplied: [] }, outbox: { status: () => [] } };
  const waryClock = new WaryClock(clock, undefined, () => {});
  const telemetry = new Telemetry({
    waryClock,
    clock,
    log,
    data,
    store,
    engine,
    events,
    pool,
    jobs,
    tenure,
    ...rest,
  } as any);
  const job = () => jobs.all()[0];
  /** The fake clock waits while a sample reads the real machine. */
  const flow = async (ms) => {
    await world.flow(ms);
    await eventually(() => {
      if (job()?.isRunning) throw new Error('a sample is under way');
    });
  };
  return { world, clock, telemetry, jobs, job, logs, file, store, flow };
}
