import { DURATION_PATTERN, parseDuration } from './duration.ts';

/** Epoch milliseconds. It holds `from`, and ends just before `to`. */
export interface Range {
  from: number;
  to: number;
}

export const ALL_TIME: Range = { from: 0, to: Number.MAX_SAFE_INTEGER };

/** A time with its offset, or a date, which starts at midnight UTC. */
export function parseMoment(text: string): number | undefined {
  const isWhole = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/i.test(text);
  return isWhole && isRealDate(text.slice(0, 10)) && !Number.isNaN(Date.parse(text)) ? Date.parse(text) : undefined;
}

/** Also reads a duration, as that long before now. */
export function parseMomentOrAge(text: string, now: number): number | undefined {
  return new RegExp(DURATION_PATTERN).test(text) ? Math.max(0, now - parseDuration(text)) : parseMoment(text);
}

/** Steps are counted from the epoch, so days are those of UTC. */
export function floorTo(time: number, step: number): number {
  return Math.floor(time / step) * step;
}

/** For YYYY-MM-DD. `Date` alone rolls 30 February over into March. */
export function isRealDate(date: string): boolean {
  return new Date(date).toJSON()?.startsWith(date) ?? false;
}
