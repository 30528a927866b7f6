/** Stretches of time, once or recurring: maintenance and active hours. */
import { LRUCache } from 'lru-cache';
import { parseCron } from './cron.ts';
import { DAY, HOUR, parseDuration } from './duration.ts';

export interface Window {
  start?: string | undefined;
  cron?: string | undefined;
  days?: readonly string[] | undefined;
  end?: string | undefined;
  duration?: string | undefined;
  timezone?: string | undefined;
}

export const TIME_OF_DAY = /^(\d\d?):(\d\d)$/;
const MOMENT = /^(\d{4})-(\d\d)-(\d\d)[T ](\d\d):(\d\d)(?::(\d\d))?(?:\.\d+)?(Z|[+-]\d\d:\d\d)?$/i;

/** The answer holds from `from` until `until`. */
const answers = new LRUCache<string, { from: number; until: number; isOpen: boolean }>({ max: 1000 });

/** When a valid window closes, if it is open now. */
export function openUntil(window: Window, now: number): number | undefined {
  const { start, cron, days, end, duration, timezone } = window;
  const key = [start, cron, days, end, duration, timezone].join('|');
  let answer = answers.get(key);
  if (!answer || now < answer.from || now >= answer.until) {
    const [opens, closes] = firstNotOver(window, now);
    answers.set(key, (answer = { from: now, until: opens <= now ? closes : opens, isOpen: opens <= now }));
  }
  return answer.isOpen ? answer.until : undefined;
}

/** When it opens and closes: the present time, or else the next. Both are infinite if there is none. */
export function firstNotOver(
  { start = '', cron, days, end = '', duration, timezone }: Window,
  now: number,
): [number, number] {
  const length = duration === undefined ? undefined : parseDuration(duration);
  if (cron === undefined && !TIME_OF_DAY.test(start)) {
    const opens = momentOf(start, timezone);
    const closes = length === undefined ? momentOf(end, timezone) : opens + length;
    return closes > now ? [opens, closes] : [Infinity, Infinity];
  }
  const openings = parseCron(cron ?? daily(start, days), timezone);
  // The day on which the clocks go back is longer.
  let opens = openings.next(now - (length ?? DAY + 2 * HOUR));
  for (; opens !== undefined; opens = openings.next(opens)) {
    const closes = length === undefined ? (parseCron(daily(end), timezone).next(opens) ?? opens) : opens + length;
    if (closes > now) return [opens, closes];
  }
  return [Infinity, Infinity];
}

function daily(time: string, days: readonly string[] = ['*']): string {
  const [, hour, minute] = TIME_OF_DAY.exec(time) ?? [];
  return `${Number(minute)} ${Number(hour) % 24} * * ${days.join(',')}`;
}

/** A date and time that exists. Without an offset it is read in the zone. */
export function momentOf(text: string, timezone: string | undefined): number {
  const [, year, month, day, hour, minute, second = '0', offset] = MOMENT.exec(text) ?? [];
  if (offset !== undefined) return Date.parse(text);
  const fields = [second, minute, hour, day, month].map(Number).join(' ');
  return parseCron(`${fields} *`, timezone).next(Date.parse(`${year}-${month}-${day}`) - 2 * DAY) ?? NaN;
}
