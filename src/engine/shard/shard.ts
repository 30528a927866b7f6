import { comingPeriod, runsProgram, scheduleOf, urgencyOf, type Schedule } from '../../config/effective.ts';
import { specOf } from '../../config/revision.ts';
import { messageOf } from '../../text/errors.ts';
import { plural } from '../../text/words.ts';
import { waitAtMost } from '../../time/clock.ts';
import { SECOND } from '../../time/duration.ts';
import type { Sabotage } from '../drills/sabotage.ts';
import type { Activity, Assignment, Claim, Handover, Holding, ShardUpdate, SlotStep, Tuning } from '../owners.ts';
import { RunControl } from '../run-control.ts';
import { hasVerdict, labelled, withoutAttempt, type Cause, type Outcome, type Run, type RunResult } from '../run.ts';
import { Runner, type Surroundings } from '../runner.ts';
import { GRID_MS } from '../slots.ts';
import { Admission, paceOf, type Load, type Pace, type Peaks, type Ticket } from './admission.ts';
import { ProgramLease } from './program-lease.ts';
import { MOST_COUNTED_CRON_SLOTS, Scheduler, type Missed, type Slot } from './scheduler.ts';

export interface ShardEvents {
  onRun(run: Run): void;
  onTick(): void;
  onTrace?(id: string, at: number, step: SlotStep): void;
  /** Resolves once the slot is on record, so that no later process fires it again. */
  claim(claim: Claim): Promise<void>;
}

interface OwnedTask {
  id: string;
  execution: string;
  schedule: Schedule;
  runner: Runner;
  urgency: number;
  pace: Pace;
  drill: Sabotage | undefined;
  running: RunControl[];
  queued: Slot[];
  waiting: { slot: Slot; ticket: Ticket } | undefined;
  lastExtra: number;
  /** Cron slots that wait to be on record. */
  claims: number;
  isProgram: boolean;
}

const MOST_QUEUED = 3;
const MOST_PARALLEL = 4;
/** A run never waits longer than this for a disk. */
const CLAIM_WAIT_MS = SECOND;

/** Schedules and runs the tasks that one thread owns. It knows nothing of git, storage or alerts. */
export class Shard {
  readonly #surroundings: Surroundings;
  readonly #events: ShardEvents;
  readonly #scheduler: Scheduler;
  readonly #admission: Admission;
  readonly #tasks = new Map<string, OwnedTask>();
  readonly #inFlight = new Map<RunControl, Promise<void>>();
  /** Those in flight that run a program. */
  readonly #programs = new Set<RunControl>();
  readonly #claiming = new Set<Promise<void>>();
  readonly #lease: ProgramLease;
  #commit: string | null = null;
  #traced: string | null = null;

