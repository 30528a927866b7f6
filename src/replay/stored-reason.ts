/** What the outcome and the reason of a stored attempt tell of the assertions that judged it. */
import { LEADS } from '../engine/judge.ts';
import type { Condition } from './conditions.ts';
import type { StoredAttempt } from './stored-runs.ts';

const CUT_SHORT = /(…|; and \d+ more)$/;

export function objected({ list, quoted }: Condition, { outcome, reason }: StoredAttempt): boolean {
  if (reason === null || outcome !== (list === 'expect' ? 'fail' : 'warn')) return false;
  const parts = `; ${reason}; `;
  return (list === 'expect' ? [LEADS.unmet] : [LEADS.held, LEADS.unclear]).some(
    (lead) => parts.includes(`; ${lead}${quoted} (`) || parts.includes(`; ${lead}${quoted}; `),
  );
}

/** Whether the reason would name the condition, had it objected. A failure ends a run before `warnIf` is tried. */
export function wouldName({ list }: Condition, { outcome, reason }: StoredAttempt): boolean {
  if (outcome === 'ok' || (outcome === 'warn' && list === 'expect')) return true;
  return outcome === (list === 'expect' ? 'fail' : 'warn') && !CUT_SHORT.test(reason ?? '');
}

/** The probe's own complaints come first in a reason. */
export function hasComplaint({ outcome, reason }: StoredAttempt): boolean {
  return outcome === 'error' || (outcome === 'fail' && !reason?.startsWith(LEADS.unmet));
}

/** Whether a failed assertion shows the value of this variable. */
export function blames({ outcome, reason }: StoredAttempt, variable: string): boolean {
  return outcome === 'fail' && new RegExp(`(\\(|; )(size\\()?${variable}\\b`).test(reason ?? '');
}
