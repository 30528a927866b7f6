import type { Assignment, Holding } from '../../engine/owners.ts';
import type { Run } from '../../engine/run.ts';
import type { ShardPool } from '../../engine/shard/pool.ts';
import type { Clock } from '../../time/clock.ts';
import { SECOND } from '../../time/duration.ts';
import type { Brief, Duty, Order, Report } from '../letters.ts';

export type HeldDuty = Duty & { lastRun?: Run | undefined };

export interface DutiesOptions {
  clock: Clock;
  pool: Pick<ShardPool, 'update' | 'trigger' | 'holdings' | 'handOver' | 'activity'>;
  report: (report: Report) => void;
}

const HAND_OVER_EVERY_MS = 50;
/** A task that is never between two runs stays where it is, and holds up no rebalance. */
const HAND_OVER_WITHIN_MS = 10 * SECOND;

/** The tasks that a worker has been given. It carries the manager's orders out on the worker's threads. */
export class Duties {
  brief: Brief = { isApplied: false, commit: null, settings: {}, silences: [], pingKeys: [] };
  readonly held = new Map<string, HeldDuty>();
  readonly #options: DutiesOptions;
  /** With when it gives up on each, on the monotonic clock. */
  readonly #releasing = new Map<string, number>();
  #handingOver: Promise<void> | undefined;
  #isWaiting = false;
  /** What its threads had at its last hello. A grant of the same leaves them alone. */
  #running = new Map<string, Holding>();
  #suspects = new Set<string>();

  constructor(options: DutiesOptions) {
    this.#options = options;
  }

  /** Each worker has its own canaries. */
  get hasMovable(): boolean {
    return this.held.size > (this.brief.settings.canaries ?? []).filter((id) => this.held.has(id)).length;
  }

  see(runs: Run[]): void {
    for (const run of runs) {
      const duty = this.held.get(run.task);
      if (duty?.assignment.execution === run.execution) duty.lastRun = run;
    }
  }

  /** Before a hello, after which the manager asks again for what it still wants. */
  async forgetReleases(): Promise<void> {
    this.#releasing.clear();
    await this.#handingOver;
  }

  async obey(order: Order): Promise<void> {
    const { clock, pool, report } = this.#options;
    // A change must not put back a task that is being let go of.
    while (this.#handingOver) await this.#handingOver;
    if (order.kind === 'brief') {
      this.brief = order.brief;
      this.#update([], []);
    } else if (order.kind === 'keep') await this.#keepOnly(new Set(order.ids));
    else if (order.kind === 'grant') this.#take(order.duties);
    else if (order.kind === 'change') this.#take(order.duties.filter(({ assignment }) => this.held.has(assignment.id)));
    else if (order.kind === 'stop') this.#update([], order.ids);
    else if (order.kind === 'trigger') pool.trigger(order.ids);
    else if (order.kind === 'standings')
      for (const [id, standing] of order.standings) Object.assign(this.held.get(id) ?? {}, standing);
    else if (order.kind === 'release') {
      for (const id of order.ids)
        if (this.held.has(id)) this.#releasing.set(id, clock.monotonic() + HAND_OVER_WITHIN_MS);
      this.#release();
    } else if (order.kind === 'sync') {
      // Threads answer in order, so they have taken every update by then.
      await pool.activity([]);
      report({ kind: 'synced', generation: order.generation });
    }
  }

  /** Tells the manager of tasks that its threads do not run as they should, twice in a row. */
  async audit(): Promise<void> {
    const holdings = new Map((await this.#options.pool.holdings()).map((holding) => [holding[0], holding]));
    const differing = [...this.held].flatMap(([id, { assignment }]) =>
      isAsAssigned(holdings.get(id), assignment) ? [] : id,
    );
    const ids = differing.filter((id) => this.#suspects.has(id));
    this.#suspects = new Set(differing.filter((id) => !this.#suspects.has(id)));
    if (ids.length > 0)
      this.#options.report({ kind: 'loss', ids, reason: 'its thread was not doing with it what it should' });
  }

  async #keepOnly(ids: Set<string>): Promise<void> {
    this.#running = new Map((await this.#options.pool.holdings()).map((holding) => [holding[0], holding]));
    this.#update(
      [],
      [...new Set([...this.held.keys(), ...this.#running.keys()])].filter((id) => !ids.has(id)),
    );
  }

  #take(duties: Duty[]): void {
    const start = duties.flatMap((duty) => {
      const { assignment } = duty;
      const [before, running] = [this.held.get(assignment.id), this.#running.get(assignment.id)];
      const isSame = before?.assignment.execution === assignment.execution;
      this.held.set(assignment.id, { ...duty, lastRun: isSame ? before.lastRun : undefined });
      this.#running.delete(assignment.id);
      if (!isSame || !isAsAssigned(running, assignment)) return assignment;
      const isUnchanged = before.assignment.json === assignment.json && !before.assignment.drill && !assignment.drill;
      return isUnchanged ? [] : { ...assignment, since: undefined };
    });
    this.#update(start, []);
  }

  #update(start: Assignment[], stop: string[]): void {
    for (const id of stop) for (const map of [this.held, this.#releasing, this.#running]) map.delete(id);
    this.#options.pool.update({ commit: this.brief.commit, start, stop });
  }

  #release(): void {
    if (this.#isWaiting || this.#releasing.size === 0) return;
    this.#isWaiting = true;
    this.#handingOver = this.#handOver().then(() => {
      this.#handingOver = undefined;
      this.#options.clock.after(HAND_OVER_EVERY_MS, () => {
        this.#isWaiting = false;
        this.#release();
      });
    });
  }

  async #handOver(): Promise<void> {
    const { clock, pool, report } = this.#options;
    const tasks = (await pool.handOver([...this.#releasing.keys()])).map((handover) => {
      const since = this.held.get(handover.id)?.since ?? 0;
      for (const map of [this.held, this.#releasing]) map.delete(handover.id);
      return { ...handover, since };
    });
    if (tasks.length > 0) report({ kind: 'released', tasks });
    const ids = [...this.#releasing].flatMap(([id, until]) => (clock.monotonic() >= until ? id : []));
    for (const id of ids) this.#releasing.delete(id);
    if (ids.length > 0) report({ kind: 'kept', ids });
  }
}

function isAsAssigned(holding: Holding | undefined, { execution, isPaused }: Assignment): boolean {
  return holding?.[1] === execution && holding[2] === !isPaused;
}
