import TinyQueue from 'tinyqueue';
import { periodAt, type Schedule } from '../../config/effective.ts';
import type { CancelTimer, Clock } from '../../time/clock.ts';
import { lastSlotIn, type CronSchedule } from '../../time/cron.ts';
import { MINUTE, SECOND } from '../../time/duration.ts';
import { CORRECTION_MS, SteadyClock } from '../../time/steady-clock.ts';
import { GRID_MS, slotAfter } from '../slots.ts';

export interface Slot {
  /** Epoch milliseconds. */
  at: number;
  period: number;
  /** Off the schedule: the first run of a new or changed task, or one that was asked for. */
  isExtra: boolean;
}

/** Slots that passed with nobody to act on them. They are counted, never made up for one by one. */
export interface Missed {
  last: number;
  /** For cron, at most {@link MOST_COUNTED_CRON_SLOTS}. */
  count: number;
  wasDown: boolean;
  /** A run follows in their place. */
  isMadeUpFor: boolean;
}

export interface SchedulerEvents {
  onSlot(id: string, slot: Slot): void;
  onMissed(id: string, missed: Missed): void;
  /** At least once a second while it lives. */
  onTick(): void;
}

export interface Start {
  /** Give an interval task a first run ahead of its slot. */
  runNow: boolean;
  /** Its last cron slot in an earlier life, which must not fire again. */
  lastSlot?: number | undefined;
  /** After downtime: the time up to which its slots are accounted for. */
  since?: number | undefined;
  /** From an owner that has let go of an interval task: the first slot that it did not fire. */
  nextSlot?: number | undefined;
}

interface Entry {
  id: string;
  schedule: Schedule;
  /** Its next slot: on the steady clock for an interval, on the wall clock for cron. */
  due: number;
  /** Later than `due` when a backlog is being spread out. */
  wake: number;
  kind: 'slot' | 'first' | 'catch-up';
}

export const MOST_COUNTED_CRON_SLOTS = 100;
/** Starting more runs in one turn of the loop would keep answers waiting, and show as latency. */
const MOST_PER_TURN = 50;
const SPREAD_PER_GRID_STEP = 10;
/** The scheduler ticks each second, so a longer gap is a stall. */
const STALL_MS = 2 * SECOND;
const LONG_STALL_MS = MINUTE;
/** A cron slot that is no later than this is just late, and runs whatever `catchUp` says. */
const GRACE_MS = 10 * SECOND;

const byWake = (a: Entry, b: Entry): number => a.wake - b.wake;

/** One timer for all schedules. Intervals follow real time; cron follows the wall clock. */
export class Scheduler {
  readonly #clock: Clock;
  readonly #steady: SteadyClock;
  readonly #events: SchedulerEvents;
  readonly #entries = new Map<string, Entry>();
  /** These also hold replaced entries, which are dropped when they come up. */
  #intervals = new TinyQueue<Entry>([], byWake);
  #crons = new TinyQueue<Entry>([], byWake);
  #nextTurn = 0;
  /** Each puts later slots a millisecond further off the grid, so that a time which comes again makes no run id twice. */
  #stepsBack = 0;
  #corrections = 0;
  #timer: { cancel: CancelTimer; at: number } | undefined;

  constructor(clock: Clock, events: SchedulerEvents) {
    this.#clock = clock;
    this.#steady = new SteadyClock(clock);
    this.#events = events;
    this.#arm();
  }

