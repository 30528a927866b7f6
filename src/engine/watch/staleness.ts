import type { Notices } from '../../alerts/notices.ts';
import { longestRun, periodAt, scheduleOf, urgencyOf } from '../../config/effective.ts';
import type { TaskSpec } from '../../config/task-schema.ts';
import { someOf } from '../../text/words.ts';
import { MINUTE, SECOND } from '../../time/duration.ts';
import type { Roster } from '../roster.ts';
import { hasVerdict } from '../run.ts';
import { targetOf, type Task } from '../task.ts';
import { QUIET_MS } from './troubles.ts';

/** For a run to be stored as fired, to start, and to be reported. */
const SLACK_MS = 2 * SECOND;
/** Tasks that go stale together do so over a few seconds, and share a notice. */
const GATHER_MS = 3 * SECOND;
const URGENT_QUIET_MS = MINUTE;

/**
 * When a task that last completed a run at `progressAt` becomes stale: two slots have passed, and the run of the
 * second has had all the time that its timeouts, retries and fallback can take.
 */
export function staleAt(spec: TaskSpec, progressAt: number): number {
  const schedule = scheduleOf(spec);
  const after = (time: number): number =>
    'every' in schedule ? time + schedule.every : (schedule.cron.next(time) ?? Infinity);
  const second = after(after(progressAt));
  if (second === Infinity) return second;
  return second + longestRun(spec, periodAt(schedule, second)) + SLACK_MS;
}

/** Marks tasks stale, and tells the engine's receivers. Times kept here are monotonic. */
export class Staleness {
  readonly #roster: Roster;
  readonly #notices: Pick<Notices, 'raise'>;
  /** With when each went stale. */
  readonly #untold = new Map<Task, number>();
  /** With when each was last stale, so that one which comes and goes is told of once. */
  readonly #told = new WeakMap<Task, number>();
  readonly #namedAt = new WeakMap<Task, number>();
  #toldAt = -Infinity;

  constructor(roster: Roster, notices: Pick<Notices, 'raise'>) {
    this.#roster = roster;
    this.#notices = notices;
  }

  /** For a task that should be running. One that has failed to start has paged its owner already. */
  check(task: Task, now: number): void {
    if (now < task.checkAt || task.state.health === 'stale' || task.fault?.state === 'failed') return;
    if (now < (task.checkAt = staleAt(task.spec, task.progressAt))) return;
    const roster = this.#roster;
    const last = task.lastRun && !hasVerdict(task.lastRun.outcome) ? `: ${task.lastRun.reason}` : '';
    roster.note(task, 'health.stale', `is stale, since two slots have passed with no run completed${last}`, 'warn');
    roster.save(task, { ...task.state, health: 'stale' });
    const at = roster.clock.monotonic();
    if (at - (this.#told.get(task) ?? -Infinity) < QUIET_MS) this.#told.set(task, at);
    else {
      this.#untold.set(task, at);
      this.#namedAt.delete(task);
    }
  }

  /** For a task that is stale: when the notice went that told of it, on the wall clock. */
  namedAt(task: Task): number | undefined {
    return task.state.health === 'stale' ? this.#namedAt.get(task) : undefined;
  }

  /** While a notice explains it. Each task then gets two slots to show that it works again. */
  excuse(): void {
    for (const task of this.#untold.keys()) task.progressAt = this.#roster.clock.now();
  }

  /**
   * A notice that has just gone out delays this one, and so does an overload that people know of, except for P0 and
   * P1 tasks. Whatever is still stale afterwards is told of then.
   */
  announce(lastNoticeAt: number, isOverloadKnown = false): void {
    const { clock } = this.#roster;
    const now = clock.monotonic();
    const quietFor = now - Math.max(this.#toldAt, lastNoticeAt);
    const isStillStale = (task: Task): boolean => task.state.health === 'stale' && targetOf(task) === 'running';
    for (const task of this.#untold.keys()) if (!isStillStale(task)) this.#untold.delete(task);
    const isLate = ({ spec, progressAt }: Task): boolean => staleAt(spec, progressAt) <= clock.now();
    const hasWaited = ({ spec }: Task): boolean =>
      urgencyOf(spec) <= 1 ? quietFor >= URGENT_QUIET_MS : quietFor >= QUIET_MS && !isOverloadKnown;
    const isDue = ([task, since]: [Task, number]): boolean =>
      now - since >= GATHER_MS && hasWaited(task) && isLate(task);
    if (![...this.#untold].some(isDue)) return;

    const stale = [...this.#untold.keys()].filter(isLate).toSorted((a, b) => urgencyOf(a.spec) - urgencyOf(b.spec));
    for (const task of stale) {
      this.#untold.delete(task);
      this.#told.set(task, now);
      this.#namedAt.set(task, clock.now());
    }
    this.#toldAt = now;
    const ids = stale.map(({ record }) => record.id);
    const text = `Watchbill is not checking ${someOf(ids, 20)}: two slots have passed with no run completed. See "watchbill explain ${ids[0]}"`;
    this.#notices.raise('stale', text, String(clock.now()));
  }
}
