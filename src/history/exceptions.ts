import { runId, type Run } from '../engine/run.ts';
import type { Exception } from '../probes/heartbeat/report.ts';
import { parseOwnJson } from '../schema/data.ts';
import { rfc3339 } from '../time/clock.ts';
import type { Range } from '../time/range.ts';
import type { History } from './history.ts';

export interface ExceptionQuery {
  range: Range;
  /** Words that must all be in it, in any case. */
  search: string;
  /** Only those whose position sorts before this. */
  before: string | undefined;
  limit: number;
}

export interface ExceptionView extends Exception {
  task: string;
  run: string;
  at: string;
  commit: string | null;
}

export interface FoundException {
  /** Sorts by time, and starts with that. */
  position: string;
  view: ExceptionView;
}

const TIME_DIGITS = 15;

export const POSITION_PATTERN = `^\\d{${TIME_DIGITS}}-[a-z0-9._-]+$`;

/** Newest first, across tasks. */
export async function findExceptions(
  history: History,
  ids: string[],
  query: ExceptionQuery,
): Promise<FoundException[]> {
  const { search, before, limit } = query;
  const words = search.toLowerCase().split(/\s+/);
  const isWanted = ({ position, view: { type, message, stack } }: FoundException): boolean => {
    const text = `${type}\n${message}\n${stack}`.toLowerCase();
    return (before === undefined || position < before) && words.every((word) => text.includes(word));
  };
  const range = { ...query.range, to: Math.min(query.range.to, before === undefined ? Infinity : timeOf(before) + 1) };
  let found: FoundException[] = [];
  for (const id of ids) {
    for await (const runs of history.runs([id], { range, first: 'newest', withExceptions: true, size: 100 })) {
      found = [...found, ...runs.flatMap(exceptionsOf).filter(isWanted)]
        .toSorted((a, b) => (a.position < b.position ? 1 : -1))
        .slice(0, limit);
      const oldest = found[limit - 1];
      if (!oldest) continue;
      range.from = timeOf(oldest.position);
      if ((runs.at(-1)?.scheduledAt ?? 0) < range.from) break;
    }
  }
  return found;
}

function exceptionsOf(run: Run): FoundException[] {
  const { task, scheduledAt, commit, details } = run;
  const { exceptions = [] } = parseOwnJson<{ exceptions?: Exception[] }>(details);
  return exceptions.map((exception, i) => ({
    // Those of one run keep the job's order.
    position: `${String(scheduledAt).padStart(TIME_DIGITS, '0')}-${task}-${run.execution}-${999 - i}`,
    view: { task, run: runId(run), at: rfc3339(scheduledAt), commit, ...exception },
  }));
}

function timeOf(position: string): number {
  return Number(position.slice(0, TIME_DIGITS));
}
