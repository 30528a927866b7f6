/** A task's stored runs, judged by both sides. */
import { alertPolicyOf } from '../config/effective.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import type { Note, Sides } from './result.ts';
import { judgeAlike, RunJudge, type Verdict } from './run-judge.ts';
import type { StoredRun } from './stored-runs.ts';

/** A run, and with it the passes after it that can change nothing. */
export interface Step extends Verdict {
  /** When the last of them began. */
  lastStartedAt: number;
  /** For how long the verdict stands. */
  period: number;
}

export class JudgedHistory {
  readonly steps: Sides<Step[]> = { base: [], head: [] };
  runs = 0;
  undecidedRuns = 0;
  /** Up to the last run. */
  coveredMs = 0;
  firstStartedAt: number | undefined;
  last: Pick<StoredRun, 'startedAt' | 'scheduledAt' | 'period'> | undefined;
  readonly #judges: Sides<RunJudge>;
  readonly #add: Sides<(verdict: Verdict, period: number) => void>;
  readonly #notes: Map<string, Note>;

  constructor(specs: Sides<TaskSpec>) {
    const base = new RunJudge(specs.base, specs);
    this.#judges = { base, head: judgeAlike(specs.base, specs.head) ? base : new RunJudge(specs.head, specs) };
    this.#add = { base: adderTo(this.steps.base, specs.base), head: adderTo(this.steps.head, specs.head) };
    this.#notes = new Map(this.#judges.head.assertions.notes().map((note) => [note.text, note]));
  }

  get notes(): Note[] {
    return [...this.#notes.values()];
  }

  /** In order. */
  add(runs: StoredRun[]): void {
    const judges = this.#judges;
    for (const run of runs) {
      const { startedAt, scheduledAt, period } = run;
      const base = judges.base.verdict(run);
      const head = judges.head === judges.base ? base : judges.head.verdict(run);
      this.#add.base(base, period);
      this.#add.head(head, period);
      if (base.doubts.length + head.doubts.length > 0) this.#count([...base.doubts, ...head.doubts]);
      if (this.last) this.coveredMs += Math.min(this.last.period, scheduledAt - this.last.scheduledAt);
      this.firstStartedAt ??= startedAt;
      // Not the run itself, which holds on to its whole table.
      this.last = { startedAt, scheduledAt, period };
      this.runs++;
    }
  }

  #count(doubts: Note[]): void {
    this.undecidedRuns++;
    for (const [i, note] of doubts.entries()) {
      if (doubts.findIndex(({ text }) => text === note.text) < i) continue;
      const counted = this.#notes.get(note.text) ?? { ...note };
      counted.runs = (counted.runs ?? 0) + 1;
      this.#notes.set(note.text, counted);
    }
  }
}

function adderTo(steps: Step[], task: TaskSpec): (verdict: Verdict, period: number) => void {
  const { recoverAfter } = alertPolicyOf(task);
  let passes = 0;
  return ({ outcome, reason, cause, startedAt, endedAt, doubts }, period) => {
    passes = outcome === 'ok' ? passes + 1 : 0;
    const settled = passes > recoverAfter ? steps.at(-1) : undefined;
    if (settled) settled.lastStartedAt = startedAt;
    else steps.push({ outcome, reason, cause, startedAt, endedAt, doubts, lastStartedAt: startedAt, period });
  };
}
