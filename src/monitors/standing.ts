import { listed } from '../text/words.ts';
import type { Firing } from './views.ts';

/** Where a firing monitor stands, for `explain` and `monitors`. The words follow its name. */
export function monitorStanding({ severity, since, reason, told, held, wellSince }: Firing): string {
  const parts = [
    `is firing as ${severity} since ${since}`,
    told.length > 0 ? `sent to ${listed(told, 'and')}` : !held && 'sent to nobody',
    held && `held back, since ${held.why}`,
    wellSince !== null && `nothing wrong seen since ${wellSince}`,
  ];
  return `${parts.filter(Boolean).join('; ')}: ${reason}`;
}
