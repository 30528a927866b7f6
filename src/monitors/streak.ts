import { SECOND } from '../time/duration.ts';

/** Late runs with none on time between them. Times are monotonic, and say when a run came in. */
export interface Streak {
  first: number;
  /** The first of those that have followed each other closely. */
  steadySince: number;
  latest: number;
}

/** For how long a late run says something of the present. It spans the gap of a task that runs each minute. */
export const RECENT_MS = 90 * SECOND;

export function extended(streak: Streak | undefined, now: number): Streak {
  return { first: streak?.first ?? now, steadySince: isRecent(streak, now) ? streak.steadySince : now, latest: now };
}

export function isRecent(streak: Streak | undefined, now: number): streak is Streak {
  return streak !== undefined && now - streak.latest <= RECENT_MS;
}

export function lengthOf({ first, latest }: Streak): number {
  return latest - first;
}

/** Two late runs an hour apart are no hour of delay. */
export function steadyLengthOf({ steadySince, latest }: Streak): number {
  return latest - steadySince;
}
