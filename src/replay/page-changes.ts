/** Which pages a change adds and loses. One that only comes later, in the same trouble, is neither. */
import type { Redact } from '../secrets/redact.ts';
import { printable, shorten } from '../text/words.ts';
import { rfc3339 } from '../time/clock.ts';
import type { Page } from './course.ts';
import type { Examples, TaskReplay } from './result.ts';

const MOST_EXAMPLES = 3;
const LONGEST_REASON = 200;

type PageChanges = Pick<TaskReplay, 'newPages' | 'lostPages' | 'doubtfulPages' | 'longestDelayMs'>;

/** Both lists are in order. */
export function pageChanges(base: Page[], head: Page[], redact: Redact): PageChanges {
  const [added, lost, doubtful]: [Page[], Page[], Page[]] = [[], [], []];
  let [next, longestDelayMs] = [0, 0];
  for (const page of base) {
    let match = head[next];
    for (; match && match.to < page.from; match = head[++next]) added.push(match);
    if (!match || match.from > page.to) {
      lost.push(page);
      continue;
    }
    next++;
    longestDelayMs = Math.max(longestDelayMs, Math.round(match.at - page.at));
    if (match.isInDoubt && !page.isInDoubt) doubtful.push(page);
  }
  return {
    newPages: examplesOf([...added, ...head.slice(next)], redact),
    lostPages: examplesOf(lost, redact),
    doubtfulPages: examplesOf(doubtful, redact),
    longestDelayMs,
  };
}

function examplesOf(pages: Page[], redact: Redact): Examples {
  const longest = pages.toSorted((a, b) => b.to - b.from - (a.to - a.from)).slice(0, MOST_EXAMPLES);
  return {
    count: pages.length,
    examples: longest.map(({ at, from, to, reason }) => ({
      at: rfc3339(at),
      firingMs: Math.round(to - from),
      reason: shorten(printable(redact(reason)), LONGEST_REASON),
    })),
  };
}
