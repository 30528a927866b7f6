import { uptime } from 'node:os';

export type CancelTimer = () => void;

/** Time as the engine sees it. Tests pass a fake one. */
export interface Clock {
  /** Epoch milliseconds. May jump either way. */
  now(): number;
  /** Milliseconds from an arbitrary start. Never jumps. */
  monotonic(): number;
  /** Grows by the time that the machine is suspended, where the monotonic clock leaves that out. */
  asleep(): number;
  after(ms: number, callback: () => void): CancelTimer;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  asleep: () => uptime() * 1000 - performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

/** Waits for `work`, but no longer than `ms`. The work itself goes on. */
export function waitAtMost(clock: Clock, ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.after(ms, resolve);
    const finish = (): void => {
      cancel();
      resolve();
    };
    work.then(finish, finish);
  });
}

export function rfc3339(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

export function rfc3339OrNull(epochMs: number | null | undefined): string | null {
  return epochMs === null || epochMs === undefined ? null : rfc3339(epochMs);
}

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => void clock.after(ms, resolve));
}

/** What `work` gives or throws, or undefined if it takes longer than `ms`. The work itself goes on. */
export function within<T>(clock: Clock, ms: number, work: Promise<T>): Promise<T | undefined> {
  return waitAtMost(clock, ms, work).then(() => Promise.race([work, Promise.resolve(undefined)]));
}
