import { scheduleOf } from '../../config/effective.ts';
import type { Activity, Holding, Owners, ShardUpdate } from '../../engine/owners.ts';
import type { Roster } from '../../engine/roster.ts';
import { sumOfLoads, type Load } from '../../engine/shard/admission.ts';
import { slotAfter } from '../../engine/slots.ts';
import { targetOf, type Task } from '../../engine/task.ts';
import type { WorkerStatus } from '../status.ts';
import type { Placement } from './placement.ts';

interface Known {
  roster: Roster;
  placement: Placement;
  /** Of the workers that are present, as of their last renewal. */
  statuses(): WorkerStatus[];
}

/** Owners that are a cluster's workers. It answers from what they last said, and never waits for one. */
export class RemoteOwners implements Owners {
  readonly #known: () => Known;

  constructor(known: () => Known) {
    this.#known = known;
  }

  get load(): Load {
    return sumOfLoads(
      this.#known()
        .statuses()
        .map(({ load }) => load),
    );
  }

  update(update: ShardUpdate): void {
    this.#known().placement.update(update);
  }

  trigger(ids: string[]): void {
    this.#known().placement.trigger(ids);
  }

  activity(ids: string[]): Promise<Map<string, Activity>> {
    const known = this.#known();
    const busy = new Map(known.statuses().flatMap((status) => status.busy));
    const tasks = ids.flatMap(
      (id) => (known.placement.posts.of(id).some(({ worker }) => worker) && known.roster.task(id)) || [],
    );
    const idle = { running: 0, queued: 0, isWaiting: false };
    const now = known.roster.clock.now();
    return Promise.resolve(
      new Map(
        tasks.map((task) => [
          task.record.id,
          { ...(busy.get(task.record.id) ?? idle), nextRunAt: nextSlotOf(task, now) },
        ]),
      ),
    );
  }

  /** As the workers have been told. Each checks its own threads against that. */
  holdings(): Promise<Holding[]> {
    const { roster, placement } = this.#known();
    const bases = new Map(placement.posts.all().map(({ task, basis }) => [task, basis]));
    return Promise.resolve(Array.from(bases, ([id, basis]) => [id, basis, !roster.task(id)?.life.pause]));
  }
}

function nextSlotOf(task: Task, now: number): number | null {
  if (targetOf(task) !== 'running') return null;
  const schedule = scheduleOf(task.spec);
  return 'every' in schedule ? slotAfter(task.record.id, schedule.every, now) : (schedule.cron.next(now) ?? null);
}
