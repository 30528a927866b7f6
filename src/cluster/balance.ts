/** Who should have which task. Pure. */
import { hashId } from '../engine/slots.ts';

export interface Placed {
  task: string;
  worker: string | null;
}

/**
 * The fewest moves that leave each of `workers` within one task of every other. What has no worker, or one that is not
 * among them, always moves. Of two that could have a task more, that with less `loadOf` gets it.
 */
export function balance<Item extends Placed>(
  items: Item[],
  workers: string[],
  loadOf: (worker: string) => number,
): Map<Item, string> {
  const holdings = new Map<string | null, Item[]>(workers.map((worker) => [worker, []]));
  let loose: Item[] = [];
  for (const item of items) (holdings.get(item.worker) ?? loose).push(item);
  const least = Math.floor(items.length / workers.length);
  const isOver = (worker: string): number => Number((holdings.get(worker)?.length ?? 0) > least);
  const shares = workers
    .toSorted((a, b) => isOver(b) - isOver(a) || loadOf(a) - loadOf(b) || (a < b ? -1 : 1))
    .map((worker, i) => ({
      worker,
      held: holdings.get(worker) ?? [],
      due: least + Number(i < items.length % workers.length),
    }));
  for (const { held, due } of shares) if (held.length > due) loose = loose.concat(shuffled(held).slice(due));

  const moves = new Map<Item, string>();
  loose = shuffled(loose);
  for (const { worker, held, due } of shares)
    for (const item of loose.splice(0, Math.max(0, due - held.length))) moves.set(item, worker);
  return moves;
}

/** Tasks with like ids have like schedules and targets, and should not end up together. */
function shuffled<Item extends Placed>(items: Item[]): Item[] {
  return items
    .map((item) => ({ item, hash: hashId(`${item.task} `) }))
    .toSorted((a, b) => a.hash - b.hash)
    .map(({ item }) => item);
}
