import type { Logger } from 'pino';
import type { Notices } from '../../alerts/notices.ts';
import { plural, someOf } from '../../text/words.ts';
import type { CancelTimer } from '../../time/clock.ts';
import { formatDuration, MINUTE, SECOND } from '../../time/duration.ts';
import { CORRECTION_MS, SteadyClock, type Disturbance } from '../../time/steady-clock.ts';
import type { Alerter } from '../alerting/alerter.ts';
import type { Drills } from '../drills/drills.ts';
import type { Events } from '../events.ts';
import type { Heartbeats } from '../heartbeats/heartbeats.ts';
import { liftPause, markFault, settleExpiry, TRIAL_EVERY_MS } from '../lifecycle.ts';
import type { Owners } from '../owners.ts';
import type { Roster } from '../roster.ts';
import type { Run } from '../run.ts';
import { isDefined, isOwned, type Task } from '../task.ts';
import { Audit, type Findings } from './audit.ts';
import type { Canaries } from './canaries.ts';
import { Staleness } from './staleness.ts';
import { Troubles, type Topic } from './troubles.ts';

export interface WatchdogOptions {
  log: Logger;
  roster: Roster;
  owners: Pick<Owners, 'holdings' | 'load'>;
  events: Pick<Events, 'add'>;
  notices: Pick<Notices, 'raise' | 'clear' | 'keyOf'>;
  canaries: Pick<Canaries, 'settle' | 'isOutage'>;
  heartbeats: Pick<Heartbeats, 'failOverdue' | 'excuse'>;
  alerter: Pick<Alerter, 'tick'>;
  drills: Pick<Drills, 'tick'>;
  isOutOfDescriptors?: () => boolean;
}

/** The built-in monitors, as the watchdog knows them. */
export interface Overseer {
  onFindings(findings: Findings): void;
  onLoss(tasks: readonly Task[], text: string): void;
  /** Whether a monitor's message stands for this notice, which is then not sent. */
  absorbs(topic: Topic, text: string): boolean;
  tick(): void;
  /** When it last told of something that makes tasks stale, on the monotonic clock. */
  readonly announcedAt: number;
  readonly isOverloadKnown: boolean;
}

const SILENT_AFTER_MS = 5 * SECOND;
const AUDIT_EVERY_TICKS = 15;
/** A smaller jump or stall is kept as an event, and wakes nobody. */
const WORTH_A_NOTICE_MS = 3 * SECOND;
/** Such a stall is one more sign of a busy machine. A longer one is news in itself. */
const SHORT_STALL_MS = MINUTE;
const MOST_OWED_RUNS_A_TICK = 200;
const OVERLOAD_WAIT_MS = SECOND;
const OUT_OF_DESCRIPTORS =
  'Watchbill ran out of file descriptors. While that lasts, checks are skipped, pings are lost and messages are late, and no target is blamed. Raise its limit on open files';

/** Looks at every task once a second, on a thread and a timer that no scheduler shares. */
export class Watchdog {
  /** The last jump, stall or suspend. Short stalls that follow each other closely share a `since`. */
  disturbance: { at: number; since: number; text: string } | undefined;
  overseer: Overseer | undefined;
  readonly troubles: Troubles;
  readonly staleness: Staleness;
  readonly #options: WatchdogOptions;
  readonly #steady: SteadyClock;
  readonly #audit: Audit;
  /** Runs that the engine failed since the last tick. */
  #failed: Run[] = [];
  #wasDeaf = false;
  #ticks = 0;
  #tickedAt: number;
  #cancel: CancelTimer;

  constructor(options: WatchdogOptions) {
    const { clock } = options.roster;
    this.#options = options;
    this.#steady = new SteadyClock(clock);
    this.troubles = new Troubles(clock, options.notices);
    this.staleness = new Staleness(options.roster, options.notices);
    this.#audit = new Audit(options.roster, options.owners, (findings) => this.overseer?.onFindings(findings));
    this.#tickedAt = clock.monotonic();
    this.#cancel = clock.after(SECOND, () => this.#tick());
  }

  /** False too when its ticks keep throwing. */
  get isTicking(): boolean {
    return this.#options.roster.clock.monotonic() - this.#tickedAt < SILENT_AFTER_MS;
  }

  see(runs: Run[]): void {
    for (const run of runs)
      if (run.cause === 'overload' || run.cause === 'stall' || run.cause === 'lost') this.#failed.push(run);
  }

