import { waitAtMost, type Clock } from '../time/clock.ts';

/** What `work` gives or throws, or undefined if it takes longer than `ms`. The work itself goes on. */
export function within<T>(clock: Clock, ms: number, work: Promise<T>): Promise<T | undefined> {
  return waitAtMost(clock, ms, work).then(() => Promise.race([work, Promise.resolve(undefined)]));
}
