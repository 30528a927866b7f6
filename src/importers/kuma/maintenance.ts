import { SECOND } from '../../time/duration.ts';
import type { Draft } from '../draft.ts';
import { Unsupported, type Maintenance } from '../importer.ts';
import { exactDuration } from '../input/duration.ts';
import type { Installation, Row } from './installation.ts';

/** Undefined for one that is turned off. */
export function windowOf(row: Row, installation: Installation, draft: Draft): Maintenance | undefined {
  if (row.get('active').flag() === false) return undefined;
  const [strategy, reason, zone] = ['strategy', 'title', 'timezone'].map((column) => row.get(column).text());
  if (strategy === 'manual') throw new Unsupported('it has no end; use watchbill silence');
  const timezone = (zone === 'SAME_AS_SERVER' ? undefined : zone) ?? installation.timezone ?? draft.hints.timezone;
  if (timezone === undefined)
    draft.note(row.field.place, "its times are read as UTC; pass --timezone if that is not Kuma's zone");
  const [start, end] = ['start_date', 'end_date'].map((column) => row.get(column).text());
  if (strategy === 'single') return draft.window({ reason, start, end, timezone });
  // To recur for ever would hold back alerts that Kuma sends.
  if (end !== undefined) throw new Unsupported(`it recurs until ${end}, and a window that recurs has no last day`);
  if (start !== undefined) draft.note(row.field.place, 'the window recurs from now on, whatever its first day was');
  const cron = row.get('cron').required();
  if (strategy === 'recurring-interval' && (row.get('interval_day').number() ?? 1) > 1 && !cron.includes('/'))
    throw new Unsupported('a window cannot recur every few days');
  return draft.window({
    reason,
    cron,
    duration: exactDuration((row.get('duration').number() ?? 0) * SECOND),
    timezone,
  });
}
