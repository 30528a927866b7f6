import type { CancelTimer, Clock } from '../../time/clock.ts';
import { SECOND } from '../../time/duration.ts';
import type { Outcome } from '../run.ts';

/** How long a task's last run held its place. */
export type Pace = 'quick' | 'unproven' | 'slow';

export interface Ticket {
  /** From 0, the most urgent, to 9. */
  urgency: number;
  pace: Pace;
  /** How many of its kind fill the cap. */
  mostAtOnce: number;
  /** How many places it took when it started. */
  weight: number;
  /** On the monotonic clock. */
  since: number;
  start(): void;
}

export interface Load {
  inFlight: number;
  waiting: number;
  /** Of those that wait now, in milliseconds. */
  longestWait: number;
}

/** The most that there were at any one time. */
export type Peaks = Pick<Load, 'inFlight' | 'waiting'>;

const PACES: Pace[] = ['quick', 'unproven', 'slow'];
const SLOW_MS = 2 * SECOND;
/** A higher cap opens at this pace while runs wait: thousands that start in one turn would show as latency. */
const OPENING = { places: 50, everyMs: 10 };

export function paceOf(outcome: Outcome, ms: number): Pace {
  return outcome === 'timeout' || ms > SLOW_MS ? 'slow' : 'quick';
}

/**
 * The cap on runs in flight. Waiting runs start by urgency. Tasks known to be slow get at most half of the places, and
 * with untried ones three quarters, so that hanging targets leave room for healthy and for new ones.
 */
export class Admission {
  readonly #clock: Clock;
  readonly #lines = Array.from({ length: 10 * PACES.length }, () => new Set<Ticket>());
  readonly #taken: Record<Pace, number> = { quick: 0, unproven: 0, slow: 0 };
  #most: number;
  /** Less than the cap only just after that was raised. */
  #places: number;
  #stopOpening: CancelTimer | undefined;
  #inFlight = 0;
  #waiting = 0;
  #peaks: Peaks = { inFlight: 0, waiting: 0 };

  constructor(clock: Clock, most: number) {
    this.#clock = clock;
    this.#most = this.#places = most;
  }

  /** Runs in flight go on, also past a lower cap. */
  resize(most: number): void {
    this.#stopOpening?.();
    this.#most = most;
    this.#places = this.#waiting === 0 ? most : Math.min(most, this.#places + OPENING.places);
    if (this.#places < most) this.#stopOpening = this.#clock.after(OPENING.everyMs, () => this.resize(most));
    this.#pump();
  }

  request(ticket: Ticket): void {
    if (this.#waiting === 0 && this.#hasRoom(ticket)) return this.#admit(ticket);
    this.#lineOf(ticket)?.add(ticket);
    this.#waiting++;
    this.#pump();
    this.#peaks.waiting = Math.max(this.#peaks.waiting, this.#waiting);
  }

  withdraw(ticket: Ticket): void {
    if (this.#lineOf(ticket)?.delete(ticket)) this.#waiting--;
  }

  release({ pace, weight }: Ticket): void {
    this.#taken[pace] -= weight;
    this.#inFlight--;
    if (this.#waiting > 0) this.#pump();
  }

  load(now: number): Load {
    const oldest = this.#waiting === 0 ? [] : this.#lines.map(([first]) => first?.since ?? now);
    return { inFlight: this.#inFlight, waiting: this.#waiting, longestWait: now - Math.min(now, ...oldest) };
  }

  /** Since the call before. */
  takePeaks(): Peaks {
    const peaks = this.#peaks;
    this.#peaks = { inFlight: this.#inFlight, waiting: this.#waiting };
    return peaks;
  }

  #pump(): void {
    for (const line of this.#lines) {
      for (const ticket of line) {
        // Lighter runs of less urgency must not take each place as it comes free.
        if (!this.#fits(this.#taken.quick + this.#taken.unproven + this.#taken.slow, ticket, 1)) return;
        if (!this.#hasRoom(ticket)) break;
        this.withdraw(ticket);
        this.#admit(ticket);
      }
    }
  }

  #hasRoom(ticket: Ticket): boolean {
    const { quick, unproven, slow } = this.#taken;
    return (
      this.#fits(quick + unproven + slow, ticket, 1) &&
      (ticket.pace === 'quick' || this.#fits(unproven + slow, ticket, 3 / 4)) &&
      (ticket.pace !== 'slow' || this.#fits(slow, ticket, 1 / 2))
    );
  }

  #fits(taken: number, ticket: Ticket, share: number): boolean {
    return taken === 0 || taken + this.#weightOf(ticket) <= this.#places * share;
  }

  #weightOf({ mostAtOnce }: Ticket): number {
    return Math.max(1, Math.floor(this.#most / mostAtOnce));
  }

  #admit(ticket: Ticket): void {
    this.#taken[ticket.pace] += ticket.weight = this.#weightOf(ticket);
    this.#peaks.inFlight = Math.max(this.#peaks.inFlight, ++this.#inFlight);
    ticket.start();
  }

  #lineOf({ urgency, pace }: Ticket): Set<Ticket> | undefined {
    return this.#lines[urgency * PACES.length + PACES.indexOf(pace)];
  }
}

export function sumOfLoads(loads: Load[]): Load {
  const sum = { inFlight: 0, waiting: 0, longestWait: 0 };
  for (const { inFlight, waiting, longestWait } of loads) {
    sum.inFlight += inFlight;
    sum.waiting += waiting;
    sum.longestWait = Math.max(sum.longestWait, longestWait);
  }
  return sum;
}
