import type { Work } from '../runtime/jobs.ts';
import type { BlockSize, Upkeep } from '../store/upkeep.ts';
import { messageOf } from '../text/errors.ts';
import { blockOf } from './block.ts';
import { unpack } from './packing.ts';
import { agedRunTable } from './run-table.ts';
import { joined } from './table.ts';

/** A task's latest runs stay as they are, with all that they said. */
const KEPT_WHOLE = 20;
/** Fewer would not pay for a block's header, unless they are as large as this together. */
const LEAST_IN_A_BLOCK = 200;
const ENOUGH_BYTES = 500_000;
/** Blocks under each of these weights are merged once they reach it together, so a run is packed about three times. */
const SIZES = [12_000, 1500];
const TASKS_AT_ONCE = 50;

/** A task that cannot be compacted fails the round, but only after the others have had their turn. */
export function compaction(upkeep: Upkeep): Work {
  return async (rest) => {
    let failure: Error | undefined;
    let counts = await upkeep.rowCounts('', TASKS_AT_ONCE);
    for (; counts.length > 0; counts = await upkeep.rowCounts(counts.at(-1)?.task ?? '', TASKS_AT_ONCE)) {
      for (const { task, count, bytes } of counts) {
        const least = Math.min(LEAST_IN_A_BLOCK, Math.max(KEPT_WHOLE, (count * ENOUGH_BYTES) / bytes));
        if (count - KEPT_WHOLE < least) continue;
        await compactTask(upkeep, task, count - KEPT_WHOLE, least, rest).catch((error: unknown) => {
          failure ??= new Error(`cannot compact ${task}: ${messageOf(error)}`);
          return rest();
        });
      }
      await rest();
    }
    if (failure) throw failure;
  };
}

async function compactTask(
  upkeep: Upkeep,
  task: string,
  count: number,
  least: number,
  rest: () => Promise<void>,
): Promise<void> {
  for (let left = count; left >= least;) {
    const moved = await upkeep.compact(task, left, (runs) => blockOf(agedRunTable(runs)));
    left = moved === 0 ? 0 : left - moved;
    await rest();
    const since = mergeDue(await upkeep.newestBlocks(task));
    if (since === undefined) continue;
    await upkeep.merge(task, since, (blocks) => blockOf(joined(blocks.map(unpack))));
    await rest();
  }
}

/** Where the blocks that should become one start. */
function mergeDue(newestFirst: BlockSize[]): number | undefined {
  for (const size of SIZES) {
    let total = 0;
    for (const { first_at: start, weight } of newestFirst) {
      if (weight >= size) break;
      if ((total += weight) >= size) return start;
    }
  }
  return undefined;
}
