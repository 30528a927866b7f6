/** Plans and changes at a size that a reply can carry, however many tasks a template reaches. */
import type { FieldChange } from '../config/diff.ts';
import type { Finding } from '../config/finding.ts';
import { cut, type Cut } from '../text/cut.ts';
import { shorten } from '../text/words.ts';
import type { PagingChange } from './paging.ts';
import type { Plan } from './plan.ts';

/** The most of each thing that is shown. */
export type Bounds = Record<'ids' | 'tasks' | 'fields' | 'findings' | 'characters', number>;

export const SUMMARY: Bounds = { ids: 10, tasks: 5, fields: 10, findings: 5, characters: 200 };
export const DETAIL: Bounds = { ids: 200, tasks: 100, fields: 20, findings: 100, characters: 500 };

const LONGEST_MESSAGE = 1000;

/** A renamed task is neither added nor removed. */
export interface CutChanges {
  added: Cut<string>;
  removed: Cut<string>;
  renamed: Cut<{ from: string; to: string; fields: Cut<FieldChange> }>;
  changed: Cut<{ id: string; fields: Cut<FieldChange> }>;
  settings: Cut<FieldChange>;
}

export interface CutPlan extends CutChanges, Pick<Plan, 'checksPerSecond' | 'isMassRemoval'> {
  paging: Cut<Pick<PagingChange, 'kind' | 'name'> & Record<'starts' | 'stops', Cut<string>>>;
  findings: Cut<Finding>;
}

/** Credentials must have been hidden already: half of one is no longer recognised. */
export function cutChanges(changes: Pick<Plan, keyof CutChanges>, most: Bounds): CutChanges {
  const { added, removed, renamed, changed, settings } = changes;
  const joined = new Set(renamed.flatMap(({ from, to }) => [from, to]));
  const cutIds = (ids: string[]): Cut<string> =>
    cut(
      ids.filter((id) => !joined.has(id)),
      most.ids,
    );
  const cutFields = (fields: FieldChange[], count: number): Cut<FieldChange> =>
    cut(fields, count, ({ path, from, to }) => ({
      path: shorten(path, most.characters),
      from: cutValue(from, most.characters),
      to: cutValue(to, most.characters),
    }));
  return {
    added: cutIds(added),
    removed: cutIds(removed),
    renamed: cut(renamed, most.tasks, ({ from, to, fields }) => ({ from, to, fields: cutFields(fields, most.fields) })),
    changed: cut(changed, most.tasks, ({ id, fields }) => ({ id, fields: cutFields(fields, most.fields) })),
    settings: cutFields(settings, most.ids),
  };
}

export function cutPlan(plan: Plan): CutPlan {
  return {
    ...cutChanges(plan, DETAIL),
    paging: cut(plan.paging, DETAIL.tasks, ({ kind, name, starts, stops }) => ({
      kind,
      name,
      starts: cut(starts, SUMMARY.ids),
      stops: cut(stops, SUMMARY.ids),
    })),
    checksPerSecond: plan.checksPerSecond,
    isMassRemoval: plan.isMassRemoval,
    findings: cutFindings(plan.findings, DETAIL),
  };
}

export function cutFindings(findings: Finding[], most: Bounds): Cut<Finding> {
  return cut(findings, most.findings, (finding) => ({
    ...finding,
    message: shorten(finding.message, LONGEST_MESSAGE),
    help: finding.help && shorten(finding.help, LONGEST_MESSAGE),
  }));
}

/** A list or a map that is too long becomes the start of its JSON. */
function cutValue(value: unknown, length: number): unknown {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.length > length ? shorten(text, length) : value;
}
