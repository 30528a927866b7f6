import type { TaskSpec } from '../../config/task-schema.ts';
import type { Ping } from '../../probes/heartbeat/observe.ts';
import { SECOND } from '../../time/duration.ts';
import type { Roster } from '../roster.ts';
import type { Run, RunResult } from '../run.ts';
import { isActive, isDefined, targetOf, type Task } from '../task.ts';
import * as expectations from './expectation.ts';
import type { Expectation, Terms } from './expectation.ts';
import { pingKeyOf, withoutKey } from './keys.ts';
import { overdueResult, PingJudge } from './verdict.ts';

/** What is worked out from a task's definition, and what need not outlive the process. */
interface Listener {
  spec: TaskSpec;
  execution: string;
  terms: Terms;
  judge: PingJudge;
  second: number;
  pingsInSecond: number;
}

export interface Signal {
  /** Undefined for a start. */
  ping: Ping | undefined;
  run: string | undefined;
  /** How long the job took by its own measure. */
  ms: number | undefined;
}

export const MOST_PINGS_A_SECOND = 20;

/** Runs no probe, and so needs no owner: pings come through the API, and the watchdog's tick finds those that did not. */
export class Heartbeats {
  readonly #roster: Roster;
  readonly #record: (run: Run) => void;
  readonly #listeners = new WeakMap<Task, Listener>();
  #index: { version: number; byKey: Map<string, Task> } | undefined;

  constructor(roster: Roster, record: (run: Run) => void) {
    this.#roster = roster;
    this.#record = record;
  }

  find(key: string): Task | undefined {
    return this.#byKey().get(key);
  }

  keys(): string[] {
    return [...this.#byKey().keys()];
  }

  receive(task: Task, signal: Signal): 'ok' | 'ignored' | 'too-many' {
    if (!isActive(task)) return 'ignored';
    const [listener, { clock }] = [this.#listenerOf(task), this.#roster];
    const second = Math.floor(clock.monotonic() / SECOND);
    if (listener.second !== second) [listener.second, listener.pingsInSecond] = [second, 0];
    if (++listener.pingsInSecond > MOST_PINGS_A_SECOND) return 'too-many';
    this.#hear(task, signal, clock.now());
    return 'ok';
  }

  /** For a ping that another node has kept since `at`. One that a later ping has overtaken gives a run that is only history. */
  receiveLate(task: Task, signal: Signal, at: number): Run | undefined {
    if (!isActive(task)) return undefined;
    const isNewest = at > (this.#expectationOf(task).lastPingAt ?? 0);
    if (isNewest) this.#hear(task, signal, at);
    if (isNewest || !signal.ping) return undefined;
    const result = new PingJudge(task.spec).result(
      { ...signal.ping, body: withoutKey(signal.ping.body, task) },
      signal.ms ?? 0,
      at,
    );
    return {
      task: task.record.id,
      execution: task.execution,
      scheduledAt: at,
      commit: this.#roster.commit,
      period: 0,
      ...result,
    };
  }

  #hear(task: Task, { ping, run, ms }: Signal, now: number): void {
    const [listener, before] = [this.#listenerOf(task), this.#expectationOf(task)];
    if (!ping) this.#expect(task, expectations.afterStart(before, { at: now, run }, listener.terms));
    else if (run === undefined || run !== before.endedRun) {
      const [after, start] = expectations.afterEnd(before, now, run, listener.terms);
      const heard = { ...ping, body: withoutKey(ping.body, task) };
      this.#report(task, now, after, listener.judge.result(heard, ms ?? Math.max(0, now - (start?.at ?? now)), now));
      this.#expect(task, after);
    }
  }

  /** Where a heartbeat stands. */
  standing(task: Task): Expectation & { deadline: number } {
    const expectation = this.#expectationOf(task);
    return { ...expectation, deadline: expectations.deadlineOf(expectation, this.#listenerOf(task).terms) };
  }

  failOverdue(): void {
    const now = this.#roster.clock.now();
    this.#revise((before, terms, task) => {
      if (now < expectations.deadlineOf(before, terms)) return before;
      const after = expectations.afterDeadline(before, now, terms);
      this.#report(task, expectations.openStart(before) ? now : before.due, after, overdueResult(before, terms, now));
      return after;
    });
  }

  /** Call it when pings can arrive again: at the start, and after a stall, a step of the clock or a network outage. */
  excuse(jump = 0): void {
    const now = this.#roster.clock.now();
    this.#revise((before, terms) =>
      expectations.afterDeafness(jump === 0 ? before : expectations.afterJump(before, jump, terms), now, terms),
    );
  }

  #revise(revise: (before: Expectation, terms: Terms, task: Task) => Expectation): void {
    for (const task of this.#byKey().values())
      if (targetOf(task) === 'running')
        this.#expect(task, revise(this.#expectationOf(task), this.#listenerOf(task).terms, task));
  }

  #expect(task: Task, expectation: Expectation): void {
    if (task.life.expectation === expectation) return;
    task.life.expectation = expectation;
    this.#roster.save(task);
  }

  /** Time in which it was paused, disabled or on another schedule does not count. */
  #expectationOf(task: Task): Expectation {
    const { expectation, scheduledSince: since } = task.life;
    if (expectation?.since === since) return expectation;
    const due = expectations.dueAfter(since, this.#listenerOf(task).terms);
    return { since, due, starts: [], lastPingAt: expectation?.lastPingAt };
  }

  #report(task: Task, at: number, next: Expectation, result: RunResult): void {
    const { record, execution, lastRun } = task;
    // Two pings in a millisecond must not share a run id. A last run well in the future is of a clock that was ahead.
    const last = lastRun?.scheduledAt ?? 0;
    const scheduledAt = last >= at && last < result.startedAt + SECOND ? last + 1 : at;
    const period = Math.max(0, expectations.deadlineOf(next, this.#listenerOf(task).terms) - scheduledAt);
    this.#record({ task: record.id, execution, scheduledAt, commit: this.#roster.commit, period, ...result });
  }

  #listenerOf(task: Task): Listener {
    const { spec, execution } = task;
    const known = this.#listeners.get(task);
    if (known?.spec === spec) return known;
    const listener = {
      spec,
      execution,
      terms: expectations.termsOf(spec),
      judge: new PingJudge(spec),
      second: 0,
      pingsInSecond: 0,
    };
    if (known?.execution === execution) listener.judge.previous = known.judge.previous;
    this.#listeners.set(task, listener);
    return listener;
  }

  #byKey(): Map<string, Task> {
    const { version } = this.#roster;
    if (this.#index?.version === version) return this.#index.byKey;
    const byKey = new Map<string, Task>();
    for (const task of this.#roster.tasks()) {
      const key = pingKeyOf(task);
      if (key !== undefined && isDefined(task)) byKey.set(key, task);
    }
    this.#index = { version, byKey };
    return byKey;
  }
}
