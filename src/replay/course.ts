/** Plays one side's verdicts on a task through the runtime's alert decisions, and notes what they send. */
import { decideOnRun, review } from '../alerts/decide.ts';
import { inMaintenance, outsideHours } from '../alerts/quiet.ts';
import { FRESH_STATE, type TaskState } from '../alerts/state.ts';
import type { Decision, Peer, Subject } from '../alerts/subject.ts';
import { isEnabled } from '../config/effective.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { TRIAL_EVERY_MS } from '../engine/lifecycle.ts';
import { mayRunOffSchedule } from '../engine/task.ts';
import { isAlerting } from '../plan/paging.ts';
import { MINUTE, SECOND } from '../time/duration.ts';
import { floorTo } from '../time/range.ts';
import type { Step } from './judged-history.ts';
import { noCounts, type Counts } from './result.ts';

export interface Page {
  at: number;
  /** While the alert was critical. */
  from: number;
  to: number;
  reason: string;
  /** The run behind it is undecided. */
  isInDoubt: boolean;
}

/** How the task stood from `at` on. */
interface Standing {
  at: number;
  state: TaskState;
  step: Step;
}

export interface Setting {
  task: TaskSpec;
  settings: Settings;
  parents: Course[];
  /** Other tasks depend on it. */
  isParent: boolean;
}

/** A run that was asked for has begun by then. */
const AT_ONCE_MS = 5 * SECOND;

export class Course {
  readonly counts: Counts = noCounts();
  readonly pages: Page[] = [];
  /** The runtime would have run the task or a parent at once, and history has no such run. */
  lacksAskedRun = false;
  readonly #setting: Setting;
  readonly #standings: Standing[] = [];
  readonly #ancestors = new Map<string, Course>();
  #state = FRESH_STATE;
  #step: Step | undefined;
  #now = 0;
  #firing: Page | undefined;
  #nextStart = Infinity;

  /** Its parents have run their courses. */
  constructor(setting: Setting, steps: Step[], end: number) {
    this.#setting = setting;
    for (const parent of setting.parents) {
      this.#ancestors.set(parent.#setting.task.id, parent);
      for (const [id, above] of parent.#ancestors) this.#ancestors.set(id, above);
    }
    if (!isAlerting(setting.task)) return;
    for (const [i, step] of steps.entries()) {
      if (this.#state.alert?.held) this.#release(step.startedAt);
      this.#wait(step.endedAt);
      this.#nextStart = steps[i + 1]?.startedAt ?? Infinity;
      [this.#step, this.#now] = [step, Math.max(this.#now, step.endedAt)];
      this.#enact(decideOnRun(this.#state, step, this.#subject(this.#now)));
    }
    this.#wait(end);
  }

  /** The runtime's seconds are not ours. This run may be the one that it asked for when a hold ended, a moment ago. */
  #release(startedAt: number): void {
    this.#wait(startedAt);
    if (startedAt < this.#now) return;
    const decision = review(this.#state, this.#subject(startedAt));
    if (decision.dispatches) return;
    this.#now = startedAt;
    this.#enact(decision);
  }

  /** The runtime reviews an open alert every second. Decisions are pure, so it is enough to search for the next change. */
  #wait(until: number): void {
    const step = this.#step;
    if (!step || !this.#state.alert) return;
    // After that, the task was paused or the runtime was down.
    const end = Math.min(until, step.endedAt + 2 * Math.max(step.period, TRIAL_EVERY_MS));
    const last = floorTo(end, SECOND);
    const changesAt = (now: number): boolean => {
      const { state, dispatches } = review(this.#state, this.#subject(now));
      return state !== this.#state || dispatches !== undefined;
    };
    for (let quiet = floorTo(this.#now, SECOND); quiet < last;) {
      let next = Math.max(quiet + SECOND, Math.min(last, this.#state.alert?.held ? this.#horizon(quiet) : last));
      if (changesAt(next)) {
        while (next - quiet > SECOND) {
          const middle = floorTo((quiet + next) / 2, SECOND);
          if (changesAt(middle)) next = middle;
          else quiet = middle;
        }
        this.#now = next;
        this.#enact(review(this.#state, this.#subject(next)));
      }
      quiet = next;
    }
    if (this.#firing) this.#firing.to = Math.max(this.#firing.to, end);
  }

  /** What is due stays due, but a hold can end and come back: with a window, or with a parent. */
  #horizon(now: number): number {
    const changes = this.#setting.parents.map((parent) => parent.#standings[parent.#placeAt(now) + 1]?.at ?? Infinity);
    return floorTo(Math.min(now + MINUTE, ...changes.map((at) => at + SECOND)), SECOND);
  }

  #enact({ state, dispatches = [], ask }: Decision): void {
    const [at, step] = [this.#now, this.#step];
    this.lacksAskedRun ||= ask?.ids.some((id) => this.#nextStartOf(id) > at + AT_ONCE_MS) ?? false;
    this.#state = state;
    if (step && this.#setting.isParent) this.#standings.push({ at, state, step });
    if (this.#firing) this.#firing.to = at;
    if (state.alert?.severity !== 'critical') this.#firing = undefined;
    for (const { alert, receivers } of dispatches) {
      if (alert.status !== 'firing' || receivers.length === 0) continue;
      if (alert.repeat) this.counts[alert.repeat === 'escalation' ? 'escalations' : 'reminders']++;
      else if (alert.severity === 'warning') this.counts.warnings++;
      else {
        const [from, isInDoubt] = [state.alert?.raisedAt ?? at, Boolean(step?.doubts.length)];
        this.counts.pages = this.pages.push((this.#firing = { at, from, to: at, reason: alert.reason, isInDoubt }));
      }
    }
  }

  #nextStartOf(id: string): number {
    const parent = this.#ancestors.get(id);
    if (!parent) return this.#nextStart;
    let place = parent.#placeAt(this.#now);
    const current = parent.#standings[place]?.step;
    if (!current) return Infinity;
    while (parent.#standings[place]?.step === current) place++;
    return parent.#standings[place]?.step.startedAt ?? Infinity;
  }

  #subject(now: number): Subject {
    const { task, settings } = this.#setting;
    return {
      task,
      settings,
      commit: null,
      now,
      quiet: () =>
        inMaintenance(task, settings, now) ?? outsideHours(task.alert?.activeHours ?? [], 'alert.activeHours', now),
      peer: (id) => {
        if (id === task.id) return this.#asPeer(this.#state, this.#step?.startedAt ?? 0);
        const ancestor = this.#ancestors.get(id);
        return ancestor && ancestor.#asOf(now);
      },
    };
  }

  /** Nothing can be run at once here. A parent that goes on passing has answered, and otherwise its next run does. */
  #asOf(now: number): Peer | undefined {
    const standing = this.#standings[this.#placeAt(now)];
    return standing && this.#asPeer(standing.state, Math.min(now, standing.step.lastStartedAt));
  }

  #asPeer(state: TaskState, verdictAt: number): Peer {
    const { task } = this.#setting;
    return { task, state, verdictAt, isWatched: isEnabled(task), canBeAsked: mayRunOffSchedule(task) };
  }

  /** Of the last standing that has begun, or -1. */
  #placeAt(now: number): number {
    let [low, high] = [0, this.#standings.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#standings[middle]?.at ?? Infinity) > now) high = middle;
      else low = middle + 1;
    }
    return low - 1;
  }
}
