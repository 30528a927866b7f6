import type { Run } from '../engine/run.ts';
import { targetOf, type Task } from '../engine/task.ts';
import { plural, someOf } from '../text/words.ts';
import { formatDuration, SECOND } from '../time/duration.ts';
import { Crowd } from './crowd.ts';
import type { Given } from './given.ts';
import type { Ledger } from './ledger.ts';
import { extended, lengthOf, RECENT_MS, steadyLengthOf, type Streak } from './streak.ts';

const WORKER_DELAY = { name: 'delay' } as const;
/** An alert ends only once runs are this far inside the threshold. */
const WELL_BELOW = 0.8;
/** By then the other late runs of a burst have come in. */
const BURST_SHOWS_WITHIN_MS = 30 * SECOND;
const NEVER_RAN: Run['cause'][] = ['overload', 'stall', 'lost'];

/** Watches how long after their slots runs start. One late task is its own matter, and several are the worker's. */
export class DelayWatch {
  readonly #given: Pick<Given, 'clock' | 'engine'>;
  readonly #ledger: Ledger;
  /** `delay` is that of the latest run, and infinite for a slot that never got one. */
  readonly #late = new Map<Task, Streak & { delay: number }>();
  readonly #crowd = new Crowd();
  /** The tasks whose latest late run has yet to be judged. */
  readonly #unjudged = new Set<Task>();
  #hasCrowdNews = false;
  /** These are monotonic. Streaks begin again with each process, so its start stands in for the last lasting delay. */
  #firstTickAt: number | undefined;
  #lastedAt: number | undefined;
  /** When a run ended that its task's next slot may have queued behind. */
  readonly #busyUntil = new WeakMap<Task, number>();

  constructor(given: Pick<Given, 'clock' | 'engine'>, ledger: Ledger) {
    this.#given = given;
    this.#ledger = ledger;
  }

  /** A slot from before `from` is being caught up with. */
  see(run: Run, task: Task, from: number): void {
    const dueAt = task.spec.concurrency === 'queue' ? this.#turnOf(run, task) : run.scheduledAt;
    const isStarved = run.attempts === 0 && NEVER_RAN.includes(run.cause);
    if ((run.isExtra !== false && !isStarved) || run.scheduledAt < from) return;
    const [rule, ofWorker] = [this.#ledger.ruleInForce('delay', task), this.#ledger.rules.of('delay')];
    if (!rule) return;
    const [delay, now] = [isStarved ? Infinity : run.startedAt - dueAt, this.#given.clock.monotonic()];
    if (delay > Math.max(rule.threshold, ofWorker.threshold)) {
      this.#crowd.addLate(task, Math.max(0, rule.for - ofWorker.for), now);
      this.#hasCrowdNews = true;
    } else this.#crowd.addPunctual(task, now);
    if (delay > rule.threshold) {
      this.#late.set(task, { ...extended(this.#late.get(task), now), delay });
      this.#unjudged.add(task);
      return;
    }
    if (this.#late.size > 0) this.#late.delete(task);
    if (!task.state.memory?.monitors?.delay) return;
    this.#ledger[delay > rule.threshold * WELL_BELOW ? 'prolong' : 'clear']({ name: 'delay', task });
  }

  tick(): void {
    const [ledger, now] = [this.#ledger, this.#given.clock.monotonic()];
    for (const task of this.#late.keys()) {
      if (targetOf(task) === 'running' && ledger.ruleInForce('delay', task)) continue;
      this.#late.delete(task);
      this.#crowd.remove(task);
    }
    const { late, hasLasted } = this.#crowd.judge(ledger.rules.of('delay').for, now);
    this.#judgeWorker(late, hasLasted, now);
    if (this.#unjudged.size === 0) return;
    const isBurst = late.length > 1 && !hasLasted && ledger.ruleInForce('delay') !== undefined;
    const burst = new Set(isBurst ? late : []);
    for (const task of this.#unjudged) if (this.#judgeTask(task, burst.has(task), now)) this.#unjudged.delete(task);
  }

  /** Gives false while it is too early to say. */
  #judgeTask(task: Task, isInBurst: boolean, now: number): boolean {
    const [ledger, post] = [this.#ledger, { name: 'delay', task } as const];
    const [streak, rule] = [this.#late.get(task), ledger.rules.of('delay', task.spec)];
    if (!streak) return true;
    if (steadyLengthOf(streak) < rule.for && !ledger.stateOf(post)?.alert?.toldAs) {
      if (lengthOf(streak) < rule.for) return true;
      // It runs seldom. Where others were late with it, the fault is not its own.
      if (isInBurst) ledger.clear(post);
      if (isInBurst || now - streak.latest < BURST_SHOWS_WITHIN_MS) return isInBurst;
    }
    const latest = streak.delay === Infinity ? 'was skipped' : `by ${formatDuration(streak.delay)}`;
    ledger.report(post, `its runs start over ${formatDuration(rule.threshold)} late, the latest ${latest}`);
    return true;
  }

  #judgeWorker(late: Task[], hasLasted: boolean, now: number): void {
    const ledger = this.#ledger;
    const rule = ledger.rules.of('delay');
    this.#firstTickAt ??= now;
    if (hasLasted) this.#lastedAt = now;
    // An open alert gives a delay that has broken off the time to last again.
    const mayLastAgain = now - (this.#lastedAt ?? this.#firstTickAt) < rule.for + RECENT_MS;
    const holds = hasLasted || (late.length > 1 && mayLastAgain && ledger.stateOf(WORKER_DELAY)?.alert !== undefined);
    if (holds && this.#hasCrowdNews) {
      const ids = someOf(late.map(({ record }) => record.id));
      const reason = `runs of ${plural(late.length, 'task')} start over ${formatDuration(rule.threshold)} late, or are skipped: ${ids}`;
      ledger.report(WORKER_DELAY, reason);
    } else if (!holds && now - this.#firstTickAt >= RECENT_MS && !this.#crowd.areMostLate(rule.for, now))
      ledger.clear(WORKER_DELAY);
    this.#hasCrowdNews = false;
  }

  /** The time that a slot spends behind its own task's run is the task's choice, and no delay. */
  #turnOf(run: Run, task: Task): number {
    const turn = Math.max(run.scheduledAt, this.#busyUntil.get(task) ?? 0);
    if (run.period === undefined) return turn;
    const now = this.#given.clock.now();
    if (run.isExtra || now > run.scheduledAt + run.period) this.#busyUntil.set(task, now);
    else this.#busyUntil.delete(task);
    return turn;
  }
}
