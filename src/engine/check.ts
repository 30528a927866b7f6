import { LRUCache } from 'lru-cache';
import type { Values } from '../assertions/explain.ts';
import type { Limits } from '../config/effective.ts';
import { shortageToLoad } from '../net/descriptors.ts';
import { asFailure, type ErrorClass } from '../net/failure.ts';
import type { NameResolver } from '../net/name-resolver.ts';
import { roundMs, Scope } from '../net/scope.ts';
import { daysLeft } from '../probes/connection-values.ts';
import type { Observation, Probe, ProbeKind, RunContext, RunProbe, Scripts } from '../probes/probe.ts';
import { languageOf, probes } from '../probes/registry.ts';
import { mapStrings } from '../schema/data.ts';
import { redactNothing, redactor, type Redact } from '../secrets/redact.ts';
import type { Vault } from '../secrets/vault.ts';
import { printable, shorten } from '../text/words.ts';
import type { Clock } from '../time/clock.ts';
import { formatDuration, SECOND } from '../time/duration.ts';
import { Judge } from './judge.ts';
import type { RunControl } from './run-control.ts';
import { hasVerdict, type Outcome, type RunDetails } from './run.ts';

export interface Surroundings {
  clock: Clock;
  vault: Pick<Vault, 'reveal'>;
  resolver: NameResolver;
  /** Whether the operator lets tasks run programs. */
  allowExec?: boolean | undefined;
  /** Stands in for the network, in offline tests. */
  standIn?: (probe: Probe, spec: unknown, isFallback: boolean) => RunProbe;
}

export interface CheckSpec {
  /** The task or its fallback: whichever has the probe's key. */
  holder: object;
  expect: string[] | undefined;
  warnIf: string[] | undefined;
  record: Record<string, string> | undefined;
  isFallback: boolean;
  scripts: Scripts | undefined;
}

export interface Attempt {
  outcome: Outcome;
  ms: number;
  reason: string | null;
  details: RunDetails;
  values?: Values;
  /** In a drill: judges the same answer again. */
  asIfItTook?(ms: number): Attempt;
}

export interface Terms {
  run: RunContext;
  limits: Limits;
  timeout: number;
  /** The timeout is what is left of `limits.time`. */
  isLastOfTime: boolean;
  control: RunControl;
  isDrilled?: boolean;
}

/** An attempt that ends this long after its deadline was not being watched, and says nothing of the target. */
const STALL_MS = SECOND;
const LONGEST_REASON = 2000;
const OUTCOME_BY_BLAME = { target: 'fail', task: 'error', engine: 'skipped' } as const;
const PHASE_WORDS = {
  dns: 'finding the address',
  connect: 'connecting',
  tls: 'in the TLS handshake',
  wait: 'waiting for the response',
  transfer: 'reading the response',
  run: 'running the program',
};

/** Most tasks have the assertions of many others. */
const judges = new LRUCache<string, Judge>({ max: 1000 });
const loadedProbes = new Map<ProbeKind, Probe>();

/** One probe and its assertions. Makes single attempts: secrets, the deadline and the verdict. */
export class Check {
  readonly kind: ProbeKind;
  /** What assertions see as `previous`. */
  previous: Values = {};
  memory = new Map<string, unknown>();
  readonly #spec: unknown;
  readonly #isFallback: boolean;
  readonly #scripts: Scripts;
  readonly #judge: Judge;
  readonly #surroundings: Surroundings;
  /** Kept only when it holds no secret. */
  #prepared: RunProbe | undefined;

