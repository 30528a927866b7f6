/** What a replay finds. It is the `replay` of the plan's JSON. */
import { parseDuration } from '../time/duration.ts';

export interface Sides<T> {
  base: T;
  head: T;
}

/** Messages that reach someone. A page is the first message of a critical alert. */
export type Counts = Record<'pages' | 'warnings' | 'reminders' | 'escalations', number>;

export interface PageView {
  at: string;
  /** From the run that made the alert critical to its end, or to the end of the history. */
  firingMs: number;
  reason: string;
}

export interface Examples {
  count: number;
  /** The longest few. */
  examples: PageView[];
}

export interface Note {
  about:
    | 'assertion'
    | 'complaint'
    | 'retry'
    | 'timeout'
    | 'fallback'
    | 'probe'
    | 'schedule'
    | 'limits'
    | 'pause'
    | 'recheck'
    | 'history';
  text: string;
  /** Because of it, the counts are estimates. */
  isDoubt: boolean;
  /** How many runs it leaves undecided. */
  runs?: number;
}

export interface TaskReplay extends Sides<Counts> {
  id: string;
  /** Those with a verdict, drills left out. */
  runs: number;
  undecidedRuns: number;
  /** When the first and the last began. */
  from: string | null;
  to: string | null;
  /** The time for which a verdict stood. */
  coveredMs: number;
  isEstimate: boolean;
  newPages: Examples;
  lostPages: Examples;
  /** Counted on both sides, though history cannot tell whether the head would send them. */
  doubtfulPages: Examples;
  /** Of the pages that both sides send, how much later the head sends one at most. */
  longestDelayMs: number;
  notes: Note[];
}

export interface Replay extends Sides<Counts> {
  /** As it was asked for: `7d`. */
  over: string;
  runs: number;
  undecidedRuns: number;
  isEstimate: boolean;
  /** Why nothing was replayed, if so. */
  skipped?: string;
  /** Those whose alerts the change can affect. */
  tasks: TaskReplay[];
}

/** Whether history covers so little of the time that was asked for that it must be said. */
export function isShort(coveredMs: number, over: string): boolean {
  return coveredMs < 0.9 * parseDuration(over);
}

export function noCounts(): Counts {
  return { pages: 0, warnings: 0, reminders: 0, escalations: 0 };
}

export function doubt(about: Note['about'], text: string): Note {
  return { about, text, isDoubt: true };
}
