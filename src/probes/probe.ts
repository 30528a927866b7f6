import type { Values } from '../assertions/explain.ts';
import type { Variables } from '../assertions/language.ts';
import type { Limits } from '../config/effective.ts';
import type { ErrorClass } from '../net/failure.ts';
import type { Network } from '../net/tcp.ts';
import type { Schema } from '../schema/fields.ts';
import type { Path, Problem } from '../schema/problem.ts';
import type { Redact } from '../secrets/redact.ts';
import type { Clock } from '../time/clock.ts';

/** A kind of check. The runner supplies the deadline, secrets, assertions and retries, the same for all of them. */
export interface ProbeKind<Spec = unknown, Sample = unknown> {
  schema: Schema;
  /** The fields of a made-up response, in a task's `tests`. Kinds that use the same name give it the same type. */
  sample: Readonly<Record<string, Schema>>;
  /** What assertions can read, besides `ms` and `previous`. */
  variables: Variables;
  /** Whether it reports numbers under names that are known only when it runs. */
  givesNumbers?: boolean;
  /**
   * For the variables whose fields the spec decides, `numbers` among them: those names. An assertion that reads another
   * is refused at load, as is any use of a variable that has none.
   */
  fieldsIn?(spec: Spec): Readonly<Record<string, readonly string[]>>;
  /** What the schema cannot say. Called only with a spec that passed it, its secrets still unfilled. */
  problems(spec: Spec): Problem[];
  /** For a kind whose runs cost far more than a socket: how many fill the cap on runs in flight. */
  mostAtOnce?: number;
  /** For a kind with complaints that an assertion can take over: what `plan --replay` can know of them. */
  storedComplaints?: {
    /** The variables that they have as `unlessRead`. */
    unlessRead: readonly string[];
    /** All of a run's complaints, if the stored value of the first of those variables decides them. */
    from?(value: number): Complaint[] | undefined;
  };
  /** Kept apart so that reading a config loads no network library. A heartbeat has nothing to run. */
  load?(): Promise<Probe<Spec, Sample>>;
}

export interface Probe<Spec = unknown, Sample = unknown> {
  /** Does the work for a task once, ahead of its runs. The spec has its secrets filled in. */
  prepare(spec: Spec): RunProbe;
  /** What a run would observe, were the response this one. Uses no network, and never settles for a timeout. */
  simulate(spec: Spec, sample: Sample, context: ProbeContext): Observation | Promise<never>;
}

/** Rejects with a `Failure` when there is nothing to assert on. May never settle once the scope is closed. */
export type RunProbe = (context: ProbeContext) => Promise<Observation>;

/** The files of the revision that a task's programs use, by their paths from the config directory. */
export type Scripts = Record<string, { blob: string; base64: string }>;

/** Which run an attempt belongs to. Times are epoch milliseconds. */
export interface RunContext {
  task: string;
  id: string;
  scheduledAt: number;
  startedAt: number;
  /** Counted from 1. */
  attempt: number;
  /** The last run that reached a verdict since the task started. */
  previous: { outcome: string; reason: string | null; startedAt: number; ms: number } | undefined;
  /** Milliseconds until the attempt's deadline. */
  remaining(): number;
}

export interface ProbeContext extends Network {
  run: RunContext;
  clock: Clock;
  /** Lasts from run to run, until the probe is edited or the runtime restarts: earlier counters, a token. */
  memory: Map<string, unknown>;
  limits: Limits;
  scripts: Scripts;
  /** Whether the operator lets tasks run programs. */
  allowExec: boolean;
  /** The variables that the task's assertions read. The others need not be made. */
  reads: ReadonlySet<string>;
  redact: Redact;
  /** Treats a value that the attempt has learnt, such as a token, as a secret until the attempt ends. */
  hide(name: string, value: string): void;
}

export interface Complaint {
  reason: string;
  /** An `expect` assertion that reads this variable takes the verdict over. With none, the complaint always stands. */
  unlessRead?: string | undefined;
  /** The complaint is that the variable is an empty list. */
  isEmptiness?: boolean;
  /** The default is `fail`. */
  outcome?: 'warn' | 'fail' | 'error';
}

export interface Observation {
  values: Values;
  /** The probe's own verdict. The worst of those that stand counts. */
  complaints?: readonly Complaint[] | undefined;
  /** Values that need an earlier run, and have none yet. A condition that fails for want of one is passed over. */
  notYet?: readonly Path[] | undefined;
  /** The class of the failure, should the run fail. */
  errorClass: ErrorClass;
  /** Kept with the run, as JSON: small, and with secrets hidden. */
  facts: {
    /** Added to those that the task's `record` names. */
    numbers?: Record<string, number> | undefined;
    status?: number;
    /** One line on what was seen, which `runs` shows. */
    output?: string | undefined;
    [name: string]: unknown;
  };
}