  constructor(surroundings: Surroundings, events: ShardEvents, mostRuns: number) {
    this.#surroundings = surroundings;
    this.#events = events;
    this.#admission = new Admission(surroundings.clock, mostRuns);
    this.#lease = new ProgramLease(surroundings.clock, () => this.#endPrograms());
    this.#scheduler = new Scheduler(surroundings.clock, {
      onSlot: (id, slot) => this.#onSlot(id, slot),
      onMissed: (id, missed) => this.#onMissed(id, missed),
      onTick: () => events.onTick(),
    });
  }

  update({ commit, start, stop }: ShardUpdate): void {
    this.#commit = commit;
    for (const id of stop) this.#release(id, 'the task was stopped');
    for (const assignment of start) {
      try {
        this.#adopt(assignment);
      } catch (error) {
        this.#release(assignment.id, 'the task could not start');
        this.#record(assignment, this.#surroundings.clock.now(), this.#unstartable(error));
      }
    }
  }

  tune({ mostRuns, traced }: Tuning): void {
    this.#traced = traced;
    this.#admission.resize(mostRuns);
  }

  /** In a cluster: programs may run until this time on the wall clock, and are then dropped. Gives whether they have been. */
  extendLease(until: number): boolean {
    return this.#lease.extend(until);
  }

  /** Lets go of those that are between two runs. It keeps the others as they are. */
  handOver(ids: string[]): Handover[] {
    return ids.flatMap((id) => {
      const task = this.#tasks.get(id);
      if (task && isBusy(task)) return [];
      const nextSlot = this.#scheduler.nextSlot(id);
      this.#release(id, 'the task moved');
      return { id, nextSlot };
    });
  }

  /** The ids of some tasks that have a run under way or waiting. */
  busy(most: number): string[] {
    const ids: string[] = [];
    for (const task of this.#tasks.values()) if (ids.length < most && isBusy(task)) ids.push(task.id);
    return ids;
  }

  trigger(ids: string[]): void {
    for (const task of ids.flatMap((id) => this.#tasks.get(id) ?? [])) {
      const now = this.#surroundings.clock.now();
      // Neither on the grid of slots nor twice in a millisecond, so that its run id is its own.
      task.lastExtra = now === task.lastExtra || now === task.lastExtra - 1 ? task.lastExtra + 1 : now;
      if (task.lastExtra % GRID_MS === 0) task.lastExtra++;
      this.#offer(task, { at: task.lastExtra, period: comingPeriod(task.schedule, now), isExtra: true });
    }
  }

  activity(ids: string[]): Activity[] {
    return ids.map((id) => {
      const { running = [], queued = [], waiting } = this.#tasks.get(id) ?? {};
      return {
        running: running.length,
        queued: queued.length,
        isWaiting: Boolean(waiting),
        nextRunAt: this.#scheduler.nextRunAt(id),
      };
    });
  }

  holdings(): Holding[] {
    return Array.from(this.#tasks.values(), ({ id, execution }) => [id, execution, this.#scheduler.has(id)]);
  }

  load(): Load {
    return this.#admission.load(this.#surroundings.clock.monotonic());
  }

  takePeaks(): Peaks {
    return this.#admission.takePeaks();
  }

  /** Starts nothing more, gives running attempts time to finish, and cancels the rest. */
  async drain(graceMs: number): Promise<void> {
    const reason = 'the runtime stopped';
    this.#scheduler.stop();
    await Promise.all(this.#claiming);
    for (const id of this.#tasks.keys()) this.#release(id, reason);
    await waitAtMost(this.#surroundings.clock, graceMs, Promise.all(this.#inFlight.values()));
    for (const control of this.#inFlight.keys()) control.cancel(reason);
    await Promise.all(this.#inFlight.values());
  }

  #adopt({ id, json, execution, isPaused, failures, pace, drill, ...start }: Assignment): void {
    const spec = specOf({ json });
    const parts = {
      runner: new Runner(spec, this.#surroundings),
      schedule: scheduleOf(spec),
      urgency: urgencyOf(spec),
      drill,
      isProgram: runsProgram(spec),
    };
    if (parts.isProgram && !this.#lease.isHeld) return;
    let task = this.#tasks.get(id);
    if (task?.execution === execution) {
      parts.runner.takeOverFrom(task.runner);
      Object.assign(task, parts);
    } else {
      const reason = 'a new revision changed the task';
      if (task) this.#windDown(task, reason);
      for (const control of task?.running ?? []) control.cancel(reason);
      parts.runner.failures = failures;
      task = { id, execution, ...parts, pace, running: [], queued: [], waiting: undefined, lastExtra: 0, claims: 0 };
      this.#tasks.set(id, task);
    }
    if (!isPaused) return this.#scheduler.set(id, task.schedule, start);
    this.#scheduler.delete(id);
    this.#windDown(task, 'the task was paused');
  }

  #release(id: string, reason: string): void {
    const task = this.#tasks.get(id);
    this.#tasks.delete(id);
    this.#scheduler.delete(id);
    if (task) this.#windDown(task, reason);
  }

  /** Another worker may be about to start them. */
  #endPrograms(): void {
    const reason = 'its worker lost its lease';
    for (const task of this.#tasks.values()) if (task.isProgram) this.#release(task.id, reason);
    for (const control of this.#programs) control.cancel(reason);
  }

  /** A running attempt keeps its own timeout. Nothing starts after it. */
  #windDown(task: OwnedTask, reason: string): void {
    const slots = task.queued.splice(0);
    if (task.waiting) {
      this.#admission.withdraw(task.waiting.ticket);
      slots.push(task.waiting.slot);
      task.waiting = undefined;
    }
    for (const { at } of slots) this.#recordNoRun(task, at, 'cancelled', reason);
    for (const control of task.running) control.windDown(reason);
  }

  #onMissed(id: string, { last, count, wasDown, isMadeUpFor }: Missed): void {
    const task = this.#tasks.get(id);
    if (!task || (task.isProgram && !this.#lease.isHeld)) return;
    const isCron = 'cron' in task.schedule;
    if (isCron) void this.#events.claim({ id, at: last });
    const slots = `${isCron && count === MOST_COUNTED_CRON_SLOTS ? 'at least ' : ''}${plural(count, 'slot')}`;
    const reason = `${slots} passed while the runtime ${wasDown ? 'was down' : 'could not act'}`;
    const cause = isMadeUpFor ? (wasDown ? undefined : 'stall') : 'lost';
    const result = withoutAttempt('missed', reason, this.#surroundings.clock.now(), cause);
    this.#record(task, last, { ...result, details: JSON.stringify({ slots: count }) });
  }

  #onSlot(id: string, slot: Slot): void {
    const task = this.#tasks.get(id);
    if (!task || (task.isProgram && !this.#lease.isHeld)) return;
    this.#trace(task, slot, 'due');
    if ('every' in task.schedule) return this.#offer(task, slot);
    const claim = this.#events.claim({ id, at: slot.at });
    task.claims++;
    const claiming = waitAtMost(this.#surroundings.clock, CLAIM_WAIT_MS, claim).then(() => {
      this.#claiming.delete(claiming);
      task.claims--;
      const current = this.#tasks.get(id);
      if (current && this.#scheduler.has(id)) this.#offer(current, slot);
      else this.#recordNoRun(task, slot.at, 'cancelled', 'the task was stopped');
    });
    this.#claiming.add(claiming);
  }

  #offer(task: OwnedTask, slot: Slot): void {
    const { concurrency } = task.runner.policy;
    if (task.isProgram && !this.#lease.isHeld) return;
    if (this.#sabotageOf(task)?.fault === 'stop' && !slot.isExtra) {
      const dropped = withoutAttempt(
        'skipped',
        'a drill kept it from running',
        this.#surroundings.clock.now(),
        'drill',
      );
      this.#record(task, slot.at, { ...dropped, details: labelled(dropped.details, 'drill') });
    } else if (task.waiting) {
      if (slot.isExtra) return;
      // The newer slot takes over the place in line.
      this.#recordNoRun(
        task,
        task.waiting.slot.at,
        'skipped',
        'too many runs were in flight (see --max-runs)',
        'overload',
      );
      task.waiting.slot = slot;
      this.#trace(task, slot, 'waiting');
    } else if (task.running.length < (concurrency === 'parallel' ? MOST_PARALLEL : 1)) this.#admit(task, slot);
    else if (
      slot.isExtra
        ? !task.queued.some(({ isExtra }) => isExtra)
        : concurrency === 'queue' && task.queued.length < MOST_QUEUED
    ) {
      task.queued.push(slot);
      this.#trace(task, slot, 'queued');
    } else if (!slot.isExtra) this.#recordNoRun(task, slot.at, 'skipped', 'an earlier run was still going');
  }

  #admit(task: OwnedTask, slot: Slot): void {
    const { urgency, pace, runner } = task;
    const [{ mostAtOnce = Infinity }, since] = [runner.main.kind, this.#surroundings.clock.monotonic()];
    const start = (): void => {
      task.waiting = undefined;
      this.#trace(task, waiting.slot, 'started');
      this.#launch(task, waiting.slot, waiting.ticket);
    };
    const waiting = { slot, ticket: { urgency, pace, mostAtOnce, weight: 0, since, start } };
    task.waiting = waiting;
    this.#admission.request(waiting.ticket);
    if (task.waiting) this.#trace(task, slot, 'waiting');
  }

  #launch(task: OwnedTask, { at, period, isExtra }: Slot, ticket: Ticket): void {
    const { clock } = this.#surroundings;
    const [control, commit, began, { runner }] = [new RunControl(), this.#commit, clock.monotonic(), task];
    const occasion = { task: task.id, execution: task.execution, scheduledAt: at };
    const finish = (result: RunResult): void => {
      // A map's discarded tables outlive many collections, and would keep the run's sockets with them.
      control.interrupt = undefined;
      this.#inFlight.delete(control);
      this.#programs.delete(control);
      task.running = task.running.filter((each) => each !== control);
      if (task.runner !== runner) task.runner.takeOverFrom(runner);
      if (hasVerdict(result.outcome)) task.pace = paceOf(result.outcome, clock.monotonic() - began);
      this.#events.onRun({ ...occasion, commit, period, isExtra, ...result });
      this.#admission.release(ticket);
      const next = task.queued.shift();
      if (next) this.#offer(task, next);
    };
    const onBug = (error: unknown): void => {
      if (this.#tasks.get(task.id) === task) this.#release(task.id, 'the task could not start');
      finish(this.#unstartable(error));
    };
    task.running.push(control);
    if (task.isProgram) this.#programs.add(control);
    const sabotage = task.drill?.fault === 'stop' ? undefined : this.#sabotageOf(task);
    this.#inFlight.set(control, runner.run(period, control, occasion, sabotage).then(finish, onBug));
  }

  #trace({ id }: OwnedTask, { at }: Slot, step: SlotStep): void {
    if (id === this.#traced) this.#events.onTrace?.(id, at, step);
  }

  #sabotageOf({ drill }: OwnedTask): Sabotage | undefined {
    return drill && this.#surroundings.clock.now() < drill.until ? drill : undefined;
  }

  #unstartable(error: unknown): RunResult {
    const reason = `the task could not start: ${messageOf(error).split('\n', 1)[0]}`;
    return withoutAttempt('error', reason, this.#surroundings.clock.now(), 'unstartable');
  }

  #recordNoRun(task: OwnedTask, at: number, outcome: Outcome, reason: string, cause?: Cause): void {
    this.#record(task, at, withoutAttempt(outcome, reason, this.#surroundings.clock.now(), cause));
  }

  #record({ id, execution }: Pick<OwnedTask, 'id' | 'execution'>, scheduledAt: number, result: RunResult): void {
    this.#events.onRun({ task: id, execution, scheduledAt, commit: this.#commit, ...result });
  }
}

function isBusy({ running, queued, waiting, claims }: OwnedTask): boolean {
  return running.length + queued.length + claims > 0 || waiting !== undefined;
}
