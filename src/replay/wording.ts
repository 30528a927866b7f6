/** A replay in words. As in the rest of a plan, a line's first character says how it is coloured. */
import { plural, printable, someOf } from '../text/words.ts';
import { formatDuration, SECOND } from '../time/duration.ts';
import { isShort, type Counts, type Examples, type Note, type Replay, type Sides, type TaskReplay } from './result.ts';

const MOST_TASKS = 20;
const MOST_NOTES = 40;
const OTHER_MESSAGES = ['warnings', 'reminders', 'escalations'] as const;

/** It holds no text from the config or from a target. */
export function replayHeadline(replay: Replay): string {
  const { over, skipped, tasks, runs, undecidedRuns, isEstimate } = replay;
  if (skipped !== undefined) return `Nothing was replayed, since ${skipped}.`;
  if (tasks.length === 0) return 'There is nothing to replay.';
  if (runs === 0) return 'History cannot tell how often this would have paged.';
  const covered = tasks.reduce((most, { coveredMs }) => Math.max(most, coveredMs), 0);
  const shortfall = isShort(covered, over) ? `, of which history covers ${formatDuration(covered, 1)},` : '';
  const why =
    undecidedRuns > 0
      ? `history cannot judge ${plural(undecidedRuns, 'run')} of ${runs.toLocaleString('en-US')}`
      : 'history cannot judge the whole change';
  return `Over the last ${over}${shortfall} this ${paged(replay)}.${isEstimate ? ` That is an estimate: ${why}.` : ''}`;
}

export function replayLines({ over, tasks }: Replay, { withReasons }: { withReasons: boolean }): string[] {
  const replayed = tasks.filter(({ runs }) => runs > 0);
  // What is lost matters most, and must not be what gets cut.
  const changed = replayed.filter(differs).toSorted((a, b) => longestLost(b) - longestLost(a) || shift(b) - shift(a));
  const same = replayed.filter((task) => !differs(task));
  const lines = [
    ...changed.slice(0, MOST_TASKS).flatMap((task) => taskLines(task, withReasons)),
    ...more(changed.length - MOST_TASKS, 'more task that differs', 'more tasks that differ'),
    ...(same.length > 0 ? [`  No difference found for ${someOf(same.map(({ id }) => id))} (${extent(same)})`] : []),
    ...noteLines(tasks),
    ...(replayed.length > 0
      ? ['  Silences, acknowledgements, pauses, grouping, canaries and monitors are left out.']
      : []),
  ];
  return lines.length > 0 ? [`Replay of the last ${over}:`, ...lines] : [];
}

function paged({ base, head }: Sides<Counts>): string {
  const times = `would have paged ${plural(head.pages, 'time')}`;
  return head.pages === base.pages ? `${times}, as before` : `${times} instead of ${base.pages}`;
}

function taskLines(task: TaskReplay, withReasons: boolean): string[] {
  const { id, base, head, longestDelayMs } = task;
  const others = OTHER_MESSAGES.flatMap((name) =>
    base[name] === head[name] ? [] : `${name}: ${base[name]} → ${head[name]}`,
  );
  const pageLines = (mark: string, label: string, { count, examples }: Examples): string[] => [
    ...examples.map(
      ({ at, firingMs, reason }) =>
        `${mark}   ${label}: ${minuteOf(at)}, firing for ${inSeconds(firingMs)}${withReasons ? `: ${reason}` : ''}`,
    ),
    ...(count > examples.length ? [`${mark}   ${label}: ${count - examples.length} more, none longer`] : []),
  ];
  return [
    `~ ${id} ${paged(task)}${task.isEstimate ? ', by estimate' : ''} (${extent([task])})`,
    ...others.map((words) => `    ${words}`),
    ...(longestDelayMs >= SECOND ? [`    pages come up to ${inSeconds(longestDelayMs)} later`] : []),
    ...pageLines('-', 'lost', task.lostPages),
    ...pageLines('!', 'may be lost', task.doubtfulPages),
    ...pageLines('+', 'new', task.newPages),
  ];
}

/** What holds for all the tasks of a template is said once. */
function noteLines(tasks: TaskReplay[]): string[] {
  const alike = new Map<string, Note & { ids: string[]; runs: number }>();
  for (const { id, notes } of tasks) {
    for (const note of notes) {
      const group = alike.get(note.text) ?? { ...note, ids: [], runs: 0 };
      group.ids.push(id);
      group.runs += note.runs ?? 0;
      alike.set(note.text, group);
    }
  }
  const lines = [...alike.values()]
    .toSorted((a, b) => Number(b.isDoubt) - Number(a.isDoubt))
    .map(
      ({ ids, text, isDoubt, runs }) =>
        `${isDoubt ? '!' : ' '} ${someOf(ids)}: ${printable(text)}${runs > 0 ? ` (${plural(runs, 'run')})` : ''}`,
    );
  return [...lines.slice(0, MOST_NOTES), ...more(lines.length - MOST_NOTES, 'more note', 'more notes')];
}

function more(count: number, noun: string, nouns: string): string[] {
  return count > 0 ? [`  --format json has ${plural(count, noun, nouns)}`] : [];
}

function differs(task: TaskReplay): boolean {
  const { base, head, doubtfulPages, longestDelayMs } = task;
  const hasOtherCounts = OTHER_MESSAGES.some((name) => base[name] !== head[name]);
  return hasOtherCounts || shift(task) + doubtfulPages.count > 0 || longestDelayMs >= SECOND;
}

function shift({ newPages, lostPages }: TaskReplay): number {
  return newPages.count + lostPages.count;
}

function longestLost({ lostPages, doubtfulPages }: TaskReplay): number {
  return Math.max(-1, ...[...lostPages.examples, ...doubtfulPages.examples].map(({ firingMs }) => firingMs));
}

function extent(tasks: TaskReplay[]): string {
  const times = tasks.flatMap(({ from, to }) => [from ?? [], to ?? []].flat()).toSorted();
  const runs = tasks.reduce((sum, task) => sum + task.runs, 0);
  return `${plural(runs, 'run')}, ${minuteOf(times[0])} to ${minuteOf(times.at(-1))}`;
}

function minuteOf(time = ''): string {
  return `${time.slice(0, 16)}Z`;
}

function inSeconds(ms: number): string {
  return formatDuration(Math.round(ms / SECOND) * SECOND);
}
