/** Judges a stored attempt by one side's assertions: anew where its values were kept, and else by its stored reason. */
import type { Values } from '../assertions/explain.ts';
import type { StoredValue } from '../assertions/language.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { Judge } from '../engine/judge.ts';
import { isPass, type Outcome } from '../engine/run.ts';
import type { Complaint, Observation, ProbeKind } from '../probes/probe.ts';
import { languageOf, probes } from '../probes/registry.ts';
import { isMap } from '../schema/data.ts';
import { pathText, type Path } from '../schema/problem.ts';
import { redactNothing } from '../secrets/redact.ts';
import { listed } from '../text/words.ts';
import { areKin, conditionsOf, type Condition, type Input } from './conditions.ts';
import { doubt, type Note } from './result.ts';
import { blames, hasComplaint, objected, wouldName } from './stored-reason.ts';
import type { StoredAttempt, StoredRun } from './stored-runs.ts';

export interface Judged {
  outcome: Outcome;
  reason: string | null;
  /** With any, the outcome is a guess. */
  doubts: readonly Note[];
  /** Undefined if there was no answer to assert on. */
  values?: Values;
  isPartial?: boolean;
}

/** Something that may object to an attempt, or may not. */
interface Unknown {
  note: Note;
  outcome: 'warn' | 'fail';
  isLikely: boolean;
}

export const NO_DOUBTS: readonly Note[] = [];

export class AttemptJudge {
  readonly #task: TaskSpec;
  readonly #kind: ProbeKind;
  readonly #conditions: Condition[];
  readonly #ofBase: Condition[];
  /** Those that the base has too. It is taken to have judged the stored runs. */
  readonly #kept: Set<Condition>;
  readonly #removed: Condition[];
  readonly #inputs: Input[];
  readonly #whole: Judge;
  /** By the places of the conditions that they leave out, besides those that no run can answer. */
  readonly #partial = new Map<string, Judge>();
  /** The variables whose complaints only this side takes over, only the base does, and this side does not. */
  readonly #takeovers: Record<'gained' | 'dropped' | 'none', string[]>;
  readonly #complainedOf: StoredValue | undefined;
  #previous: Values = {};
  #isPreviousKnown = false;

