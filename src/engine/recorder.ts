import { inMaintenance } from '../alerts/quiet.ts';
import type { TaskState } from '../alerts/state.ts';
import { alertStanding } from '../alerts/wording.ts';
import { scheduleOf } from '../config/effective.ts';
import type { Journal } from '../store/journal.ts';
import { rfc3339, waitAtMost } from '../time/clock.ts';
import { formatDuration, MINUTE } from '../time/duration.ts';
import type { Alerter } from './alerting/alerter.ts';
import type { Drills } from './drills/drills.ts';
import { degradeOnRun, markFault } from './lifecycle.ts';
import type { Claim } from './owners.ts';
import type { Roster } from './roster.ts';
import { hasVerdict, isFailure, isPass, labelled, withoutAttempt, type Run } from './run.ts';
import { isOwned, targetOf, type Task } from './task.ts';

const STORE_WAIT_MS = 500;
const SOON_MS = MINUTE;
const WORTH_A_NOTICE_MS = 15 * MINUTE;

/** Stores runs, and lets each move its task's health, alert and target state. */
export class Recorder {
  /**
   * Each hears of every run once it has had its effect, and must be quick. The task is undefined if it has been purged.
   * `before` was its last run until now.
   */
  readonly observers: ((run: Run, task: Task | undefined, before: Run | undefined) => void)[] = [];
  readonly #roster: Roster;
  readonly #alerter: Pick<Alerter, 'decideOnRun' | 'enact'>;
  readonly #drills: Pick<Drills, 'beforeRun' | 'afterRun'>;
  readonly #journal: Pick<Journal, 'addRun' | 'flush'>;

  constructor(
    roster: Roster,
    alerter: Pick<Alerter, 'decideOnRun' | 'enact'>,
    drills: Pick<Drills, 'beforeRun' | 'afterRun'>,
    journal: Pick<Journal, 'addRun' | 'flush'>,
  ) {
    this.#roster = roster;
    this.#alerter = alerter;
    this.#drills = drills;
    this.#journal = journal;
  }

  record(run: Run): void {
    const task = this.#roster.task(run.task);
    const before = task?.lastRun;
    this.#record(run, task);
    for (const observe of this.observers) observe(run, task, before);
  }

  /** For a run that has had its effect elsewhere, or comes too late to have any. */
  keep(run: Run): void {
    this.#journal.addRun(run);
    const task = this.#roster.task(run.task);
    if (!task || task.execution !== run.basis) return;
    if (run.scheduledAt > (task.lastRun?.scheduledAt ?? 0)) task.lastRun = run;
    if (isPass(run.outcome)) task.lastSuccessAt = Math.max(task.lastSuccessAt ?? 0, run.startedAt);
  }

