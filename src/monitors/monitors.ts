import { engineReceivers } from '../alerts/routing.ts';
import type { Run } from '../engine/run.ts';
import type { Task } from '../engine/task.ts';
import type { Findings } from '../engine/watch/audit.ts';
import type { Topic } from '../engine/watch/troubles.ts';
import type { Overseer } from '../engine/watch/watchdog.ts';
import type { Vitals } from '../telemetry/vitals.ts';
import { MINUTE, SECOND } from '../time/duration.ts';
import { DelayWatch } from './delay.ts';
import { reportBug, watchExceptions } from './exceptions.ts';
import type { Given } from './given.ts';
import { Ledger } from './ledger.ts';
import { OwnershipWatch } from './ownership.ts';
import { ResourceWatch } from './resources.ts';
import { RESTART, RestartWatch } from './restarts.ts';
import { firingIn, type Firing } from './views.ts';

export interface LatencyRule {
  /** How many times its baseline P99 must be. */
  threshold: number;
  /** The fewest successful runs on each side of the comparison. */
  minRuns: number;
  /** The least by which P99 must exceed its baseline. */
  minMs: number;
}

/** By then the pool has replaced a thread that hangs. */
const HANG_SHOWS_WITHIN_MS = 15 * SECOND;
const CATCHING_UP_MS = MINUTE;
const SAME_TROUBLE_WITHIN_MS = 30 * SECOND;

/** The built-in monitors. They hear of every run, and the watchdog's tick drives the rest. */
export class Monitors implements Overseer {
  readonly ledger: Ledger;
  /** In a cluster: whether tasks are between workers, which has monitors of its own. */
  areTasksMoving: (() => boolean) | undefined;
  readonly #given: Given;
  readonly #vitals: () => Vitals | undefined;
  readonly #delay: DelayWatch;
  readonly #ownership: OwnershipWatch;
  readonly #resources: ResourceWatch;
  readonly #restarts: RestartWatch;
  /** On the wall clock. Undefined unless it is running. */
  #startedAt: number | undefined;
  /** These are monotonic. */
  #threadsTickedAt = -Infinity;
  #lostSlotsNamedAt = -Infinity;

