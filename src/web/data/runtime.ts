/** The runtime's status, its clock, and whether it is still there. */
import { computed, signal } from '@preact/signals';
import type { SessionView } from '../../server/session.ts';
import type { StatusView } from '../../server/status.ts';
import { messageOf } from '../../text/errors.ts';
import { SECOND } from '../../time/duration.ts';
import { ApiError, call, session } from './api.ts';
import { onRefresh, QUICKLY, refresh } from './live.ts';

const PATIENCE_MS = 5 * SECOND;
const WHILE_HIDDEN_MS = 10 * SECOND;

export const status = signal<StatusView | undefined>(undefined);

/** Why the last question failed. */
export const loss = signal<string | undefined>(undefined);

const localNow = signal(Date.now());
const offset = signal(0);

/** By the runtime's clock, since the browser's may be wrong. It moves each second. */
export const now = computed(() => localNow.value + offset.value);

/** Goes on in a hidden tab, whose title and icon still tell. */
export function watchRuntime(): () => void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isAsking = false;
  const ask = async (): Promise<void> => {
    if (isAsking) return;
    clearTimeout(timer);
    isAsking = true;
    const hasNews = await askStatus();
    isAsking = false;
    timer = setTimeout(() => void ask(), document.hidden ? WHILE_HIDDEN_MS : QUICKLY);
    if (hasNews && !document.hidden) refresh();
  };
  const ticker = setInterval(() => document.hidden || (localNow.value = Date.now()), SECOND);
  const stopListening = onRefresh(() => void ask());
  return () => {
    clearInterval(ticker);
    clearTimeout(timer);
    stopListening();
  };
}

/** Gives whether the views are out of date: the runtime is back, or its revisions have moved. */
async function askStatus(): Promise<boolean> {
  if (session.value === null) return false;
  try {
    session.value ??= await call<SessionView>('GET', 'session', { timeout: PATIENCE_MS });
    const fresh = await call<StatusView>('GET', 'status?fresh=false', { timeout: PATIENCE_MS });
    const [before, wasLost] = [status.value, loss.value !== undefined];
    localNow.value = Date.now();
    const skew = Date.parse(fresh.clock.now) - localNow.value;
    if (Math.abs(skew - offset.value) > SECOND) offset.value = skew;
    [status.value, loss.value] = [fresh, undefined];
    return wasLost || (before !== undefined && JSON.stringify(before.revision) !== JSON.stringify(fresh.revision));
  } catch (error) {
    loss.value = error instanceof ApiError && error.status === 401 ? undefined : messageOf(error);
    return false;
  }
}
