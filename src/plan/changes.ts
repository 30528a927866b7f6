import { majorityOf } from '../cluster/quorum.ts';
import { diffFields, diffSpecs, diffTasks, type FieldChange, type TaskDiff } from '../config/diff.ts';
import type { LoadedTask } from '../config/load-tasks.ts';
import { definitionOf } from '../config/revision.ts';
import { settingsSchema, type Settings } from '../config/settings-schema.ts';
import { type TaskSpec } from '../config/task-schema.ts';
import { credentialRedactor, credentialsOfSettings, credentialsOfTask, type Credential } from '../lint/credentials.ts';
import { mapStrings } from '../schema/data.ts';

/** The runtime's own diff, fit to show: credentials that were committed by mistake are hidden. */
export function taskChanges(before: LoadedTask[], after: LoadedTask[]): TaskDiff {
  const [was, is] = [new Set(before), new Set(after)];
  const [old, fresh] = [before.filter((task) => !is.has(task)), after.filter((task) => !was.has(task))];
  const diff = diffTasks(old.map(definitionOf), fresh.map(definitionOf));
  const [oldById, freshById] = [byId(old), byId(fresh)];
  const credentialsOf = (id: string): Credential[] =>
    [oldById.get(id), freshById.get(id)].flatMap((task) => (task ? credentialsOfTask(task.spec) : []));
  return {
    ...diff,
    changed: diff.changed.map(({ id, fields }) => ({
      id,
      fields: hidden(withQuorum(fields, oldById.get(id)?.spec, freshById.get(id)?.spec), credentialsOf(id)),
    })),
  };
}

/** Between two tasks whatever their ids. With nothing before, it lists what the task sets. */
export function fieldChanges(before: TaskSpec | undefined, after: TaskSpec): FieldChange[] {
  return hidden(withQuorum(diffSpecs(before, after), before, after), [
    ...credentialsOfTask(before ?? after),
    ...credentialsOfTask(after),
  ]);
}

export function settingsChanges(before: Settings, after: Settings): FieldChange[] {
  return hidden(diffFields(settingsSchema, before, after), [before, after].flatMap(credentialsOfSettings));
}

export function byId(tasks: LoadedTask[]): Map<string, LoadedTask> {
  return new Map(tasks.map((task) => [task.id, task]));
}

/** Shows the quorum in force, since a change of `locations` moves one that is left out. */
function withQuorum(fields: FieldChange[], before: TaskSpec | undefined, after: TaskSpec | undefined): FieldChange[] {
  if (!fields.some(({ path }) => path === 'locations' || path === 'quorum')) return fields;
  const [from, to] = [quorumOf(before), quorumOf(after)];
  const others = fields.filter(({ path }) => path !== 'quorum');
  if (from === to) return others;
  return others.toSpliced(others.findIndex(({ path }) => path === 'locations') + 1, 0, { path: 'quorum', from, to });
}

function quorumOf({ quorum, locations = [] }: Partial<TaskSpec> = {}): number | string | null {
  return quorum ?? (locations.length > 1 ? `${majorityOf(locations)} (a majority)` : null);
}

function hidden(fields: FieldChange[], credentials: Credential[]): FieldChange[] {
  if (credentials.length === 0) return fields;
  const redact = credentialRedactor(credentials);
  return fields.map(({ path, ...values }) => ({ path, ...mapStrings(values, redact) }));
}

export interface Rename {
  from: string;
  to: string;
  fields: FieldChange[];
}

/** The added and removed tasks that `previousIds` joins: the new task's, or the old one's when a rename is reverted. */
export function renamesIn(
  { added, removed }: TaskDiff,
  before: Map<string, LoadedTask>,
  after: Map<string, LoadedTask>,
): Rename[] {
  const gone = new Set(removed);
  const reverted = new Map(
    removed.flatMap((id) => before.get(id)?.spec.previousIds?.map((former) => [former, id] as const) ?? []),
  );
  return added.flatMap((to) => {
    const spec = after.get(to)?.spec;
    const from = spec?.previousIds?.find((id) => gone.has(id)) ?? reverted.get(to);
    return spec && from !== undefined && gone.delete(from)
      ? { from, to, fields: fieldChanges(before.get(from)?.spec, spec) }
      : [];
  });
}
