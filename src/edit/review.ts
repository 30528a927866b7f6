/** What a user is told about a draft. */
import { findingText, hasErrors, type Finding } from '../config/finding.ts';
import type { LoadedConfig } from '../config/loader.ts';
import { rollbackSubject } from '../git-history/rollback-target.ts';
import { lintChange, placed } from '../lint/lint.ts';
import { cutPlan } from '../plan/cut.ts';
import { planOf } from '../plan/plan.ts';
import { plural, printable, shorten, someOf } from '../text/words.ts';
import type { Edit, EditFinding, EditPlan } from './api.ts';
import type { Draft } from './draft.ts';

export type Review = Pick<EditPlan, 'refusal' | 'findings' | 'findingCount' | 'plan' | 'message'>;

export interface Reviewed {
  edits: Edit[];
  draft: Draft & { target?: string | undefined };
  head: LoadedConfig;
  /** The head, or when that is not valid the last revision that is. */
  running: LoadedConfig;
}

const MOST_LISTED = 100;
const LONGEST_SUBJECT = 100;

const keyOf = ({ rule, file, task, message }: Finding): string => [rule, file, task, message].join('\0');
const errorsFirst = (a: { severity: string }, b: { severity: string }): number =>
  Number(b.severity === 'error') - Number(a.severity === 'error');
const cut = <T>(list: T[]): T[] => list.slice(0, MOST_LISTED);

export function reviewOf({ edits, draft, head, running }: Reviewed, now: number): Review {
  const { after, changes, regions, target } = draft;
  const { plan } = planOf(running, after);
  const violations = lintChange(running, after, now, true).toSorted(errorsFirst);
  const known = new Set(head.findings.map(keyOf));
  // A fault in the text that is being edited is shown however old it is.
  const own = plan.findings.map((each) => located(each, regions)).filter((each) => each.at ?? !known.has(keyOf(each)));
  const linted = placed(cut(violations), after).map((each) => located(each, regions));
  const findings = [...own, ...linted].toSorted(errorsFirst);

  const fault = after.findings.find(({ severity }) => severity === 'error');
  // The runtime has rules of its own for a rollback under the policy.
  const breach =
    target === undefined &&
    after.settings.settings.policy?.enforce &&
    linted.find(({ severity }) => severity === 'error');
  let refusal: string | null = null;
  if (fault) refusal = `the result is not valid: ${findingText(fault)}`;
  else if (breach) refusal = `the policy is enforced, so the runtime would reject this: ${findingText(breach)}`;
  else if (changes.size === 0) refusal = 'this changes nothing';
  const { findings: _listedAbove, ...shown } = cutPlan(plan);
  return {
    refusal,
    findings: cut(findings),
    findingCount: own.length + violations.length,
    plan: shown,
    message: shorten(printable(subjectOf(edits, hasErrors(after.findings) ? [] : plan.added, target)), LONGEST_SUBJECT),
  };
}

function located(finding: Finding, regions: Draft['regions']): EditFinding {
  const region = regions.findLast(({ file, line }) => file === finding.file && line <= finding.line);
  if (!region) return finding;
  const { edit, shifts } = region;
  const [line, shift] = [finding.line - region.line + 1, shifts[finding.line - region.line]];
  if (shift !== undefined) return { ...finding, at: { edit, line, column: Math.max(finding.column - shift, 1) } };
  // A quote or a bracket that is left open is noticed only further on.
  return finding.rule === 'config/syntax' ? { ...finding, at: { edit, line: shifts.length, column: 1 } } : finding;
}

/** It names no value, since one may be a credential. */
function subjectOf([edit, ...others]: Edit[], added: string[], target: string | undefined): string {
  const named = (ids: string[]): string => (ids.length > 3 ? plural(ids.length, 'task') : someOf(ids));
  if (!edit || others.length > 0) return 'Edit the tasks';
  if (edit.op === 'rollback') return rollbackSubject(target ?? '', edit.id);
  if (edit.op === 'create') return `Add ${named(added) || 'a task'}`;
  if (edit.op === 'edit') return `Edit ${edit.id}`;
  const ids = named([...new Set(edit.ids)]);
  if (edit.op === 'set') return `${edit.value === null ? 'Unset' : 'Set'} ${edit.path} of ${ids}`;
  return `${{ enable: 'Enable', disable: 'Disable', delete: 'Delete' }[edit.op]} ${ids}`;
}
