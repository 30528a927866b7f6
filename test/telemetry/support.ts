import { join } from 'node:path';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { Jobs } from '../../src/runtime/jobs.ts';
import { openStore } from '../../src/runtime/open-store.ts';
import { Telemetry } from '../../src/telemetry/telemetry.ts';
import { WaryClock } from '../../src/time/wary-clock.ts';
import { eventually } from '../support/cli.ts';
import { scratch } from '../support/files.ts';
import { simulate } from '../support/simulation.ts';

export const ADA = { actor: 'ada', reason: undefined };

export async function realStore() {
  const data = scratch();
  const file = join(data, 'watchbill.db');
  const { store } = await openStore(file);
  onTestFinished(() => store.close());
  return { data, file, store };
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
