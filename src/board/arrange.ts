/** Which tasks the board shows, and in what order. It is asked every few seconds, so it sorts little. */
import { urgencyOf } from '../config/effective.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import type { Roster } from '../engine/roster.ts';
import { isLive, targetOf, type Task } from '../engine/task.ts';
import { probes } from '../probes/registry.ts';
import { own } from '../schema/data.ts';
import { conditionOf, CONDITIONS, isWrong, noCounts, type Condition, type Counts } from './condition.ts';

export interface Filter {
  /** Words that must all be in its id, name, kind, owners or tags, in any case. */
  search?: string | undefined;
  /** Each reads `key=value`, or `key=` for a task without that tag. A task needs one of the values of every key. */
  tag?: string[] | undefined;
  /** The primary one. Empty for none. */
  owner?: string | undefined;
  alert?: 'firing' | 'held' | undefined;
  show?: Condition | 'wrong' | undefined;
}

export interface Group {
  /** Null for the tasks that have none. */
  value: string | null;
  counts: Counts;
  tasks: Task[];
}

const searchTexts = new WeakMap<TaskSpec, string>();
const byName = new Intl.Collator('en', { numeric: true });

/** Gives a function that lists the tasks by name, and sorts again only when one has changed. */
export function inNameOrder(roster: Roster): () => readonly Task[] {
  let [version, sorted]: [number?, Task[]?] = [];
  return () => {
    if (sorted && version === roster.version) return sorted;
    version = roster.version;
    return (sorted = roster
      .tasks()
      .toSorted(({ spec: a }, { spec: b }) => byName.compare(a.name ?? a.id, b.name ?? b.id)));
  };
}

export function conditionOfTask(task: Task): Condition {
  const { state, life, fault } = task;
  const { health, failures } = state;
  return conditionOf({ targetState: targetOf(task), health, failures, pause: life.pause, fault });
}

/** The counts take no notice of `show`, so that they say what each choice of it would give. */
export function arrange(all: readonly Task[], filter: Filter): { counts: Counts; tasks: Task[] } {
  const [counts, isWanted] = [noCounts(), matcherOf(filter)];
  const found = new Map(CONDITIONS.map((condition): [Condition, Task[]] => [condition, []]));
  for (const task of all) if (isLive(task) && isWanted(task)) found.get(conditionOfTask(task))?.push(task);
  let tasks: Task[] = [];
  for (const [condition, some] of found) {
    counts[condition] = some.length;
    const isShown = filter.show === 'wrong' ? isWrong(condition) : (filter.show ?? condition) === condition;
    if (isShown) tasks = tasks.concat(isWrong(condition) ? mostPressingFirst(some) : some);
  }
  return { counts, tasks };
}

/** `by` is `owner` or `tag:KEY`. The group with the worst task comes first. */
export function grouped(arranged: Task[], by: string): Group[] {
  const groups = new Map<string | null, Group & { rank: number }>();
  const key = by.slice('tag:'.length);
  for (const task of arranged) {
    const value = (by === 'owner' ? task.spec.owner?.primary : own(task.spec.tags, key)) ?? null;
    const condition = conditionOfTask(task);
    let group = groups.get(value);
    if (!group) {
      const rank = CONDITIONS.indexOf(isWrong(condition) ? condition : 'up');
      groups.set(value, (group = { value, counts: noCounts(), tasks: [], rank }));
    }
    group.counts[condition]++;
    group.tasks.push(task);
  }
  return [...groups.values()].toSorted(
    (a, b) =>
      a.rank - b.rank ||
      Number(a.value === null) - Number(b.value === null) ||
      byName.compare(a.value ?? '', b.value ?? ''),
  );
}

/** What has paged and nobody has taken, then what somebody has, then what waits, such as behind its root cause. */
function mostPressingFirst(tasks: Task[]): Task[] {
  const ranked = tasks.map((task) => {
    const { alert } = task.state;
    const attention = !alert || alert.held ? 2 : alert.ack ? 1 : 0;
    return { task, rank: attention * 10 + urgencyOf(task.spec) };
  });
  return ranked.toSorted((a, b) => a.rank - b.rank).map(({ task }) => task);
}

function matcherOf({ search = '', tag = [], owner, alert }: Filter): (task: Task) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const valuesByKey = new Map<string, string[]>();
  for (const pair of tag) {
    const [key = '', ...value] = pair.split('=');
    valuesByKey.set(key, [...(valuesByKey.get(key) ?? []), value.join('=')]);
  }
  const tags = [...valuesByKey];
  return ({ spec, state }) =>
    (alert === undefined || (state.alert !== undefined && (state.alert.held ? 'held' : 'firing') === alert)) &&
    (owner === undefined || (spec.owner?.primary ?? '') === owner) &&
    tags.every(([key, values]) => values.includes(own(spec.tags, key) ?? '')) &&
    words.every((word) => searchTextOf(spec).includes(word));
}

function searchTextOf(spec: TaskSpec): string {
  let text = searchTexts.get(spec);
  if (text !== undefined) return text;
  const tags = Object.entries(spec.tags ?? {}).map((pair) => pair.join('='));
  text = [spec.id, spec.name, probes.chosenBy(spec).name, spec.owner?.primary, spec.owner?.backup, ...tags]
    .join('\n')
    .toLowerCase();
  searchTexts.set(spec, text);
  return text;
}
