import { explain, type Values } from '../assertions/explain.ts';
import type { Expression, Language } from '../assertions/language.ts';
import type { Read } from '../assertions/syntax-tree.ts';
import type { Complaint, Observation } from '../probes/probe.ts';
import type { Redact } from '../secrets/redact.ts';
import { lacksEarlierValue, recordNumbers } from './numbers.ts';
import type { Outcome } from './run.ts';

export interface Verdict {
  outcome: 'ok' | 'warn' | 'fail' | 'error';
  reason: string | null;
}

const OK: Verdict = { outcome: 'ok', reason: null };
const MOST_REASONS = 5;
/** What a reason puts before a condition that objects. */
export const LEADS = { unmet: 'expected ', held: '', unclear: 'cannot tell whether ' };

/** A task's assertions. It has no clock and no I/O, and remembers nothing. */
export class Judge {
  /** The variables that a probe must supply, and each of its numbers as `numbers.NAME`. */
  readonly reads: ReadonlySet<string>;
  /** Only `expect` can take a probe's complaint over: a warnIf on the status must not let a 500 pass. */
  readonly #takeovers: Read[];
  readonly #expect: Expression[];
  readonly #warnIf: Expression[];
  readonly #record: [name: string, Expression][];
  /** The variables that are read through `previous`. */
  readonly #recalled: string[];

  constructor(language: Language, expect: string[] = [], warnIf: string[] = [], record: Record<string, string> = {}) {
    this.#expect = expect.map((source) => language.compile(source));
    this.#warnIf = warnIf.map((source) => language.compile(source));
    this.#record = Object.entries(record).map(([name, source]) => [name, language.compile(source, 'number')]);
    this.#takeovers = this.#expect.flatMap(takeoversOf);
    const all = [...this.#expect, ...this.#warnIf, ...this.#record.map(([, expression]) => expression)];
    const paths = all.flatMap(({ reads }) => reads.map(({ path }) => path));
    this.#recalled = [
      ...new Set(paths.flatMap(([name, field]) => (name === 'previous' && field !== undefined ? [String(field)] : []))),
    ];
    const numbers = paths.flatMap(([name, field]) =>
      name === 'numbers' && field !== undefined ? `numbers.${field}` : [],
    );
    this.reads = new Set([...paths.map(([name]) => String(name)), ...this.#recalled, ...numbers]);
  }

  /** The values must hold `ms` and `previous` already. The recorded numbers are added to the observation. */
  verdict(observation: Observation, redact: Redact): Verdict {
    if (this.#record.length > 0 || this.reads.has('numbers')) recordNumbers(this.#record, observation, redact);
    const standing = observation.complaints?.filter((complaint) => !this.takesOver(complaint)) ?? [];
    const own = standing.map(({ reason }) => reason);
    if (standing.some(({ outcome }) => outcome === 'error')) return { outcome: 'error', reason: sentence(own) };
    const failures = objections(this.#expect, true, observation, redact);
    if (failures.length > 0 || standing.some(({ outcome }) => outcome !== 'warn'))
      return { outcome: 'fail', reason: sentence([...own, ...failures]) };
    const warnings = [...own, ...objections(this.#warnIf, false, observation, redact)];
    return warnings.length > 0 ? { outcome: 'warn', reason: sentence(warnings) } : OK;
  }

  /** What the next run sees as `previous`: no more than its assertions read. */
  recall(outcome: Outcome, values: Values | undefined): Values {
    const previous: Values = {};
    for (const name of this.#recalled) {
      try {
        previous[name] = values?.[name];
      } catch {
        // This run had no such value, and the next will find it missing.
      }
    }
    previous['outcome'] = outcome;
    return previous;
  }

  takesOver({ unlessRead, isEmptiness }: Pick<Complaint, 'unlessRead' | 'isEmptiness'>): boolean {
    return this.#takeovers.some(({ path, isUnderAll }) => path[0] === unlessRead && !(isEmptiness && isUnderAll));
  }
}

/** `status == previous.status` takes nothing over, or an outage would pass from its second run on. */
function takeoversOf({ reads }: Expression): Read[] {
  return reads.filter(({ path: [name] }) => !reads.some(({ path }) => path[0] === 'previous' && path[1] === name));
}

function objections(expressions: Expression[], wanted: boolean, observation: Observation, redact: Redact): string[] {
  const { values } = observation;
  const found: string[] = [];
  for (const expression of expressions) {
    let error: unknown;
    try {
      const result = expression.evaluate(values);
      if (result === wanted) continue;
      if (typeof result !== 'boolean') error = new Error('it is neither true nor false');
    } catch (thrown) {
      if (lacksEarlierValue(expression, observation)) continue;
      error = thrown;
    }
    const lead = wanted ? LEADS.unmet : error === undefined ? LEADS.held : LEADS.unclear;
    found.push(lead + explain(expression, values, redact, error));
  }
  return found;
}

function sentence(reasons: string[]): string {
  const others = reasons.length > MOST_REASONS ? [`and ${reasons.length - MOST_REASONS} more`] : [];
  return [...reasons.slice(0, MOST_REASONS), ...others].join('; ');
}
