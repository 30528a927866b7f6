import { isDeepStrictEqual } from 'node:util';
import { probes } from '../probes/registry.ts';
import { isMap, own } from '../schema/data.ts';
import type { Schema } from '../schema/fields.ts';
import { pathText, type Path } from '../schema/problem.ts';
import { parseSize } from '../text/size.ts';
import { parseDuration } from '../time/duration.ts';
import { specOf, type Definition } from './revision.ts';
import { withoutContents } from './scripts.ts';
import { taskSchema, type TaskSpec } from './task-schema.ts';

export interface FieldChange {
  path: string;
  /** Null when the field is not set and has no built-in default. */
  from: unknown;
  to: unknown;
}

export interface TaskChange {
  id: string;
  fields: FieldChange[];
}

export interface TaskDiff {
  added: string[];
  removed: string[];
  changed: TaskChange[];
}

/** By id, on the resolved tasks. A move to another file, a new spelling or a default written out is no change. */
export function diffTasks(before: Iterable<Definition>, after: Iterable<Definition>): TaskDiff {
  const remaining = new Map<string, Definition>();
  for (const task of before) remaining.set(task.id, task);
  const added: string[] = [];
  const changed: TaskChange[] = [];
  for (const task of after) {
    const old = remaining.get(task.id);
    remaining.delete(task.id);
    const fields = old && old.json !== task.json ? diffSpecs(specOf(old), specOf(task)) : [];
    if (!old) added.push(task.id);
    else if (fields.length > 0) changed.push({ id: task.id, fields });
  }
  return { added, removed: [...remaining.keys()], changed };
}

const COMPARED: Schema = { ...taskSchema, properties: { ...taskSchema.properties, scripts: { type: 'object' } } };

const PROBE_HOLDERS = new Set([...probes.names, 'fallback']);

export function diffSpecs(before: TaskSpec | undefined, after: TaskSpec): FieldChange[] {
  const others = { id: undefined, tests: undefined };
  return diffFields(
    COMPARED,
    { ...(before && withoutContents(before)), ...others },
    { ...withoutContents(after), ...others },
  );
}

export function diffFields(schema: Schema, before: unknown, after: unknown, path: Path = []): FieldChange[] {
  const [from, to] = [before === undefined ? schema.default : before, after === undefined ? schema.default : after];
  if (isDeepStrictEqual(meaning(schema, from, path), meaning(schema, to, path))) return [];
  const isMapOrUnset = (value: unknown): boolean => isMap(value) || (value === undefined && schema.type === 'object');
  if (!isMapOrUnset(from) || !isMapOrUnset(to)) return [{ path: pathText(path), from: from ?? null, to: to ?? null }];
  const [fromMap, toMap] = [isMap(from) ? from : {}, isMap(to) ? to : {}];
  const changes = [...new Set([...Object.keys(fromMap), ...Object.keys(toMap)])].flatMap((key) => {
    const field = own(schema.properties, key) ?? (schema.additionalProperties || {});
    return diffFields(field, own(fromMap, key), own(toMap, key), [...path, key]);
  });
  // In a probe an empty map says something, as `heartbeat: {}` and `tls: {}` do.
  const isSwitched = isMap(from) !== isMap(to) && schema.properties && PROBE_HOLDERS.has(String(path[0]));
  return isSwitched && changes.length === 0 ? [{ path: pathText(path), from: from ?? null, to: to ?? null }] : changes;
}

/** Left out, these lists take their items from elsewhere, which an empty one does not. */
const INHERITING_LISTS = /^(alerts\.(default|engine)|fallback\.expect|monitors\.\w+\.(notify|activeHours))$/;

function meaning(schema: Schema, value: unknown, path: Path): unknown {
  if (schema.type === 'array') return value ?? (INHERITING_LISTS.test(path.join('.')) ? undefined : []);
  if (typeof value !== 'string') return value;
  if (schema.title?.startsWith('duration') && value !== 'off') return parseDuration(value);
  return schema.title === 'size' ? parseSize(value) : value;
}

const JUDGING_FIELDS = new Set([...probes.names, 'scripts', 'expect', 'warnIf']);

/** Whether earlier runs no longer say anything about the task. */
export function touchesProbe(fields: readonly FieldChange[]): boolean {
  return fields.some(({ path }) => JUDGING_FIELDS.has(path.replace(/[.[].*/s, '')));
}

/** The same for two tasks that make the same request, in whatever order its fields are written. */
export function probeIdentity(task: TaskSpec): string {
  const { name, spec } = probes.chosenBy(task);
  return name + JSON.stringify(withSortedKeys(spec));
}

function withSortedKeys(value: unknown): unknown {
  return isMap(value)
    ? Object.keys(value)
        .toSorted()
        .map((key) => [key, withSortedKeys(value[key])])
    : value;
}

export function idsIn({ added, removed, changed }: TaskDiff): string[] {
  return [...added, ...removed, ...changed.map(({ id }) => id)];
}
