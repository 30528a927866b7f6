import { openArchive } from '../archive/archive.ts';
import type { Monitors } from '../monitors/monitors.ts';
import type { Core } from '../runtime/core.ts';
import { HOUR, MINUTE } from '../time/duration.ts';
import { Baselines } from './baselines.ts';
import { compaction } from './compaction.ts';
import type { History } from './history.ts';
import { Purge } from './purge.ts';

export function addHistoryJobs(core: Core, history: History, monitors: Monitors): void {
  const { waryClock, engine, jobs, store } = core;
  const { roster, recorder } = engine;
  jobs.add('compact', { first: MINUTE, every: 5 * MINUTE }, compaction(store.upkeep));

  const baselines = new Baselines(roster, history, monitors);
  recorder.observers.push((run, task) => task && baselines.see(run, task));
  jobs.add('baseline', { first: 2 * MINUTE, every: 2 * MINUTE }, (rest) => baselines.round(rest));

  const purge = new Purge({ ...core, roster, archive: () => openArchive(core) });
  jobs.add('purge', { first: 10 * MINUTE, every: HOUR }, (rest) => purge.round(waryClock.now(), rest));
}