  #record(run: Run, own: Task | undefined): void {
    const roster = this.#roster;
    if (own && inMaintenance(own.spec, roster.settings, run.startedAt))
      run.details = labelled(run.details, 'maintenance');
    const heir = own?.heir?.from === run.execution ? own.heir : undefined;
    const task = heir ? roster.task(heir.id) : own;
    if (task && run.period && targetOf(task) !== 'running') run.period = 0;
    this.#journal.addRun(run);
    if (own?.life.unreported?.includes(run.scheduledAt)) {
      own.life.unreported = own.life.unreported.filter((at) => at !== run.scheduledAt);
      roster.save(own);
    }
    if (!task) return;
    const isCurrent = task.execution === (heir?.to ?? run.basis ?? run.execution);
    if (!isCurrent || !hasVerdict(run.outcome)) this.#onNoVerdict(task, run);
    if (!isCurrent) return;
    task.lastRun = run;
    if (run.cause === 'unstartable') markFault(roster, task, { state: 'failed', reason: run.reason ?? '' });
    if (!hasVerdict(run.outcome) || !counts(task, run, roster.clock.now())) return;
    if (task.life.drill) this.#drills.beforeRun(task, run);
    this.#count(task, run);
    if (task.life.drill) this.#drills.afterRun(task, run);
  }

  #count(task: Task, run: Run): void {
    const roster = this.#roster;
    if (task.life.isOwedRun) {
      task.life.isOwedRun = undefined;
      roster.save(task);
    }
    [task.progressAt, task.verdictAt] = [roster.clock.now(), run.startedAt];
    if (!task.fault) task.restarts = 0;
    if (isPass(run.outcome)) task.lastSuccessAt = run.startedAt;
    const before = task.state;
    const decision = this.#alerter.decideOnRun(task, run);
    if (decision.state === before) return;
    if (decision.state.health !== before.health) task.healthSince = run.startedAt;
    this.#noteHealth(task, before, decision.state, run);
    this.#alerter.enact(task, decision);
    if (task.state.troubles === 1 && !task.state.alert)
      roster.note(
        task,
        'alert.held.threshold',
        `sends no alert: ${alertStanding(task.state, roster.subject(task))[0]}`,
        'debug',
      );
    // Failures that were planned for must not leave it paused.
    if (isFailure(run.outcome) && (run.cause === 'drill' || inMaintenance(task.spec, roster.settings, run.startedAt)))
      return;
    if (degradeOnRun(roster, task, run)) roster.assign([task], 'resumed');
  }

  /** Resolves once these cron slots are stored as fired, or the store has had its chance. */
  claim(claims: Claim[]): Promise<void> {
    for (const { id, at } of claims) {
      const task = this.#roster.task(id);
      if (!task) continue;
      task.life.firedAt = at;
      task.life.unreported = [...(task.life.unreported ?? []), at];
      this.#roster.save(task);
    }
    return waitAtMost(this.#roster.clock, STORE_WAIT_MS, this.#journal.flush());
  }

  /** For tasks whose owner ended without warning: a cron slot that was claimed and never reported is not lost in silence. */
  recordCutOff(tasks: readonly Task[]): void {
    const { clock, commit } = this.#roster;
    const result = withoutAttempt('cancelled', 'the runtime ended before this run was reported', clock.now());
    for (const { record, execution, life } of tasks)
      for (const scheduledAt of life.unreported ?? [])
        this.record({ task: record.id, execution, scheduledAt, commit, ...result });
  }

  /** A task whose next slot is far off must not be left unwatched in silence. */
  #onNoVerdict(task: Task, run: Run): void {
    if (run.cause !== 'unconfirmed' && (run.attempts === 0 ? run.outcome !== 'cancelled' : run.isExtra)) return;
    if (targetOf(task) !== 'running' || !isOwned(task)) return;
    const [roster, schedule] = [this.#roster, scheduleOf(task.spec)];
    const now = roster.clock.now();
    const wait = 'every' in schedule ? schedule.every : (schedule.cron.next(now) ?? Infinity) - now;
    // A restart or a commit gives an interval task a run at once.
    if (wait < SOON_MS || ('every' in schedule && run.outcome !== 'skipped')) return;
    if (run.cause === 'unconfirmed') {
      task.life.isOwedRun = true;
      roster.save(task);
    } else if (wait >= WORTH_A_NOTICE_MS && run.cause === undefined) {
      const why = hasVerdict(run.outcome) ? 'a new revision changed the task' : run.reason;
      const next = `Its next slot is in ${formatDuration(wait)}; to run it now, use "watchbill trigger ${task.record.id}"`;
      roster.tellOwner(task, `was not checked at ${rfc3339(run.scheduledAt)}: ${why}. ${next}`);
    }
  }

  #noteHealth(task: Task, before: TaskState, { health, failures, isOnFallback }: TaskState, run: Run): void {
    const isNews =
      before.health !== health || before.isOnFallback !== isOnFallback || (run.outcome === 'error' && failures === 1);
    if (!isNews) return;
    const level = health !== 'up' ? 'warn' : before.health === 'unknown' ? 'debug' : 'info';
    const words = run.outcome === 'error' ? 'cannot be checked' : `is ${health}`;
    this.#roster.note(task, `health.${health}`, `${words}${run.reason === null ? '' : `: ${run.reason}`}`, level);
  }
}

function counts({ life: { pause, drill }, state, spec, healthSince = 0 }: Task, run: Run, now: number): boolean {
  // It outlasted its drill, and would now raise a real alert.
  if (run.cause === 'drill' && !drill) return false;
  // Whoever paused it must not be paged by a run that was already under way.
  if (pause && !(run.isExtra && run.startedAt >= pause.since)) return false;
  // Rounds can come a second apart, which is not what `alert.after` means.
  if (run.cause === 'canary-round' && state.failures > 0) return false;
  // A slow run says nothing against a newer one that has changed the health.
  return !(spec.concurrency === 'parallel' && run.startedAt < healthSince && healthSince <= now);
}
