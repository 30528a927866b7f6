import { statSync } from 'node:fs';
import { blockOf } from '../src/history/block.ts';
import { compaction } from '../src/history/compaction.ts';
import { agedRunTable } from '../src/history/run-table.ts';
import { migrate } from '../src/store/migrations.ts';
import { insertRuns } from '../src/store/runs.ts';
import { openSqlite } from '../src/store/sqlite.ts';
import { Upkeep } from '../src/store/upkeep.ts';
import { DAY, HOUR } from '../src/time/duration.ts';
import type { Range } from '../src/time/range.ts';
import { pastOf, type PastTask } from './past.ts';

export interface Filled {
  runs: number;
  bytes: number;
  /** Of compaction alone, on all threads. */
  cpuMicrosecondsPerRun: number;
}

const RUNS_IN_A_BLOCK = 12_000;

/**
 * The last two days go the way that a runtime's do, as rows that are compacted each hour. Earlier ones are written as
 * the blocks that this would leave, which takes minutes instead of hours.
 */
export async function fill(file: string, tasks: PastTask[], { from, to }: Range): Promise<Filled> {
  const db = openSqlite(file);
  await migrate(db);
  const pasts = tasks.map((task) => ({ ...task, runsIn: pastOf(task) }));
  const recent = Math.max(from, to - 2 * DAY);
  let [old, compacted, cpu] = [0, 0, 0];
  for (const { id, period, runsIn } of pasts) {
    for (let at = from; at < recent; at += period * RUNS_IN_A_BLOCK) {
      const runs = runsIn({ from: at, to: Math.min(recent, at + period * RUNS_IN_A_BLOCK) });
      if (runs.length > 0)
        await db
          .insertInto('blocks')
          .values({ task: id, ...blockOf(agedRunTable(runs)) })
          .execute();
      old += runs.length;
    }
  }
  for (let at = recent; at < to; at += HOUR) {
    const runs = pasts.flatMap(({ runsIn }) => runsIn({ from: at, to: Math.min(to, at + HOUR) }));
    await db.transaction().execute((transaction) => insertRuns(transaction, runs));
    const before = process.cpuUsage();
    await compaction(new Upkeep(db))(() => Promise.resolve());
    const { user, system } = process.cpuUsage(before);
    [compacted, cpu] = [compacted + runs.length, cpu + user + system];
  }
  await db.destroy();
  return { runs: old + compacted, bytes: statSync(file).size, cpuMicrosecondsPerRun: cpu / compacted };
}
