/** Feeds the same stored runs through the base and the head of a change, and compares the alerts. */
import pLimit from 'p-limit';
import { hasErrors } from '../config/finding.ts';
import { credentialRedactor, credentialsOfTask } from '../lint/credentials.ts';
import { rfc3339OrNull } from '../time/clock.ts';
import { formatDuration } from '../time/duration.ts';
import { Course } from './course.ts';
import { JudgedHistory } from './judged-history.ts';
import { pageChanges } from './page-changes.ts';
import {
  doubt,
  isShort,
  noCounts,
  type Counts,
  type Note,
  type Replay,
  type Sides,
  type TaskReplay,
} from './result.ts';
import { candidatesOf, isComparable, type Candidate, type Change } from './scope.ts';
import type { StoredRun } from './stored-runs.ts';

/** Hands over a task's runs, oldest first. Gives false if there is no such task. */
export type ReadHistory = (id: string, take: (runs: StoredRun[]) => void) => Promise<boolean>;

type Side = keyof Sides<unknown>;

/** Enough that the runtime reads one task while another is judged here. */
const READS_AT_ONCE = 3;
const NOT_ASKED = doubt(
  'recheck',
  'before it paged, the runtime would have run it or a parent once more. The next stored run stands in',
);

export async function replay(change: Change, over: string, read: ReadHistory, now: number): Promise<Replay> {
  const invalid = (['head', 'base'] as const).find((side) => hasErrors(change[side].findings));
  if (invalid) return { ...totalOf(over, []), skipped: `the ${invalid} is not valid` };
  const candidates = candidatesOf(change);
  const player = new Player(change, candidates, read, now);
  const reported = candidates.filter(({ isAffected, notes }) => isAffected || notes.length > 0);
  try {
    const tasks = await Promise.all(
      reported.map(async (each) => viewOf(each, each.isAffected ? await player.play(each) : undefined, over, now)),
    );
    return totalOf(over, tasks);
  } finally {
    player.stop();
  }
}

interface Played extends Sides<Course | undefined> {
  history: JudgedHistory | undefined;
}

/** Reads each task once, and plays each side of it once that side of its parents has been played. */
class Player {
  readonly #change: Change;
  readonly #read: ReadHistory;
  readonly #now: number;
  readonly #limit = pLimit(READS_AT_ONCE);
  readonly #byId: Sides<Map<string, Candidate>> = { base: new Map(), head: new Map() };
  readonly #parentIds = new Set<string>();
  readonly #histories = new Map<Candidate, Promise<JudgedHistory | undefined>>();
  readonly #courses: Sides<Map<Candidate, Promise<Course | undefined>>> = { base: new Map(), head: new Map() };

  constructor(change: Change, candidates: Candidate[], read: ReadHistory, now: number) {
    [this.#change, this.#read, this.#now] = [change, read, now];
    for (const candidate of candidates) {
      for (const side of ['base', 'head'] as const) {
        const task = candidate[side];
        if (task) this.#byId[side].set(task.id, candidate);
        for (const id of task?.dependsOn ?? []) this.#parentIds.add(id);
      }
    }
  }

  async play(candidate: Candidate): Promise<Played> {
    const [base, head] = await Promise.all([this.#course(candidate, 'base'), this.#course(candidate, 'head')]);
    return { base, head, history: await this.#history(candidate) };
  }

  stop(): void {
    this.#limit.clearQueue();
  }

  #course(candidate: Candidate, side: Side): Promise<Course | undefined> {
    // In a later turn, so that a long chain of parents needs no deep stack.
    const course = this.#courses[side].get(candidate) ?? Promise.resolve().then(() => this.#follow(candidate, side));
    this.#courses[side].set(candidate, course);
    return course;
  }

  async #follow(candidate: Candidate, side: Side): Promise<Course | undefined> {
    const task = candidate[side];
    const above = (task?.dependsOn ?? []).flatMap((id) => this.#byId[side].get(id) ?? []);
    const parents = (await Promise.all(above.map((each) => this.#course(each, side)))).flatMap((each) => each ?? []);
    const history = await this.#history(candidate);
    // Taken out, so that they are freed once played.
    const steps = history?.steps[side].splice(0);
    if (!task || !steps) return undefined;
    const { settings } = this.#change[side].settings;
    return new Course({ task, settings, parents, isParent: this.#parentIds.has(task.id) }, steps, this.#now);
  }

  #history(candidate: Candidate): Promise<JudgedHistory | undefined> {
    const history = this.#histories.get(candidate) ?? this.#limit(() => this.#judge(candidate));
    this.#histories.set(candidate, history);
    return history;
  }

  async #judge({ base, head }: Candidate): Promise<JudgedHistory | undefined> {
    if (!base) return undefined;
    // A parent with another kind of probe is taken to fail when the old one did.
    const history = new JudgedHistory({ base, head: head && isComparable({ base, head }) ? head : base });
    // The runtime may have applied a rename already.
    for (const id of new Set([base.id, head?.id ?? base.id]))
      if (await this.#read(id, (runs) => history.add(runs))) return history;
    return undefined;
  }
}

function viewOf(candidate: Candidate, played: Played | undefined, over: string, now: number): TaskReplay {
  const { history, base, head } = played ?? {};
  const redact = credentialRedactor(
    [candidate.base, candidate.head].flatMap((task) => (task ? credentialsOfTask(task) : [])),
  );
  const { runs = 0, undecidedRuns = 0, firstStartedAt, last } = history ?? {};
  const coveredMs = (history?.coveredMs ?? 0) + (last ? Math.max(0, Math.min(last.period, now - last.scheduledAt)) : 0);
  const notes = [
    ...candidate.notes,
    ...(played ? coverageNotes(history, coveredMs, over) : []),
    ...(base?.lacksAskedRun || head?.lacksAskedRun ? [NOT_ASKED] : []),
    ...(history && candidate.head ? history.notes : []),
  ].map((note) => ({ ...note, text: redact(note.text) }));
  return {
    id: candidate.id,
    runs,
    undecidedRuns,
    from: rfc3339OrNull(firstStartedAt),
    to: rfc3339OrNull(last?.startedAt),
    coveredMs: Math.round(coveredMs),
    isEstimate: undecidedRuns > 0 || notes.some(({ isDoubt }) => isDoubt),
    base: base?.counts ?? noCounts(),
    head: head?.counts ?? noCounts(),
    ...pageChanges(base?.pages ?? [], head?.pages ?? [], redact),
    notes,
  };
}

function coverageNotes(history: JudgedHistory | undefined, coveredMs: number, over: string): Note[] {
  if (!history) return [doubt('history', 'the runtime does not know it')];
  if (history.runs === 0) return [doubt('history', 'it has no runs in that time')];
  const text = `its history covers only ${formatDuration(coveredMs, 1)} of that time`;
  return isShort(coveredMs, over) ? [{ about: 'history', text, isDoubt: false }] : [];
}

function totalOf(over: string, tasks: TaskReplay[]): Replay {
  const sum = (of: (task: TaskReplay) => number): number => tasks.reduce((total, task) => total + of(task), 0);
  const countsOf = (side: Side): Counts => ({
    pages: sum((task) => task[side].pages),
    warnings: sum((task) => task[side].warnings),
    reminders: sum((task) => task[side].reminders),
    escalations: sum((task) => task[side].escalations),
  });
  return {
    over,
    runs: sum(({ runs }) => runs),
    undecidedRuns: sum(({ undecidedRuns }) => undecidedRuns),
    isEstimate: tasks.some(({ isEstimate }) => isEstimate),
    base: countsOf('base'),
    head: countsOf('head'),
    tasks,
  };
}
