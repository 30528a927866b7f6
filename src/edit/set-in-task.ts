/** What setting a field means for a task that also inherits some. */
import type { LoadedTask } from '../config/load-tasks.ts';
import { isMapping } from '../config/yaml/spelt.ts';
import { valueAt } from '../schema/data.ts';
import { fieldValue, type FieldValue } from './field-value.ts';
import { EditRefusal } from './refusal.ts';
import { withField, withoutField } from './set-field.ts';

/** The fields that cannot stand beside another. */
const DISPLACED = new Map([
  ['every', ['cron', 'timezone']],
  ['cron', ['every']],
]);
const [NULL, TRUE, FALSE] = [fieldValue('null'), fieldValue('true'), fieldValue('false')];

/** A tag's name may have dots in it. */
export function fieldPath(dotted: string): string[] {
  const path = dotted.startsWith('tags.') ? ['tags', dotted.slice('tags.'.length)] : dotted.split('.');
  if (path.some((key) => /^$|^<<$|^__proto__$|[[\]\p{Cc}]/u.test(key)))
    throw new EditRefusal(400, 'the path must be names joined by dots, as in owner.primary; a list is set whole');
  if (path[0] === 'id' || path[0] === 'matrix')
    throw new EditRefusal(400, `${path[0]} decides which tasks there are, so change it in the task's text`);
  return path;
}

/** Whether setting the path may show as a change of this field. */
export function mayChange(path: string[], field: string): boolean {
  const [set, [first = '']] = [path.join('.'), path];
  if (first === 'extends' || `${field}.`.startsWith(`${set}.`) || set.startsWith(`${field}.`)) return true;
  return DISPLACED.get(set)?.includes(field) === true || /^scripts\b/.test(field);
}

export function withValue(text: string, task: LoadedTask, path: string[], value: FieldValue | null): string {
  const written = task.layers[0].value;
  const unset = (from: string, field: string[]): string =>
    withoutField(from, field, written) ?? withField(from, field, NULL, written);
  if (value === null || value.data === null)
    return inherited(task, path) === undefined ? unset(text, path) : withField(text, path, NULL, written);
  const displaced = DISPLACED.get(path.join('.')) ?? [];
  return displaced.reduce((from, field) => unset(from, [field]), withField(text, path, value, written));
}

/** Enabling takes the line out again, unless the task would then inherit being disabled. */
export function withEnabled(text: string, task: LoadedTask, isEnabled: boolean): string {
  const [path, written] = [['enabled'], task.layers[0].value];
  const bare = isEnabled && (inherited(task, path) ?? true) === true ? withoutField(text, path, written) : undefined;
  return bare ?? withField(text, path, isEnabled ? TRUE : FALSE, written);
}

/** From the nearest template or the defaults. A reference on the way stands for what may be inside it. */
function inherited({ layers: [, ...others] }: LoadedTask, path: string[]): unknown {
  for (const { value } of others) {
    const found = path.reduce<unknown>((inner, key) => (isMapping(inner) ? valueAt(inner, [key]) : inner), value);
    if (found !== undefined) return found ?? undefined;
  }
  return undefined;
}
