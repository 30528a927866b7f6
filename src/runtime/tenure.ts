/** What one process leaves in the store for the next to know it by. */
export interface Tenure {
  startedAt: number;
  /** Starts before this one, and how many of those processes ended without stopping. */
  restarts: number;
  crashes: number;
  /** Set as it stops. A process that crashed, was killed or lost its power leaves none. */
  stoppedAt?: number;
  /** When the process before it had started, if that one ended without stopping. */
  followsCrashOf?: number | undefined;
}

export function tenureAfter(last: Tenure | undefined, startedAt: number): Tenure {
  if (!last) return { startedAt, restarts: 0, crashes: 0 };
  const hasCrashed = last.stoppedAt === undefined;
  return {
    startedAt,
    restarts: last.restarts + 1,
    crashes: last.crashes + Number(hasCrashed),
    followsCrashOf: hasCrashed ? last.startedAt : undefined,
  };
}
