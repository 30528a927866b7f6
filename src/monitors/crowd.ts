import type { Task } from '../engine/task.ts';
import { MINUTE, SECOND } from '../time/duration.ts';
import { extended, isRecent, lengthOf, steadyLengthOf, type Streak } from './streak.ts';

interface Member extends Streak {
  /** By how much its own `for` exceeds the worker's. That much of its lateness does not count. */
  grace: number;
}

const LULL_MS = 30 * SECOND;
/** For how long late runs stand if no run at all follows. It spans the gap of a task that runs every five minutes. */
const UNCONTRADICTED_MS = 6 * MINUTE;

/** What late runs say of the worker. Times are monotonic. */
export class Crowd {
  readonly #members = new Map<Task, Member>();
  /** Of all runs. A busy thread starts some on time by chance, so it lasts while the late ones `lead`. */
  #most: { streak: Streak; lead: number; last: Task } | undefined;
  /** Of the runs whose tasks were late the time before too. */
  #repeats: { streak: Streak | undefined; last: Task } | undefined;

  /** One task alone, however often it runs, adds nothing to the streaks that tasks share. */
  addLate(task: Task, grace: number, now: number): void {
    const before = this.#members.get(task);
    const member = { ...extended(before, now), grace };
    this.#members.set(task, member);
    if (!counts(member)) return;
    const [most, repeats] = [this.#mostAt(now), this.#repeats];
    if (most?.last !== task)
      this.#most = { streak: extended(most?.streak, now), lead: (most?.lead ?? 0) + 1, last: task };
    if (before && counts(before) && repeats?.last !== task)
      this.#repeats = { streak: repeats && extended(repeats.streak, now), last: task };
  }

  addPunctual(task: Task, now: number): void {
    this.remove(task);
    if (this.#most && (--this.#most.lead <= 0 || now - this.#most.streak.latest > LULL_MS)) this.#most = undefined;
  }

  remove(task: Task): void {
    this.#members.delete(task);
  }

  /** The tasks that are late now, and whether that is a delay of the worker which has lasted for `time`. */
  judge(time: number, now: number): { late: Task[]; hasLasted: boolean } {
    const late: Task[] = [];
    let [longest, second] = [0, 0];
    for (const [task, member] of this.#members) {
      if (!isRecent(member, now) || !counts(member)) continue;
      late.push(task);
      const length = steadyLengthOf(member) - member.grace;
      [longest, second] = [Math.max(longest, length), Math.max(second, Math.min(longest, length))];
    }
    const repeats = this.#repeats?.streak;
    const hasLasted =
      // It does not wait for the second, or the first would have warned its owner by then.
      (longest >= time && second >= time / 2) ||
      (isRecent(repeats, now) && steadyLengthOf(repeats) >= time) ||
      this.areMostLate(time, now);
    return { late, hasLasted: late.length > 1 && hasLasted };
  }

  areMostLate(time: number, now: number): boolean {
    const most = this.#mostAt(now);
    return most !== undefined && most.lead > 1 && lengthOf(most.streak) >= time;
  }

  #mostAt(now: number) {
    return this.#most && now - this.#most.streak.latest <= UNCONTRADICTED_MS ? this.#most : undefined;
  }
}

function counts(member: Member): boolean {
  return lengthOf(member) >= member.grace;
}
