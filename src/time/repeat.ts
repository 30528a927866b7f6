import type { CancelTimer, Clock } from './clock.ts';

export interface Rhythm {
  first: number;
  /** From the end of one round to the start of the next. */
  every: number;
}

export function repeat(
  clock: Clock,
  { first, every }: Rhythm,
  work: () => Promise<void> | void,
  onError: (error: unknown) => void,
): CancelTimer {
  let isStopped = false;
  const round = (): void =>
    void (async () => work())()
      .catch(onError)
      .then(() => isStopped || (cancel = clock.after(every, round)));
  let cancel = clock.after(first, round);
  return () => {
    isStopped = true;
    cancel();
  };
}
