import { engineReceivers } from '../alerts/routing.ts';
import type { Run } from '../engine/run.ts';
import { isActive, type Task } from '../engine/task.ts';
import type { Findings } from '../engine/watch/audit.ts';
import { plural, someOf } from '../text/words.ts';
import type { Given } from './given.ts';
import type { Ledger } from './ledger.ts';

type Name = 'mismatch' | 'conflict';

/** Watches that each task is run by one owner, as it should be. What it finds is the worker's fault, so that goes first. */
export class OwnershipWatch {
  readonly #given: Pick<Given, 'engine'>;
  readonly #ledger: Ledger;
  /** The last slot that an execution other than the task's own has run. */
  readonly #strays = new WeakMap<Task, number>();
  /** Ids, since the last tick. */
  readonly #runTwice = new Set<string>();

  constructor(given: Pick<Given, 'engine'>, ledger: Ledger) {
    this.#given = given;
    this.#ledger = ledger;
  }

  /** A reload, a rename or a new thread hands over between slots, so none of them runs one twice. */
  see(run: Run, task: Task, before: Run | undefined): void {
    if (run.isExtra !== false) return;
    const { scheduledAt } = run;
    // A run of an earlier process can have the same slot, once the clock has been set back.
    const isRepeat =
      before?.scheduledAt === scheduledAt && before.isExtra === false && before.execution === task.execution;
    if (isRepeat || this.#strays.get(task) === scheduledAt) this.#runTwice.add(run.task);
    if (run.execution !== task.execution) this.#strays.set(task, scheduledAt);
  }

  tick(): void {
    this.report('conflict', [...this.#runTwice], 'ran twice for one slot');
    this.#runTwice.clear();
  }

  /** A task that a notice has named as stale has had its page. */
  onFindings({ mismatched, heldTwice }: Findings): void {
    const { roster, watchdog } = this.#given.engine;
    const isTold = (id: string): boolean => {
      const task = roster.task(id);
      const namedAt = task && watchdog.staleness.namedAt(task);
      return namedAt !== undefined && !this.#ledger.causes.isForgotten(namedAt) && this.#tellsOnlyEngine(task);
    };
    this.report(
      'mismatch',
      mismatched.filter((id) => !isTold(id)),
      'left the target state, which is being mended',
    );
    this.report('conflict', heldTwice, 'had two owners, which is being mended');
  }

  onLoss(tasks: readonly Task[], text: string): void {
    this.#ledger.report({ name: 'mismatch' }, text);
    for (const task of tasks) this.onFault(task);
  }

  onFault(task: Task): void {
    if (task.fault) this.#ledger.report({ name: 'mismatch', task }, `it is ${task.fault.state}: ${task.fault.reason}`);
  }

  /** Whether a mismatch of the task would reach nobody whom a notice does not. */
  #tellsOnlyEngine(task: Task | undefined): boolean {
    const { rules } = this.#ledger;
    const [told, ofWorker] = [engineReceivers(rules.settings), rules.of('mismatch')];
    const named = [...ofWorker.notify, ...rules.of('mismatch', task?.spec).notify];
    return ofWorker.enabled && told.length > 0 && named.every((receiver) => told.includes(receiver));
  }

  /** The worker's alert names `all`, of which only `ids` are news. */
  report(name: Name, ids: string[], words: string, all = ids): void {
    const [ledger, { roster }] = [this.#ledger, this.#given.engine];
    const counts = (id: string): boolean => this.#countsForWorker(name, roster.task(id));
    const counted = ids.some(counts) ? all.filter(counts) : [];
    if (counted.length > 0) ledger.report({ name }, `${plural(counted.length, 'task')} ${words}: ${someOf(counted)}`);
    for (const task of ids.flatMap((id) => roster.task(id) ?? [])) ledger.report({ name, task }, `it ${words}`);
  }

  /** What a task has switched off, or tolerates beyond what the worker does, is not held against the worker either. */
  #countsForWorker(name: Name, task: Task | undefined): boolean {
    const ledger = this.#ledger;
    const rule = ledger.rules.of(name, task?.spec);
    if (!rule.enabled || task?.spec.alert?.enabled === false) return false;
    // One that should not run at all keeps no count.
    if (!task || !isActive(task)) return true;
    return (ledger.stateOf({ name, task })?.count ?? 0) >= rule.threshold - ledger.rules.of(name).threshold;
  }
}