  constructor({ holder, expect, warnIf, record, isFallback, scripts = {} }: CheckSpec, surroundings: Surroundings) {
    const { name, kind, spec } = probes.chosenBy(holder);
    [this.kind, this.#spec] = [kind, spec];
    [this.#isFallback, this.#scripts] = [isFallback, scripts];
    const key = JSON.stringify([name, expect, warnIf, record]);
    this.#judge = judges.get(key) ?? new Judge(languageOf(this.kind), expect, warnIf, record);
    judges.set(key, this.#judge);
    this.#surroundings = surroundings;
  }

  /** Apart from an attempt, so that loading code never counts against a timeout. */
  get probe(): Probe | undefined {
    return loadedProbes.get(this.kind);
  }

  async load(): Promise<Probe> {
    if (!this.kind.load) throw new Error('its probe waits for pings, and cannot be run');
    const shortage = shortageToLoad(this.kind);
    if (shortage) return failingWith(shortage);
    const probe = await this.kind.load();
    loadedProbes.set(this.kind, probe);
    return probe;
  }

  /** Call it with the last attempt of a run. */
  remember({ outcome, values }: Attempt): void {
    if (hasVerdict(outcome)) this.previous = this.#judge.recall(outcome, values);
  }

  attempt(probe: Probe, { run, limits, timeout, isLastOfTime, control, isDrilled }: Terms): Promise<Attempt> {
    const { clock, vault, resolver, standIn, allowExec = false } = this.#surroundings;
    const scope = new Scope();
    const [began, beganAt] = [clock.monotonic(), clock.now()];
    let redact = redactNothing;
    let hidden: Iterable<readonly [string, string]> | undefined;
    return new Promise((resolve) => {
      const end = (conclude: (ms: number) => Attempt): void => {
        if (scope.closed) return;
        const [ms, now] = [roundMs(clock.monotonic() - began), clock.now()];
        cancelDeadline();
        scope.close();
        const attempt = conclude(ms);
        // A suspend shows on the wall clock alone, and breaks connections.
        const isInDoubt = attempt.outcome !== 'ok' && Math.max(ms, now - beganAt) > timeout + STALL_MS;
        const stalled: Attempt = {
          outcome: 'missed',
          ms,
          reason: 'the runtime was stalled during the run',
          details: { errorClass: 'transient' },
        };
        resolve(publishable(isInDoubt && hasVerdict(attempt.outcome) ? stalled : attempt, scope, redact, now));
      };
      const fail = (outcome: Outcome, reason: string, errorClass?: ErrorClass, facts?: object): void =>
        end((ms) => ({
          outcome,
          ms,
          reason: redact(reason),
          details: { ...facts, errorClass, phase: scope.phase ?? 'prepare' },
        }));
      const cancelDeadline = clock.after(timeout, () => {
        const doing = scope.phase ? ` ${PHASE_WORDS[scope.phase]}` : '';
        const words = isLastOfTime
          ? `ran out of its ${formatDuration(limits.time)}${doing} (limits.time)`
          : `timed out after ${formatDuration(timeout)}${doing}`;
        const { reason = words, facts } = scope.onTimeout?.(words) ?? {};
        fail('timeout', reason, isLastOfTime ? 'resource-exceeded' : 'transient', facts);
      });
      // V8 puts a function that is written straight into a property in the old generation, where it would keep the sockets.
      const interrupt = (force: boolean): unknown => force && fail('cancelled', control.ending ?? '');
      control.interrupt = interrupt;

      const prepare = async (): Promise<RunProbe> => {
        const { value, secrets } = await vault.reveal(this.#spec);
        if (secrets.size === 0)
          return (this.#prepared = standIn?.(probe, value, this.#isFallback) ?? probe.prepare(value));
        redact = redactor((hidden = secrets));
        return probe.prepare(value);
      };
      const observe = (start: RunProbe): Promise<Observation> =>
        start({
          scope,
          resolver,
          run,
          clock,
          memory: this.memory,
          limits,
          scripts: this.#scripts,
          allowExec,
          reads: this.#judge.reads,
          redact: (text) => redact(text),
          hide: (name, value) => void (redact = redactor((hidden = [...(hidden ?? []), [name, value]]))),
        });
      (this.#prepared ? observe(this.#prepared) : prepare().then(observe)).then(
        (observation) => {
          const asIfItTook = (ms: number): Attempt => this.#judged(observation, ms, redact);
          end(isDrilled ? (ms) => ({ ...asIfItTook(ms), asIfItTook }) : asIfItTook);
        },
        (error: unknown) => {
          const { blame, message, errorClass } = asFailure(error);
          fail(OUTCOME_BY_BLAME[blame], message, errorClass);
        },
      );
    });
  }

  #judged(observation: Observation, ms: number, redact: Redact): Attempt {
    const { values, facts, errorClass } = observation;
    values['ms'] = ms;
    values['previous'] = this.previous;
    const { outcome, reason } = this.#judge.verdict(observation, redact);
    // A secret may be a number, which a target can echo as one.
    for (const [name, value] of Object.entries(facts.numbers ?? {}))
      if (/^\[secret [^\]]+\]$/.test(redact(String(value)))) delete facts.numbers?.[name];
    const hasFailed = outcome === 'fail' || outcome === 'error';
    return {
      outcome,
      ms,
      reason,
      values,
      details: hasFailed ? { errorClass, phase: 'assert', ...facts } : { ...facts },
    };
  }
}

/** Adds what the connection showed, and makes the attempt fit to store and to print. */
function publishable(attempt: Attempt, { ip, cert, timing, phase }: Scope, redact: Redact, now: number): Attempt {
  const { details } = attempt;
  if (attempt.reason !== null) attempt.reason = shorten(printable(attempt.reason), LONGEST_REASON);
  details.ip = ip && redact(ip);
  if (phase && phase !== 'run') details.timing = timing;
  if (cert) {
    const { subject, issuer, expiresAt, expiring, protocol } = cert;
    const names = mapStrings({ subject, issuer, expiring }, redact);
    details.cert = { ...names, expiresAt, daysLeft: daysLeft(cert, now), protocol };
  }
  return attempt;
}

/** Stands in for one run, for a probe whose code cannot be loaded just now. */
function failingWith(error: Error): Probe {
  const fail = (): never => {
    throw error;
  };
  return { prepare: fail, simulate: fail };
}
