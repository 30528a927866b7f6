/** What a stored run comes to on one side: its attempts under that side's timeout, retries and fallback. */
import { isDeepStrictEqual } from 'node:util';
import { degradePolicyOf, runPolicyOf, shortestPeriod, timeoutFor } from '../config/effective.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { retryWait } from '../engine/retry.ts';
import { isFailure, type Cause, type Outcome } from '../engine/run.ts';
import type { ErrorClass } from '../net/failure.ts';
import { formatDuration } from '../time/duration.ts';
import { AttemptJudge, NO_DOUBTS, type Judged } from './attempt-judge.ts';
import { conditionsOf } from './conditions.ts';
import { doubt, type Note, type Sides } from './result.ts';
import type { StoredAttempt, StoredRun } from './stored-runs.ts';

export interface Verdict {
  outcome: Outcome;
  reason: string | null;
  cause: Cause | undefined;
  startedAt: number;
  endedAt: number;
  doubts: readonly Note[];
}

const DOUBTS = {
  retry: doubt(
    'retry',
    'history cannot tell what a retry would have found where none was made. These runs count as failed, though some may have passed',
  ),
  earlier: doubt('retry', 'history keeps too little of an attempt before a retry to judge it. The last one counts'),
  timeout: doubt(
    'timeout',
    'history cannot tell whether a run that timed out would pass with the longer timeout. These runs count as failed, though some may have passed',
  ),
  untried: doubt('fallback', 'history cannot tell what the fallback would have found. These runs count as failed'),
  fellBack: doubt('fallback', 'history cannot judge anew a run that went to the fallback. It keeps its stored verdict'),
};

/** What decides how many attempts a run makes, and how long each may take. A heartbeat has none of it. */
function attemptTermsOf(task: TaskSpec) {
  if (task.heartbeat) return undefined;
  const [policy, period = Infinity] = [runPolicyOf(task), shortestPeriod(task)];
  return { timeout: timeoutFor(policy, period), retries: policy.retries, backoff: policy.backoff, period };
}

/** Whether every run comes to the same on both sides. They have the same kind of probe. */
export function judgeAlike(base: TaskSpec, head: TaskSpec): boolean {
  const judging = (task: TaskSpec): unknown => [
    new Set(conditionsOf(task, base).map(({ meaning }) => meaning)),
    { ...attemptTermsOf(task), period: undefined },
    task.fallback && [task.fallback, degradePolicyOf(task).fallbackAfter],
  ];
  return base === head || isDeepStrictEqual(judging(base), judging(head));
}

export class RunJudge {
  readonly assertions: AttemptJudge;
  readonly #terms: ReturnType<typeof attemptTermsOf>;
  /** Where the sides agree, a stored run shows what the terms did. */
  readonly #differs: Record<'timeout' | 'retries', boolean>;
  readonly #isTimeoutLonger: boolean;
  /** Infinite with no fallback. */
  readonly #fallbackAfter: Record<'own' | 'stored', number>;
  readonly #isFallbackNew: boolean;
  readonly #judgesAsStored: boolean;
  #failures = 0;
  #execution: string | undefined;

  constructor(task: TaskSpec, { base, head }: Sides<TaskSpec>) {
    this.assertions = new AttemptJudge(task, base);
    const [own, was, is] = [task, base, head].map(attemptTermsOf);
    this.#terms = own;
    this.#differs = { timeout: was?.timeout !== is?.timeout, retries: !isDeepStrictEqual(was, is) };
    this.#isTimeoutLonger = (own?.timeout ?? 0) > (was?.timeout ?? 0);
    const after = (spec: TaskSpec): number => (spec.fallback ? degradePolicyOf(spec).fallbackAfter : Infinity);
    this.#fallbackAfter = { own: after(task), stored: after(base) };
    this.#isFallbackNew = !isDeepStrictEqual(task.fallback, base.fallback);
    const expects = (spec: TaskSpec): string[] =>
      conditionsOf(spec, base).flatMap(({ list, meaning }) => (list === 'expect' ? meaning : []));
    this.#judgesAsStored = isDeepStrictEqual([expects(task), own?.timeout], [expects(base), was?.timeout]);
  }

