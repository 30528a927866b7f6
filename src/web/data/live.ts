/** Views stay fresh by asking again: it passes any proxy, and a hidden tab costs the runtime nothing. */
import { signal } from '@preact/signals';
import { useEffect, useState } from 'preact/hooks';
import { SECOND } from '../../time/duration.ts';
import { ApiError, call } from './api.ts';

export interface Live<Reply> {
  data: Reply | undefined;
  error: ApiError | undefined;
  /** The data is of an earlier question. */
  isChanging: boolean;
}

export const QUICKLY = 2 * SECOND;
export const SLOWLY = 15 * SECOND;

const round = signal(0);

/** Makes every view ask again now. */
export function refresh(): void {
  round.value++;
}

export function onRefresh(listener: () => void): () => void {
  return round.subscribe(listener);
}

document.addEventListener('visibilitychange', () => document.hidden || refresh());

/** A new query on the same route keeps the old data on show until its own has come. A new `cue` asks at once. */
export function useLive<Reply>(path: string, every = QUICKLY, cue?: unknown): Live<Reply> {
  const [last, setLast] = useState<{ path: string; data?: Reply | undefined; error?: ApiError }>();
  useEffect(() => {
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const ask = async (): Promise<void> => {
      const began = performance.now();
      try {
        const data = await call<Reply>('GET', path, { signal: stop.signal });
        if (!stop.signal.aborted) setLast({ path, data });
      } catch (error) {
        if (!stop.signal.aborted && error instanceof ApiError)
          setLast((before) => ({ path, data: before?.path === path ? before.data : undefined, error }));
      }
      // A runtime that is slow to answer is asked less often.
      const wait = Math.min(Math.max(every, 3 * (performance.now() - began)), Math.max(every, SLOWLY));
      if (!stop.signal.aborted) timer = setTimeout(() => document.hidden || void ask(), wait);
    };
    void ask();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [path, every, cue, round.value]);
  const isSameRoute = last?.path.split('?')[0] === path.split('?')[0];
  const isChanging = last?.path !== path;
  return { data: isSameRoute ? last?.data : undefined, error: isChanging ? undefined : last?.error, isChanging };
}

/** For what somebody edits, which must not change under their hands. */
export function useOnce<Reply>(path: string): Live<Reply> {
  const [live, setLive] = useState<Live<Reply>>({ data: undefined, error: undefined, isChanging: true });
  useEffect(() => {
    if (live.data !== undefined) return;
    call<Reply>('GET', path).then(
      (data) => setLive({ data, error: undefined, isChanging: false }),
      (error: ApiError) => setLive((before) => (before.data ? before : { data: undefined, error, isChanging: false })),
    );
  }, [round.value]);
  return live;
}
