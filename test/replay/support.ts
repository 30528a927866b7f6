import { expect } from 'vitest';
import { planMarkdown, planText } from '../../src/cli/plan-report.ts';
import { pack, unpack } from '../../src/history/packing.ts';
import { agedRunTable } from '../../src/history/run-table.ts';
import { planOf } from '../../src/plan/plan.ts';
import { replay } from '../../src/replay/replay.ts';
import { storedRuns } from '../../src/replay/stored-runs.ts';
import { ALL_TIME } from '../../src/time/range.ts';
import { series } from '../history/support.ts';
import { load, minimal } from '../support/config.ts';

export const TEAM = { channels: { team: { webhook: { url: 'http://hook/team' } } } };

export const asStored = (runs) => storedRuns(unpack(pack(agedRunTable(runs))), ALL_TIME);

/** `base` and `head` are the arguments of `load`. */
export async function replayOf(base, head, runs, { over = '1h', now }: any = {}) {
  const [was, is] = [base, head].map(([tasks, settings]) => load(tasks, { ...TEAM, ...settings }));
  expect([...was.findings, ...is.findings]).toEqual([]);
  const planned = planOf(was, is);
  const asked: string[] = [];
  const read = async (id, take) => {
    asked.push(id);
    const own = runs.filter(({ task }) => task === id);
    take(asStored(own));
    return own.length > 0;
  };
  now ??= Math.max(0, ...runs.map(({ scheduledAt, period }) => scheduledAt + period));
  const result = await replay({ base: was, head: is, planned }, over, read, now);
  return {
    ...result,
    asked,
    task: result.tasks[0],
    pages: [result.base.pages, result.head.pages],
    text: planText(planned, [], result),
    markdown: planMarkdown(planned, [], result),
  };
}

export const unretried = (id, more = {}) => minimal(id, { retry: { times: 0 }, ...more });

/** A change to the fields of one task. */
export const changed = (before, after, runs) => replayOf([unretried('a', before)], [unretried('a', after)], runs);

/** An hour of passing runs, but for those at the minutes given. */
export const hour = (special = {}, usual: any = {}) =>
  series(60, (i) => ({ details: { status: 200 }, ...usual, ...special[i] }));

/** The same at each of the minutes from `first` to `last`. */
export const during = (first, last, run) =>
  Object.fromEntries(Array.from({ length: last - first + 1 }, (_, i) => [first + i, run]));

export const REFUSED = {
  outcome: 'fail',
  reason: 'connection refused',
  details: { errorClass: 'transient', phase: 'connect' },
};

export const unmet = (reason, details: any = { status: 200 }, more = {}) => ({
  outcome: 'fail',
  reason,
  details: { errorClass: 'unknown', phase: 'assert', ...details },
  ...more,
});
