import { isLive, type Task } from '../engine/task.ts';

const MOST_KEYS = 50;
const MOST_VALUES = 200;

type Tally = Map<string, number>;

/** What the board can be filtered and grouped by. Where there are too many, the commonest are kept. */
export function facetsOf(tasks: readonly Task[]) {
  const [owners, keys]: [Tally, Tally] = [new Map(), new Map()];
  const values = new Map<string, Tally>();
  for (const { spec } of tasks.filter(isLive)) {
    if (spec.owner?.primary !== undefined) count(owners, spec.owner.primary);
    for (const [key, value] of Object.entries(spec.tags ?? {})) {
      count(keys, key);
      values.set(key, count(values.get(key), value));
    }
  }
  return {
    owners: commonest(owners, MOST_VALUES),
    tags: commonest(keys, MOST_KEYS).map((key) => ({ key, values: commonest(values.get(key), MOST_VALUES) })),
  };
}

export type Facets = ReturnType<typeof facetsOf>;

function count(tally: Tally | undefined, name: string): Tally {
  return (tally ?? new Map<string, number>()).set(name, (tally?.get(name) ?? 0) + 1);
}

function commonest(tally: Tally | undefined, most: number): string[] {
  return [...(tally ?? [])]
    .toSorted(([, a], [, b]) => b - a)
    .slice(0, most)
    .map(([name]) => name)
    .toSorted();
}
