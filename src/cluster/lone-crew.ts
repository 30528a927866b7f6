import { isOwned, type Task } from '../engine/task.ts';
import type { Core } from '../runtime/core.ts';
import type { Conflict } from '../store/cluster/charge.ts';
import type { Sampler } from '../telemetry/sampler.ts';
import { UsageError } from '../text/errors.ts';
import { DEFAULT_GROUP, type Crew, type Roll, type Seat } from './crew.ts';
import { statusOf } from './status.ts';

/** A runtime on SQLite, which runs every task itself whatever its `locations`. */
export class LoneCrew implements Crew {
  readonly isCluster = false;
  readonly #core: Core;
  readonly #sampler: Sampler;
  readonly #allowsExec: boolean;

  constructor(core: Core, sampler: Sampler, allowsExec: boolean) {
    this.#core = core;
    this.#sampler = sampler;
    this.#allowsExec = allowsExec;
  }

  get isNetworkDown(): boolean {
    return this.#core.engine.canaries.isOutage;
  }

  roll(): Roll {
    const { worker: name, tenure, pool, engine } = this.#core;
    const [state, generation, location] = ['Stable', 1, DEFAULT_GROUP] as const;
    const status = { ...statusOf(pool, this.#sampler), commit: engine.roster.commit, clock: undefined };
    const tasks = engine.roster.tasks().filter(isOwned).length;
    const allowsExec = this.#allowsExec;
    return {
      state,
      generation,
      manager: name,
      groups: [{ name: location, state, generation }],
      workers: [{ name, location, state: 'active', since: tenure.startedAt, allowsExec, tasks, tenure, status }],
      unassigned: 0,
      rebalances: [],
    };
  }

  seatsOf(task: Task): Seat[] {
    return isOwned(task) ? [{ location: null, worker: this.#core.worker, execution: task.execution, since: null }] : [];
  }

  conflicts(): Promise<Conflict[]> {
    return Promise.resolve([]);
  }

  forget(): never {
    throw new UsageError('this runtime is in no cluster');
  }
}