  /** Adds a task or replaces its schedule. */
  set(id: string, schedule: Schedule, start: Start): void {
    this.#followClock();
    const current = this.#entries.get(id);
    // A slot that is due, and has not had its turn yet, would be lost.
    if (current && 'cron' in schedule && 'cron' in current.schedule && current.schedule.cron === schedule.cron) {
      current.schedule = schedule;
      return;
    }
    const times =
      'cron' in schedule ? this.#startCron(schedule.cron, start) : this.#startInterval(id, schedule.every, start);
    const entry = { id, schedule, ...times };
    this.#entries.set(id, entry);
    ('cron' in schedule ? this.#crons : this.#intervals).push(entry);
    this.#dropReplaced();
    this.#arm();
  }

  delete(id: string): void {
    this.#entries.delete(id);
    this.#dropReplaced();
  }

  has(id: string): boolean {
    return this.#entries.has(id);
  }

  nextRunAt(id: string): number | null {
    const entry = this.#entries.get(id);
    if (!entry || entry.wake === Infinity) return null;
    return 'cron' in entry.schedule ? entry.wake : entry.wake + this.#steady.jumped;
  }

  nextSlot(id: string): Start['nextSlot'] {
    const entry = this.#entries.get(id);
    return entry?.kind === 'slot' && 'every' in entry.schedule ? entry.due + this.#steady.jumped : undefined;
  }

  stop(): void {
    this.#timer?.cancel();
    this.#timer = { cancel() {}, at: -Infinity };
  }

  #startCron(cron: CronSchedule, { lastSlot = 0, since }: Start): Pick<Entry, 'due' | 'wake' | 'kind'> {
    const wall = this.#clock.now();
    const after = Math.max(Math.min(since ?? wall, wall), lastSlot - wall > CORRECTION_MS ? 0 : lastSlot);
    const due = cron.next(after) ?? Infinity;
    return due > wall
      ? { due, wake: due, kind: 'slot' }
      : { due, wake: this.#takeTurn() + this.#steady.jumped, kind: 'catch-up' };
  }

  #startInterval(id: string, every: number, { runNow, since, nextSlot }: Start): Pick<Entry, 'due' | 'wake' | 'kind'> {
    if (nextSlot !== undefined && !runNow && Math.abs(this.#clock.now() - nextSlot) < 1.5 * every) {
      const handed = nextSlot - this.#steady.jumped;
      if (this.#steady.now() - handed < every) return { due: handed, wake: handed, kind: 'slot' };
    }
    const due = this.#slotAfter(id, every, this.#steady.now());
    const last = due - every + this.#steady.jumped;
    const count = since === undefined ? 0 : (last - slotAfter(id, every, since + every / 2)) / every + 1;
    if (count > 0) this.#events.onMissed(id, { last, count, wasDown: true, isMadeUpFor: true });
    const first = runNow || count > 0 ? this.#takeTurn(due) : due;
    return { due: first, wake: first, kind: first < due ? 'first' : 'slot' };
  }

  /** A time for a run that is off its slot, at a pace that makes no burst. Gives `unless` if that comes sooner. */
  #takeTurn(unless = Infinity): number {
    const now = this.#steady.now();
    const turn = Math.max(this.#nextTurn, Math.floor(now) + 1);
    const at = turn < now + GRID_MS ? Math.floor(turn) : Math.ceil(turn / GRID_MS) * GRID_MS;
    if (at >= unless) return unless;
    this.#nextTurn = turn + GRID_MS / SPREAD_PER_GRID_STEP;
    return at;
  }

  #slotAfter(id: string, every: number, steady: number): number {
    return slotAfter(id, every, steady + this.#steady.jumped) - this.#steady.jumped;
  }

  #arm(): void {
    const now = this.#steady.now();
    const untilInterval = (this.#intervals.peek()?.wake ?? Infinity) - now;
    const untilCron = (this.#crons.peek()?.wake ?? Infinity) - this.#clock.now();
    const wait = Math.max(0, Math.ceil(Math.min(untilInterval, untilCron, SECOND)));
    if (this.#timer && this.#timer.at < now + wait + 1) return;
    this.#timer?.cancel();
    this.#timer = { cancel: this.#clock.after(wait, () => this.#tick()), at: now + wait };
  }

  #tick(): void {
    this.#timer = undefined;
    try {
      this.#followClock();
      this.#drain(this.#intervals, this.#steady.now());
      this.#drain(this.#crons, this.#clock.now());
      this.#events.onTick();
    } finally {
      this.#arm();
    }
  }

  #drain(queue: TinyQueue<Entry>, now: number): void {
    for (
      let fired = 0, entry = queue.peek();
      entry && entry.wake <= now && fired < MOST_PER_TURN;
      entry = queue.peek()
    ) {
      queue.pop();
      if (this.#entries.get(entry.id) !== entry) continue;
      const { schedule } = entry;
      const slot =
        'cron' in schedule
          ? this.#advanceCron(entry, schedule, now)
          : this.#advanceInterval(entry, schedule.every, now);
      [entry.wake, entry.kind] = [entry.due, 'slot'];
      queue.push(entry);
      fired++;
      if (slot) this.#events.onSlot(entry.id, slot);
    }
  }

  #advanceInterval(entry: Entry, every: number, now: number): Slot {
    const { id, due, kind } = entry;
    const offset = this.#steady.jumped + (this.#stepsBack % GRID_MS);
    if (kind === 'first') {
      // A slot right behind the first run would find it still going.
      entry.due = this.#slotAfter(id, every, now + every / 2);
      return { at: due + offset, period: every, isExtra: true };
    }
    const count = Math.floor((now - due) / every);
    const at = due + count * every + offset;
    entry.due = due + (count + 1) * every;
    if (count > 0) this.#events.onMissed(id, { last: at - every, count, wasDown: false, isMadeUpFor: true });
    return { at, period: every, isExtra: false };
  }

  /** Of the slots that are due, only the latest runs, and only if it is not too late. */
  #advanceCron(entry: Entry, schedule: Extract<Schedule, { cron: unknown }>, now: number): Slot | undefined {
    const [{ id, due, kind }, { cron, catchUp }] = [entry, schedule];
    // The clock has stepped back since a backlog was spread out.
    if (due > now) return undefined;
    const latest = (cron.next(due) ?? Infinity) > now ? due : (lastSlotIn(cron, due, now) ?? due);
    const isInTime = now - latest <= (kind === 'catch-up' ? catchUp : Math.max(catchUp, GRACE_MS));
    const last = isInTime ? (latest === due ? undefined : lastSlotIn(cron, due - 1, latest - 1)) : latest;
    const offset = this.#corrections % GRID_MS;
    if (last !== undefined) {
      let count = 0;
      for (let at = due; at <= last && count < MOST_COUNTED_CRON_SLOTS; at = cron.next(at) ?? Infinity) count++;
      this.#events.onMissed(id, { last: last + offset, count, wasDown: kind === 'catch-up', isMadeUpFor: isInTime });
    }
    entry.due = cron.next(now) ?? Infinity;
    return isInTime ? { at: latest + offset, period: periodAt(schedule, latest), isExtra: false } : undefined;
  }

  #followClock(): void {
    const { jump, gap } = this.#steady.look();
    if (jump < 0) this.#stepsBack++;
    if (jump <= -CORRECTION_MS) this.#corrections++;
    else if (jump <= 0 && gap < STALL_MS) return;
    const [now, wall] = [this.#steady.now(), this.#clock.now()];
    for (const entry of this.#entries.values()) {
      const { schedule, due, wake } = entry;
      // A slot is put off only once by short stalls, or it would never run while every timer is late.
      if (wake > due && jump === 0 && gap < LONG_STALL_MS) continue;
      if ('every' in schedule) {
        if (wake > now - SECOND) continue;
        const nextSlot = due + Math.ceil((now - due) / schedule.every) * schedule.every;
        // A late run just ahead of the next slot would only be in its way.
        const latest = nextSlot - Math.min(schedule.every / 2, GRACE_MS);
        const turn = this.#takeTurn(latest);
        entry.wake = turn < latest ? turn : nextSlot;
      } else if (jump <= -CORRECTION_MS) entry.wake = entry.due = schedule.cron.next(wall) ?? Infinity;
      else if (wake <= wall - SECOND) entry.wake = this.#takeTurn() + this.#steady.jumped;
    }
    this.#rebuild();
  }

  #dropReplaced(): void {
    if (this.#intervals.length + this.#crons.length > 2 * this.#entries.size + 100) this.#rebuild();
  }

  #rebuild(): void {
    const entries = [...this.#entries.values()];
    this.#intervals = new TinyQueue(
      entries.filter(({ schedule }) => 'every' in schedule),
      byWake,
    );
    this.#crons = new TinyQueue(
      entries.filter(({ schedule }) => 'cron' in schedule),
      byWake,
    );
  }
}
