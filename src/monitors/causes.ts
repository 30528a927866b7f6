/** One cause gives one page: which message stands for which monitor. */
import { engineReceivers, monitorReceivers, receiversFor } from '../alerts/routing.ts';
import { HEALTH_WORDS } from '../alerts/wording.ts';
import { pacingOf } from '../config/effective.ts';
import type { Engine } from '../engine/engine.ts';
import type { Task } from '../engine/task.ts';
import { MINUTE } from '../time/duration.ts';
import type { Cover } from './decide.ts';
import { kindOf } from './kinds.ts';
import type { Rules } from './rules.ts';
import type { MonitorName } from './schema.ts';
import type { MonitorStates } from './state.ts';

const NOTICES = { overload: 'overload', clock: 'lost time' };

/** A worker's monitor, one of the watchdog's notices, the task's own trouble, or that of a task that it depends on. */
type Cause = MonitorName | keyof typeof NOTICES | 'own' | 'parent';
type Shared = Exclude<Cause, 'own' | 'parent'>;

/** People forget a message, so it stands for other trouble only until `alerts.holdLimit`. */
type Standing = Cover & { isForgotten: boolean };

/** For how long after an event it is taken for the cause of what else goes wrong. */
const AFTERMATH_MS = 3 * MINUTE;

const OF_WORKERS: Partial<Record<MonitorName, Cause[]>> = {
  delay: ['overload', 'clock', 'heap', 'mismatch'],
  job: ['disk'],
};

const OF_TASKS: Partial<Record<MonitorName, Cause[]>> = {
  mismatch: ['mismatch', 'own'],
  conflict: ['conflict'],
  delay: ['delay', 'overload', 'clock', 'heap', 'mismatch'],
  exception: ['own', 'parent'],
  latency: ['own', 'parent', 'delay', 'heap'],
};

/** The causes as they stand at one moment. Each of the worker's is worked out once, however many tasks ask. */
export class Causes {
  readonly #engine: Pick<Engine, 'roster' | 'watchdog'>;
  readonly #rules: Rules;
  readonly #worker: MonitorStates;
  readonly #known = new Map<Shared, Standing | undefined>();

  constructor(engine: Pick<Engine, 'roster' | 'watchdog'>, rules: Rules, worker: MonitorStates) {
    this.#engine = engine;
    this.#rules = rules;
    this.#worker = worker;
  }

  coverFor(name: MonitorName, task: Task | undefined): Cover | undefined {
    let awaited: Cover | undefined;
    for (const cause of (task ? OF_TASKS : OF_WORKERS)[name] ?? []) {
      const cover = this.#cover(cause, name, task);
      if (cover && !cover.isAwaited) return cover;
      awaited ??= cover;
    }
    return awaited;
  }

  shared(cause: Shared): Cover | undefined {
    const cover = this.#standing(cause);
    return cover?.isForgotten ? undefined : cover;
  }

  /** Whether a message that went at this time is too old to stand for another. */
  isForgotten(toldAt: number): boolean {
    const { clock, settings } = this.#engine.roster;
    return Math.abs(clock.now() - toldAt) >= pacingOf(settings).holdLimit;
  }

  #cover(cause: Cause, name: MonitorName, task: Task | undefined): Cover | undefined {
    if (cause === 'own') return task && this.#own(name, task);
    if (cause === 'parent') return this.#parent(task);
    // The worker's open alert says just what a task's of the same name would, and there may be thousands of those.
    return cause === name ? this.#standing(cause) : this.shared(cause);
  }

  #standing(cause: Shared): Standing | undefined {
    if (!this.#known.has(cause))
      this.#known.set(cause, cause === 'overload' || cause === 'clock' ? this.#notice(cause) : this.#monitor(cause));
    return this.#known.get(cause);
  }

  #notice(topic: keyof typeof NOTICES): Standing | undefined {
    const { roster, watchdog } = this.#engine;
    const [toldAt, told] = [watchdog.troubles.toldAt(topic), engineReceivers(roster.settings)];
    if (toldAt === undefined || told.length === 0) return undefined;
    const why = `the notice of ${NOTICES[topic]} stands for it`;
    return { why, told: () => told, isForgotten: this.isForgotten(toldAt) };
  }

  /** One that only waits to end stands for nothing. One that only waits out its interval is about to tell. */
  #monitor(name: MonitorName): Standing | undefined {
    const [{ alert, wellSince }, now] = [this.#worker[name] ?? {}, this.#engine.roster.clock.now()];
    if (!alert) return undefined;
    const isAboutToTell = alert.held?.by === 'interval';
    const isAftermath = kindOf(name, false).isOfEvents && (isAboutToTell || now - (wellSince ?? now) < AFTERMATH_MS);
    if (wellSince !== undefined && !isAftermath) return undefined;
    const told = isAboutToTell
      ? monitorReceivers(this.#rules.of(name).notify, undefined, alert.severity, this.#rules.settings)
      : alert.told;
    if (told.length === 0) return undefined;
    const why = `the worker's ${name} monitor stands for it`;
    return { why, told: () => told, isForgotten: this.isForgotten(alert.lastSentAt ?? now) };
  }

  /** Also before its own alert fires: `alert.after` says how much trouble is worth a message, though not of an exception. */
  #own(name: MonitorName, { spec, state }: Task): Cover | undefined {
    const isStale = state.health === 'stale' && name === 'latency';
    if (!state.alert && state.troubles === 0 && !isStale) return undefined;
    const why = `the task ${state.health === 'up' ? 'is recovering' : HEALTH_WORDS[state.health]}, and its own alert stands for it`;
    if (name === 'latency') return { why };
    const severity = state.alert?.severity ?? (state.failures > 0 ? 'critical' : 'warning');
    const told = () => receiversFor(spec, severity, this.#rules.settings);
    return name === 'exception' && !state.alert
      ? { why: "the task's own alert may yet fire, and stand for it", told, isAwaited: true }
      : { why, told };
  }

  #parent(task: Task | undefined): Cover | undefined {
    const down = task?.spec.dependsOn?.find((id) => {
      const parent = this.#engine.roster.task(id);
      return parent?.state.alert?.toldAs === 'critical' && parent.state.alert.told.length > 0 && !parent.life.drill;
    });
    return down === undefined ? undefined : { why: `it depends on ${down}, which is down and has paged` };
  }
}