  verdict(run: StoredRun): Verdict {
    if (run.execution !== this.#execution && this.#execution !== undefined) this.assertions.forget();
    this.#execution = run.execution;
    return run.isFallback ? this.#withFallback(run) : this.#byMainProbe(run);
  }

  #byMainProbe(run: StoredRun): Verdict {
    const { earlier, startedAt } = run;
    let [elapsed, wasEarlierInDoubt] = [0, false];
    for (let i = 0; ; i++) {
      const stored = earlier[i];
      const judged = this.#attempt(stored ?? run, stored ? undefined : run);
      const { outcome, reason } = judged;
      let { doubts } = judged;
      // A ping is stored as of when it came.
      if (this.#terms)
        elapsed += outcome === 'timeout' ? Math.min((stored ?? run).ms, this.#terms.timeout) : (stored ?? run).ms;
      if (isFailure(outcome)) {
        // An earlier attempt's class is not stored, but it was one that allowed this retry.
        const errorClass = stored || outcome === 'timeout' ? 'transient' : (run.errorClass ?? 'unknown');
        const wait = this.#retryWait(errorClass, i + 1, elapsed);
        if (stored && (wait !== undefined || !this.#differs.retries)) {
          elapsed += wait ?? 0;
          wasEarlierInDoubt ||= doubts.length > 0;
          continue;
        }
        if (wait !== undefined && (!isFailure(run.outcome) || (this.#differs.retries && !this.#isOnFallback())))
          doubts = [...doubts, DOUBTS.retry];
        if (wasEarlierInDoubt && doubts.length === 0) doubts = [DOUBTS.earlier];
      } else if (stored && doubts.length > 0) {
        // The next attempt has more to go by.
        [elapsed, wasEarlierInDoubt] = [elapsed + (this.#terms?.backoff ?? 0), true];
        continue;
      }
      this.assertions.remember(judged);
      this.#failures = outcome === 'fail' || outcome === 'timeout' ? this.#failures + 1 : 0;
      if (this.#isOnFallback()) doubts = [...doubts, DOUBTS.untried];
      return { outcome, reason, cause: undefined, startedAt, endedAt: startedAt + elapsed, doubts };
    }
  }

  #attempt(attempt: StoredAttempt, run: StoredRun | undefined): Judged {
    const { timeout = Infinity } = this.#differs.timeout ? (this.#terms ?? {}) : {};
    if (attempt.ms > timeout)
      return { outcome: 'timeout', reason: `timed out after ${formatDuration(timeout)}`, doubts: NO_DOUBTS };
    const judged = this.assertions.judge(attempt, run);
    return attempt.outcome === 'timeout' && this.#isTimeoutLonger ? { ...judged, doubts: [DOUBTS.timeout] } : judged;
  }

  /** Its details are the fallback's, so all that is known of the main probe is that it failed. */
  #withFallback({ outcome, reason, startedAt, ms, earlier }: StoredRun): Verdict {
    const { own, stored } = this.#fallbackAfter;
    const main = earlier[0] ?? { outcome: 'fail', reason };
    const endedAt = earlier.reduce((at, attempt) => at + attempt.ms, startedAt + ms);
    this.assertions.remember({ ...main, doubts: NO_DOUBTS, isPartial: true });
    this.#failures++;
    const doubts = this.#judgesAsStored ? NO_DOUBTS : [DOUBTS.fellBack];
    if (own > stored && !this.#isOnFallback())
      return { outcome: main.outcome, reason: main.reason, cause: undefined, startedAt, endedAt, doubts };
    const cause = outcome === 'warn' ? 'fallback' : undefined;
    return { outcome, reason, cause, startedAt, endedAt, doubts: this.#isFallbackNew ? [DOUBTS.fellBack] : doubts };
  }

  #isOnFallback(): boolean {
    return this.#failures >= this.#fallbackAfter.own;
  }

  #retryWait(errorClass: ErrorClass, attempt: number, elapsed: number): number | undefined {
    // The shortest that the jitter allows, so that a run which this one set off never seems to come before its end.
    return this.#terms && retryWait(this.#terms, { ...this.#terms, errorClass, attempt, elapsed }, 0);
  }
}
