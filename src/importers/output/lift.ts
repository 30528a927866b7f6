/** Moves what tasks share into defaults and templates. Every task resolves to what it was. */
import { isMap, valueAt, type DataMap } from '../../schema/data.ts';
import { groupsOf } from '../groups.ts';
import { Names, slug } from '../ids.ts';

export interface Liftable {
  task: DataMap;
  kind: string;
  group?: string | undefined;
  template?: string | undefined;
}

const SHARED = ['owner', 'tags', 'every', 'timezone', 'timeout', 'retry', 'concurrency', 'alert'];
/** What a reader looks for in the task itself. */
const OWN = new Set(['id', 'name', 'cron', 'enabled', 'steps']);
const TARGET = new Set(['url', 'host', 'port']);
const FEWEST_MEMBERS = 2;
const FEWEST_VALUES = 2;
const MANY_MEMBERS = 5;
const LONG_ASSERTION = 50;

/** Changes the tasks in place, and gives the settings that they now rely on. */
export function lift(checks: Liftable[]): { vars: DataMap; defaults: DataMap; templates: DataMap } {
  const defaults = liftDefaults(checks.map(({ task }) => task));
  const [templates, names] = [new Map<string, DataMap>(), new Names()];
  // Tasks with the same assertions first, and then what the rest of each kind have in common.
  liftTemplates(
    groupsOf(checks, ({ kind, template, task }) => JSON.stringify([kind, template, task['expect']])),
    templates,
    names,
  );
  const rest = checks.filter(({ task }) => task['extends'] === undefined);
  liftTemplates(
    groupsOf(rest, ({ kind, template }) => JSON.stringify([kind, template])),
    templates,
    names,
  );
  const vars = liftStatusTests([...templates.values(), ...checks.map(({ task }) => task)]);
  return { vars, defaults, templates: Object.fromEntries(templates) };
}

/** Lists of assertions do not merge, so a long one that stands in many lists becomes a var. */
function liftStatusTests(holders: DataMap[]): DataMap {
  const [vars, names]: [DataMap, Names] = [{}, new Names('')];
  const lists = holders.map((holder) => holder['expect']).filter((list): list is unknown[] => Array.isArray(list));
  for (const group of groupsOf(lists, ([first]) => String(first))) {
    const test = String(group[0]?.[0]);
    if (group.length < FEWEST_MEMBERS || test.length < LONG_ASSERTION || !/^\(?status /.test(test)) continue;
    const name = names.claim('acceptedStatus');
    vars[name] = test;
    for (const list of group) list[0] = `\${{ vars.${name} }}`;
  }
  return vars;
}

function liftDefaults(tasks: DataMap[]): DataMap {
  const defaults: DataMap = {};
  for (const field of SHARED) {
    const concerned = tasks.filter((task) => bearsOn(field, task));
    const sample = concerned[0]?.[field];
    for (const path of isMap(sample) ? Object.keys(sample).map((key) => [field, key]) : [[field]]) {
      const values = concerned.map((task) => JSON.stringify(valueAt(task, path)) as string | undefined);
      // A task that lacks the value would have to unset it.
      if (values.includes(undefined)) continue;
      const [commonest = []] = groupsOf(concerned, (_, i) => values[i] ?? '').toSorted((a, b) => b.length - a.length);
      if (commonest.length < FEWEST_MEMBERS || commonest.length * 2 <= concerned.length) continue;
      // A tag of most tasks would be wrong for the next one that someone adds.
      if (field === 'tags' && commonest.length < concerned.length) continue;
      const [, key] = path;
      const value = valueAt(commonest[0], path);
      const part = { [field]: key === undefined ? value : { [key]: value } };
      const earlier = defaults[field];
      defaults[field] = key === undefined ? value : { ...(isMap(earlier) && earlier), [key]: value };
      for (const task of commonest) subtract(task, part);
    }
  }
  return defaults;
}

/** Whether inheriting the field could change what the task does. */
function bearsOn(field: string, task: DataMap): boolean {
  if (['timeout', 'retry', 'concurrency'].includes(field)) return !('heartbeat' in task);
  return field !== 'alert' || valueAt(task, ['alert', 'enabled']) !== false;
}

function liftTemplates(groups: Liftable[][], templates: Map<string, DataMap>, names: Names): void {
  for (const members of groups.toSorted((a, b) => b.length - a.length)) {
    const [first] = members;
    if (!first || members.length < FEWEST_MEMBERS) continue;
    const shared = members.reduce((part, { task }) => common(part, task), sharable(first));
    // Each member spends a line on naming the template.
    if (!hasKeys(shared) || (countValues(shared) < FEWEST_VALUES && members.length < MANY_MEMBERS)) continue;
    const group = members.every((each) => each.group === first.group) ? (first.group ?? '') : '';
    const usual = slug(first.template ?? `${group} ${first.kind}`) || first.kind;
    const name = names.claim(templates.has(usual) ? slug(`like ${String(first.task['id'])}`) : usual);
    templates.set(name, shared);
    for (const member of members) {
      subtract(member.task, shared);
      const { id, name: title, ...rest } = member.task;
      member.task = { id, name: title, extends: name, ...rest };
    }
  }
}

function sharable({ task, kind }: Liftable): DataMap {
  const without = (map: DataMap, keys: Set<string>) =>
    Object.fromEntries(Object.entries(map).filter(([key]) => !keys.has(key)));
  const part = structuredClone(without(task, OWN));
  const probe = part[kind];
  if (isMap(probe)) part[kind] = without(probe, TARGET);
  return part;
}

function hasKeys(value: unknown): value is DataMap {
  return isMap(value) && Object.keys(value).length > 0;
}

/** Maps merge when a config loads, so they are compared key by key. Lists are compared whole. */
function common(part: DataMap, task: DataMap): DataMap {
  const entries = Object.entries(part).flatMap(([key, value]): [string, unknown][] => {
    const other = task[key];
    if (!hasKeys(value) || !isMap(other)) return JSON.stringify(value) === JSON.stringify(other) ? [[key, value]] : [];
    const inner = common(value, other);
    return hasKeys(inner) ? [[key, inner]] : [];
  });
  return Object.fromEntries(entries);
}

function subtract(task: DataMap, part: DataMap): void {
  for (const [key, value] of Object.entries(part)) {
    const held = task[key];
    if (hasKeys(value) && isMap(held)) subtract(held, value);
    if (!hasKeys(held)) delete task[key];
  }
}

function countValues(value: unknown): number {
  if (!hasKeys(value) && !Array.isArray(value)) return 1;
  return Object.values<unknown>(value).reduce<number>((sum, item) => sum + countValues(item), 0);
}