  constructor(task: TaskSpec, base: TaskSpec) {
    [this.#task, this.#kind] = [task, probes.chosenBy(task).kind];
    const [conditions, ofBase] = [conditionsOf(task, base), conditionsOf(base, base)];
    const isAmong = (others: Condition[], { meaning }: Condition): boolean =>
      others.some((other) => other.meaning === meaning);
    [this.#conditions, this.#ofBase] = [conditions, ofBase];
    this.#kept = new Set(conditions.filter((each) => isAmong(ofBase, each)));
    this.#removed = ofBase.filter((each) => !isAmong(conditions, each));
    this.#inputs = [...new Set(conditions.flatMap(({ inputs, obstacle }) => (obstacle ? [] : inputs)))];

    const language = languageOf(this.#kind);
    this.#whole = new Judge(language, task.expect, task.warnIf, task.record);
    const variables = this.#kind.storedComplaints?.unlessRead ?? [];
    const [here = [], there = []] = [this.#whole, new Judge(language, base.expect)].map((judge) =>
      variables.filter((unlessRead) => judge.takesOver({ unlessRead })),
    );
    this.#takeovers = {
      gained: here.filter((name) => !there.includes(name)),
      dropped: there.filter((name) => !here.includes(name)),
      none: variables.filter((name) => !here.includes(name)),
    };
    if (this.#kind.storedComplaints?.from) this.#complainedOf = language.variables[variables[0] ?? '']?.stored?.([]);
  }

  /** Names each assertion that no stored run can answer, whether or not that leaves a run undecided. */
  notes(): Note[] {
    const unread = (condition: Condition, words: string): Note[] =>
      condition.obstacle ? [{ about: 'assertion', text: `${unjudged(condition)}. ${words}`, isDoubt: false }] : [];
    return [
      ...[...this.#kept].flatMap((each) => unread(each, 'It is unchanged, and keeps its stored verdict')),
      ...this.#removed.flatMap((each) => unread(each, 'It is gone, and stored reasons show where it objected')),
      ...this.#conditions.flatMap((each) => (each.obstacle && !this.#kept.has(each) ? this.#noteOn(each, []) : [])),
    ];
  }

  /** `run` is given for its last attempt. */
  judge(attempt: StoredAttempt, run?: StoredRun): Judged {
    if (!this.#wasAnswered(attempt, run))
      return { outcome: attempt.outcome, reason: attempt.reason, doubts: NO_DOUBTS };
    const numbers: Record<string, number> = {};
    const values: Values = { ms: attempt.ms, previous: this.#previous, numbers };
    const absent: Input[] = [];
    for (const input of this.#inputs) {
      const value = run?.detail(input.stored);
      if (value === undefined) absent.push(input);
      else put(values, input.path, value);
    }

    const unknowns: Unknown[] = [];
    const complaints = this.#complaintsOf(attempt, run, unknowns);
    let leftOut = '';
    for (const condition of this.#conditions) {
      if (!this.#isBlind(condition, absent)) continue;
      if (!condition.obstacle) leftOut += ` ${this.#conditions.indexOf(condition)} `;
      const outcome = condition.list === 'expect' ? 'fail' : 'warn';
      if (this.#kept.has(condition)) {
        if (objected(condition, attempt)) complaints.push({ reason: condition.quoted, outcome });
        if (objected(condition, attempt) || wouldName(condition, attempt)) continue;
      }
      const isLikely = this.#removed.some(
        (each) => each.list === condition.list && areKin(each, condition) && objected(each, attempt),
      );
      unknowns.push({ note: this.#noteOn(condition, absent), outcome, isLikely });
    }

    const observation: Observation = { values, complaints, errorClass: 'unknown', facts: { numbers } };
    const sure = this.#judgeWithout(leftOut).verdict(observation, redactNothing);
    const open = unknowns.filter(
      ({ outcome }) => sure.outcome === 'ok' || (sure.outcome === 'warn' && outcome === 'fail'),
    );
    const guess = open.find(({ isLikely }) => isLikely);
    const outcome = guess ? attempt.outcome : sure.outcome;
    return {
      outcome,
      reason: outcome === attempt.outcome ? attempt.reason : sure.reason,
      doubts: open.length === 0 ? NO_DOUBTS : open.map(({ note }) => note),
      values,
      isPartial: absent.length > 0,
    };
  }

  /** Call it with the last attempt of each run. */
  remember({ outcome, values, isPartial }: Judged): void {
    [this.#previous, this.#isPreviousKnown] = [this.#whole.recall(outcome, values), !isPartial];
  }

  /** The task was started afresh. */
  forget(): void {
    [this.#previous, this.#isPreviousKnown] = [{}, true];
  }

  /** An earlier attempt has no phase, and nor has a ping. */
  #wasAnswered(attempt: StoredAttempt, run: StoredRun | undefined): boolean {
    if (isPass(attempt.outcome)) return true;
    if (!run) return !hasComplaint(attempt) && this.#ofBase.some((each) => objected(each, attempt));
    return run.phase === undefined ? run.outcome === 'fail' : run.phase === 'assert';
  }

  #isBlind({ obstacle, inputs, looksBack }: Condition, absent: Input[]): boolean {
    if (obstacle !== undefined || (looksBack && !this.#isPreviousKnown)) return true;
    return absent.length > 0 && inputs.some((input) => absent.includes(input));
  }

  /** The probe's own complaints that stand for sure. Those that may are added to `unknowns`. */
  #complaintsOf(attempt: StoredAttempt, run: StoredRun | undefined, unknowns: Unknown[]): Complaint[] {
    const value = this.#complainedOf && run?.detail(this.#complainedOf);
    if (value !== undefined)
      return this.#kind.storedComplaints?.from?.(Number(value))?.filter((each) => !this.#whole.takesOver(each)) ?? [];
    const { gained, dropped, none } = this.#takeovers;
    const suspect = (variables: string[], isLikely: boolean): Complaint[] => {
      const text = `history cannot judge the probe's own check of ${listed(variables, 'and')}, which applies only while no expect reads that. These runs keep their stored verdict`;
      if (variables.length > 0) unknowns.push({ note: doubt('complaint', text), outcome: 'fail', isLikely });
      return [];
    };
    if (hasComplaint(attempt)) {
      if (gained.length > 0) return suspect(gained, true);
      return [{ reason: attempt.reason ?? '', outcome: attempt.outcome === 'error' ? 'error' : 'fail' }];
    }
    const blamed = none.filter((variable) => blames(attempt, variable));
    return blamed.length > 0 ? suspect(blamed, true) : suspect(dropped, false);
  }

  #noteOn(condition: Condition, absent: Input[]): Note {
    const lacking = condition.inputs.find((input) => absent.includes(input));
    const why = lacking ? `${pathText(lacking.path)}, which these runs do not have` : 'a run that history lacks';
    const words = this.#kept.has(condition)
      ? 'Their stored reasons do not tell, so it is left out of them'
      : this.#removed.some((each) => each.list === condition.list && areKin(each, condition))
        ? 'It is taken to object where the one that it replaces did'
        : 'It is left out';
    return doubt('assertion', `${unjudged(condition, why)}. ${words}`);
  }

  #judgeWithout(leftOut: string): Judge {
    let judge = this.#partial.get(leftOut);
    if (judge) return judge;
    const chosen = this.#conditions.filter(({ obstacle }, i) => !obstacle && !leftOut.includes(` ${i} `));
    const [expect, warnIf] = ['expect', 'warnIf'].map((name) =>
      chosen.flatMap(({ list, expression }) => (list === name ? expression.source : [])),
    );
    const record = Object.entries(this.#task.record ?? {}).filter(([name]) =>
      chosen.some(({ formulas }) => formulas.includes(name)),
    );
    judge = new Judge(languageOf(this.#kind), expect, warnIf, Object.fromEntries(record));
    this.#partial.set(leftOut, judge);
    return judge;
  }
}

function unjudged({ list, quoted, obstacle }: Condition, otherwise = ''): string {
  return `history cannot judge ${list} ${quoted}: it reads ${obstacle ?? otherwise}`;
}

function put(values: Values, [step = '', ...rest]: Path, value: unknown): void {
  if (rest.length === 0) values[step] = value;
  else {
    const inner = Object.hasOwn(values, step) ? values[step] : undefined;
    put(isMap(inner) ? inner : (values[step] = {}), rest, value);
  }
}