  constructor(given: Given, vitals: () => Vitals | undefined) {
    const { engine, pool } = given;
    this.#given = given;
    this.#vitals = vitals;
    this.ledger = new Ledger(given);
    this.#delay = new DelayWatch(given, this.ledger);
    this.#ownership = new OwnershipWatch(given, this.ledger);
    this.#resources = new ResourceWatch(given, this.ledger);
    this.#restarts = new RestartWatch(given, this.ledger);
    // The first revision is applied before the start.
    engine.roster.follower = this.ledger;
    engine.watchdog.overseer = this;
    engine.recorder.observers.push((run, task, before) => task && this.#see(run, task, before));
    pool.onBug.push((stack) => reportBug(this.ledger, stack));
  }

  start(): void {
    this.#startedAt = this.#given.clock.now();
    this.#restarts.start();
  }

  stop(): void {
    this.#startedAt = undefined;
  }

  /** The worker's come first. Those that are held back are among them. */
  firing(): Firing[] {
    return firingIn(this.ledger);
  }

  /** Undefined where the monitor is off. */
  latencyRule(task: Task): LatencyRule | undefined {
    return this.ledger.ruleInForce('latency', task);
  }

  /** The tasks whose latency monitor is firing, also from before a restart. */
  slowTasks(): Task[] {
    return [...this.ledger.posts()].flatMap(([{ name, task }, { alert, wellSince }]) =>
      name === 'latency' && task && alert && wellSince === undefined ? task : [],
    );
  }

  /** `reason` reads "P99 is 840ms over the last hour, against a baseline of 120ms". With none, it is back to normal. */
  reportLatency(task: Task, reason: string | undefined): void {
    if (reason === undefined) this.ledger.clear({ name: 'latency', task });
    else this.ledger.report({ name: 'latency', task }, reason);
  }

  tick(): void {
    if (this.#startedAt === undefined) return;
    const { clock, pool } = this.#given;
    if (pool.isTicking) this.#threadsTickedAt = clock.monotonic();
    this.ledger.forgetCauses();
    this.#resources.tick(this.#vitals());
    this.#restarts.tick();
    this.#ownership.tick();
    this.#delay.tick();
    this.ledger.tick(this.#startedAt);
  }

  onFindings(findings: Findings): void {
    this.#ownership.onFindings(findings);
  }

  onLoss(tasks: readonly Task[], text: string): void {
    this.#ownership.onLoss(tasks, text);
  }

  /** Two workers of a cluster have run these. `words` follow their ids, and `all` adds those of the same fault. */
  onConflicts(ids: string[], words: string, all: string[]): void {
    this.#ownership.report('conflict', ids, words, all);
  }

  onVitals(worker: string, vitals: Vitals | undefined): void {
    this.#resources.see(vitals, worker);
  }

  absorbs(topic: Topic, text: string): boolean {
    const { clock } = this.#given;
    // It is asked before the tick, and a cause may have lapsed since the last.
    this.ledger.forgetCauses();
    if (topic === 'descriptors') return false;
    if (topic !== 'missed') return this.#isDelayKnown || this.#isKnownOtherwise(topic);
    if (clock.monotonic() - this.#lostSlotsNamedAt < CATCHING_UP_MS) return true;
    const isAboutToGo = this.ledger.stateOf(RESTART)?.alert?.held?.by === 'checking';
    if (!isAboutToGo || !this.#reachesEngine(this.ledger.receiversOf(RESTART))) return false;
    this.ledger.amend(RESTART, text);
    this.#lostSlotsNamedAt = clock.monotonic();
    return true;
  }

  get announcedAt(): number {
    const { clock, pool } = this.#given;
    const now = clock.monotonic();
    // The tasks of a silent thread go stale before it is known to hang.
    if (!pool.isTicking && now - this.#threadsTickedAt < HANG_SHOWS_WITHIN_MS) return now;
    if (this.areTasksMoving?.()) return now;
    const ages = (['mismatch', 'delay', 'unassigned'] as const).map((name) => {
      const { alert, sentAt = Infinity } = this.ledger.stateOf({ name }) ?? {};
      return sentAt <= clock.now() && this.#reachesEngine(alert?.told) ? clock.now() - sentAt : Infinity;
    });
    return now - Math.min(...ages);
  }

  get isOverloadKnown(): boolean {
    const { causes } = this.ledger;
    if (causes.shared('overload') || this.#isDelayKnown) return true;
    // A notice of lost time says as much only while runs are late.
    const { alert, wellSince } = this.ledger.stateOf({ name: 'delay' }) ?? {};
    return alert !== undefined && wellSince === undefined && causes.shared('clock') !== undefined;
  }

  get #isDelayKnown(): boolean {
    return this.#reachesEngine(this.ledger.causes.shared('delay')?.told?.());
  }

  /** Stalls make runs wait, and a machine that is overloaded stalls: whichever showed first stands for the other. */
  #isKnownOtherwise(topic: 'overload' | 'clock'): boolean {
    const [{ troubles }, other] = [this.#given.engine.watchdog, topic === 'clock' ? 'overload' : 'clock'] as const;
    if (troubles.toldAt(topic) !== undefined || !troubles.isSeenWithin(other, SAME_TROUBLE_WITHIN_MS)) return false;
    const toldAt = troubles.toldAt(other);
    return toldAt !== undefined && !this.ledger.causes.isForgotten(toldAt);
  }

  #reachesEngine(told: string[] = []): boolean {
    return told.length > 0 && engineReceivers(this.ledger.rules.settings).every((receiver) => told.includes(receiver));
  }

  #see(run: Run, task: Task, before: Run | undefined): void {
    if (this.#startedAt === undefined) return;
    this.#ownership.see(run, task, before);
    if (task.lastRun !== run) return;
    if (run.cause === 'unstartable') this.#ownership.onFault(task);
    this.#delay.see(run, task, this.#given.engine.watchdog.disturbance?.since ?? this.#startedAt);
    watchExceptions(this.ledger, run, task);
  }
}
