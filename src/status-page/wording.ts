import type { DayState } from './past.ts';
import type { State } from './present.ts';

export const STATE_WORDS: Record<State | DayState, string> = {
  operational: 'Operational',
  degraded: 'Degraded',
  outage: 'Outage',
  maintenance: 'Maintenance',
  paused: 'Not monitored',
  partial: 'Partial data',
  unknown: 'Unknown',
};

/** Rounded down, so that only a time with no outage reads 100%. */
export function percent(share: number): string {
  if (share === 1) return '100%';
  // 0.9995 is a little less than that in binary.
  return `${(Math.min(9999, Math.floor(share * 10_000 + 1e-6)) / 100).toFixed(2)}%`;
}