  /** Their owner is gone. */
  onLoss(tasks: readonly Task[], reason: string): void {
    for (const task of tasks) markFault(this.#options.roster, task, { state: 'unassigned', reason });
    const text = `is starting ${plural(tasks.length, 'task')} again: ${reason}`;
    this.#options.events.add({ kind: 'engine.restart', text: `Watchbill ${text}` }, 'warn');
    this.overseer?.onLoss(tasks, `it ${text}`);
  }

  stop(): void {
    this.#cancel();
  }

  #tick(): void {
    const { log, roster, canaries } = this.#options;
    this.#cancel = roster.clock.after(SECOND, () => this.#tick());
    try {
      this.#onTime(this.#steady.look());
      if (roster.isStarted) {
        canaries.settle();
        const isStarved = this.#options.isOutOfDescriptors?.() ?? false;
        if (isStarved) this.#see('descriptors', OUT_OF_DESCRIPTORS);
        this.#announceFailures();
        this.#sweep();
        this.#listen(isStarved || canaries.isOutage);
        this.#options.alerter.tick();
        this.#options.drills.tick();
        this.overseer?.tick();
        this.#announceStale();
        if (++this.#ticks % AUDIT_EVERY_TICKS === 0) void this.#audit.run();
      }
      this.troubles.forgetOld();
      this.#tickedAt = roster.clock.monotonic();
    } catch (error) {
      log.error({ err: error }, 'the watchdog failed');
    }
  }

  #onTime({ jump, gap, slept }: Disturbance): void {
    const { roster, events, heartbeats } = this.#options;
    const stall = gap > 2 * SECOND ? gap - SECOND : 0;
    if (jump === 0 && stall === 0) return;
    const now = roster.clock.now();
    // No run could complete in time that never was, or in which nothing could act.
    for (const task of roster.tasks()) {
      // Cron slots do not come again after a small step back.
      const shift = jump < 0 && jump > -CORRECTION_MS && task.spec.cron !== undefined ? 0 : jump;
      [task.progressAt, task.checkAt, task.retryAt] = [task.progressAt + shift + stall, 0, task.retryAt + jump];
    }
    heartbeats.excuse(jump);
    const text =
      jump === 0
        ? `${slept > 0 ? 'the machine was suspended' : 'the runtime was stalled'} for ${formatDuration(stall)}`
        : `the clock jumped ${jump > 0 ? 'forward' : 'back'} by ${formatDuration(Math.abs(jump))}`;
    const [last, isShortStall] = [this.disturbance, jump === 0 && slept === 0 && stall < SHORT_STALL_MS];
    const since = last && isShortStall && now - stall - last.at < SHORT_STALL_MS ? last.since : now;
    this.disturbance = { at: now, since, text };
    events.add({ kind: `clock.${jump === 0 ? (slept > 0 ? 'suspend' : 'stall') : 'jump'}`, text }, 'warn');
    if (Math.max(Math.abs(jump), gap) < WORTH_A_NOTICE_MS) return;
    const notice = `Watchbill: ${text}. Slots that passed are recorded as missed, and no burst is fired`;
    if (isShortStall) this.#see('clock', notice);
    else this.troubles.see('clock', notice);
  }

  #announceFailures(): void {
    const failed = this.#failed.splice(0);
    const { inFlight, waiting, longestWait } = this.#options.owners.load;
    const [overload, stall] = ['overload', 'stall'].map((cause) => failed.find((run) => run.cause === cause));
    if ((longestWait >= OVERLOAD_WAIT_MS || overload) && !this.#isStarvedLately) {
      const why = overload?.reason ?? `${plural(waiting, 'run')} wait behind ${inFlight} in flight (see --max-runs)`;
      this.#see('overload', `Watchbill is overloaded, so checks are late or skipped, the least urgent first: ${why}`);
    }
    if (stall) this.#see('clock', `Watchbill fell behind its schedule. For ${stall.task}, ${stall.reason}`);
    const lost = failed.filter(({ cause }) => cause === 'lost');
    if (lost[0])
      this.#see(
        'missed',
        `Watchbill did not run ${someOf(lost.map(({ task }) => task))} on time, and it is too late to catch up: ${lost[0].reason}`,
      );
  }

  /** Its notice explains the runs that are skipped. */
  get #isStarvedLately(): boolean {
    return this.troubles.toldAt('descriptors') !== undefined && this.troubles.isSeenWithin('descriptors', MINUTE);
  }

  #see(topic: Topic, text: string): void {
    if (!this.overseer?.absorbs(topic, text)) this.troubles.see(topic, text);
  }

  #announceStale(): void {
    if (this.#options.canaries.isOutage) return this.staleness.excuse();
    const { announcedAt = -Infinity, isOverloadKnown = false } = this.overseer ?? {};
    this.staleness.announce(Math.max(this.troubles.announcedAt, announcedAt), isOverloadKnown);
  }

  /** No job is blamed for a ping that our own network may have lost, or that we could not accept. */
  #listen(isDeaf: boolean): void {
    const { heartbeats } = this.#options;
    if (!isDeaf) {
      if (this.#wasDeaf) heartbeats.excuse();
      heartbeats.failOverdue();
    }
    this.#wasDeaf = isDeaf;
  }

  #sweep(): void {
    const { roster, canaries } = this.#options;
    const now = roster.clock.now();
    const woken: Task[] = [];
    const [changed, restarted, tried]: [Task[], Task[], Task[]] = [[], [], []];
    for (const task of roster.tasks()) {
      const { pause } = task.life;
      if (task.spec.expires !== undefined && isDefined(task) && settleExpiry(roster, task)) changed.push(task);
      else if (pause && now >= (pause.until ?? Infinity)) {
        liftPause(roster, task, 'its pause ended');
        // The pause may have ended while the runtime was down, and a cron slot come since.
        const catchesUp = isOwned(task) && task.spec.cron !== undefined;
        if (catchesUp) task.life.scheduledSince = pause.until ?? now;
        (catchesUp ? woken : changed).push(task);
      } else if (!isOwned(task)) continue;
      else if (task.fault && now >= task.retryAt) restarted.push(task);
      else if (!pause) {
        if (task.life.drill?.fault !== 'stop') this.staleness.check(task, now);
        if (!task.life.isOwedRun || canaries.isOutage || tried.length >= MOST_OWED_RUNS_A_TICK) continue;
        task.life.isOwedRun = undefined;
        roster.save(task);
        tried.push(task);
      } else if (pause.by === 'errors' && now >= task.retryAt) {
        task.retryAt = now + TRIAL_EVERY_MS;
        tried.push(task);
      }
    }
    if (changed.length > 0) roster.assign(changed, 'now');
    if (restarted.length + woken.length > 0) roster.assign([...restarted, ...woken], 'resumed');
    for (const task of restarted) roster.note(task, 'state.restarted', 'was started again', 'debug');
    roster.trigger(tried);
  }
}
