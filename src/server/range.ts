import { DAY, DURATION_PATTERN, formatDuration, MINUTE, parseDuration } from '../time/duration.ts';
import { ALL_TIME, floorTo, parseMomentOrAge, type Range } from '../time/range.ts';
import { HttpError } from './parts.ts';

export interface RangeQuery {
  from?: string;
  to?: string;
  step?: string;
}

export const RANGE_PARAMETERS = {
  from: { type: 'string' },
  to: { type: 'string' },
  step: { type: 'string', pattern: DURATION_PATTERN },
};

const STEPS = ['1m', '5m', '15m', '1h', '3h', '6h', '1d', '7d', '30d'].map(parseDuration);
const USUAL_POINTS = 300;
const MOST_POINTS = 1500;
const LONGEST_STEP = 10_000 * DAY;

/** By default, the day up to now. */
export function rangeOf(query: RangeQuery, now: number): Range {
  const to = timeIn(query, 'to', now) ?? now + 1;
  return ordered({ from: timeIn(query, 'from', now) ?? Math.max(0, to - DAY), to });
}

/** For lists, which by default go back as far as there is anything. */
export function openRangeOf(query: RangeQuery, now: number): Range {
  return ordered({ from: timeIn(query, 'from', now) ?? ALL_TIME.from, to: timeIn(query, 'to', now) ?? ALL_TIME.to });
}

/** The range is widened to whole steps. */
export function steppedRangeOf(query: RangeQuery, now: number): Range & { step: number } {
  const { from, to } = rangeOf(query, now);
  const fitting = STEPS.find((step) => (to - from) / step <= USUAL_POINTS);
  const step =
    query.step === undefined
      ? (fitting ?? Math.ceil((to - from) / USUAL_POINTS / DAY) * DAY)
      : parseDuration(query.step);
  if (step === 0 || step % MINUTE !== 0) throw new HttpError(400, 'step must be a whole number of minutes');
  if ((to - from) / step > MOST_POINTS)
    throw new HttpError(400, `a step of ${formatDuration(step)} gives more than ${MOST_POINTS} points in that range`);
  if (query.step !== undefined && step > LONGEST_STEP)
    throw new HttpError(400, `step must be at most ${formatDuration(LONGEST_STEP)}`);
  return { from: floorTo(from, step), to: floorTo(to - 1, step) + step, step };
}

function timeIn(query: RangeQuery, name: 'from' | 'to', now: number): number | undefined {
  const text = query[name];
  const time = text === undefined ? undefined : parseMomentOrAge(text, now);
  if (text === undefined || time !== undefined) return time && Math.max(0, time);
  throw new HttpError(400, `${name} must be a time, such as 2027-03-28T00:00:00Z, or how long ago, such as 7d`);
}

function ordered(range: Range): Range {
  if (range.from < range.to) return range;
  throw new HttpError(400, 'from must be before to');
}
