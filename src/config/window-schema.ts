import { duration, listOf, matching, oneOf, text, withDefault } from '../schema/fields.ts';
import type { Problem } from '../schema/problem.ts';
import { cronFault, isTimeZone, zoneHelp } from '../time/cron.ts';
import { DAY, parseDuration, SECOND } from '../time/duration.ts';
import { isRealDate } from '../time/range.ts';
import { momentOf, TIME_OF_DAY, type Window } from '../time/windows.ts';

const time = (description: string) =>
  matching(
    description,
    '^(([01]?\\d|2[0-3]):[0-5]\\d|24:00|\\d{4}-\\d\\d-\\d\\d[T ]([01]\\d|2[0-3]):[0-5]\\d(:[0-5]\\d(\\.\\d+)?)?(Z|[+-]([01]\\d|2[0-3]):[0-5]\\d)?)$',
    'must be a time of day, such as 19:40, or a date and time, such as 2027-02-01T22:00',
  );

export const windowFields = {
  start: time('A time of day at which it opens each day, or a date and time at which it opens once.'),
  days: {
    ...listOf(
      'The days on which it opens, with a time of day.',
      oneOf('A day.', ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun']),
    ),
    minItems: 1,
  },
  cron: text('When it opens, in place of `start`.'),
  end: time('When it closes, in the same form as `start`. An earlier time of day is on the next day.'),
  duration: duration('How long it stays open, in place of `end`.'),
  timezone: withDefault(text('The IANA zone that its times are read in.'), 'UTC'),
} as const;

/** `written` has the keys that were written, sound or not. */
export function windowProblems(window: Window, written: object): Problem[] {
  const problem = (field: string, message: string, help?: string): Problem[] => [
    { rule: 'config/value', path: field in written ? [field] : [], message, help },
  ];
  const { start, cron, days, end, duration: length, timezone = 'UTC' } = window;
  if ('start' in written === 'cron' in written) return problem('cron', 'a window needs exactly one of start and cron');
  if ('end' in written === 'duration' in written)
    return problem('duration', 'a window needs exactly one of end and duration');
  if (!isTimeZone(timezone)) return problem('timezone', `unknown time zone ${timezone}`, zoneHelp(timezone));
  const fault = cron === undefined ? undefined : cronFault(cron);
  if (fault) return problem('cron', `the cron expression "${cron}" ${fault}`);
  if (length !== undefined && !(parseDuration(length) >= SECOND && parseDuration(length) <= 3650 * DAY))
    return problem('duration', `duration must be from 1s to 3650d, not ${length}`);
  if (start === undefined && cron === undefined) return [];
  const isOnce = start !== undefined && !TIME_OF_DAY.test(start);
  if (days && (isOnce || cron !== undefined)) return problem('days', 'days go with a start that is a time of day');
  if (start === '24:00') return problem('start', 'a window cannot open at 24:00', 'write 00:00');
  if (end !== undefined && isOnce === TIME_OF_DAY.test(end))
    return problem(
      'end',
      `end must be ${isOnce ? 'a date and time, as start is' : 'a time of day, since the window recurs'}`,
    );
  if (!isOnce) return [];
  for (const [field, value] of Object.entries({ start, end }))
    if (value !== undefined && !isRealDate(value.slice(0, 10)))
      return problem(field, `${field} is not a day that exists`);
  const isBackwards = end !== undefined && momentOf(end, timezone) <= momentOf(start, timezone);
  return isBackwards ? problem('end', 'end must be after start') : [];
}
