import { PROBE_THREAD } from '../../engine/shard/pool.ts';
import type { Core } from '../../runtime/core.ts';
import { UsageError } from '../../text/errors.ts';
import type { CpuProfile } from '../../threads/profile.ts';
import { rfc3339, within, type CancelTimer } from '../../time/clock.ts';
import { formatDuration, SECOND } from '../../time/duration.ts';
import { allThreads, MAIN_THREAD } from '../thread-meter.ts';
import { Tracer } from './tracer.ts';

export type SwitchName = 'log-level' | 'max-runs' | 'trace' | 'profile';

export interface Asker {
  actor: string;
  reason: string | undefined;
}

/** Who set a switch, when, and when it ends by itself. */
export interface Setting {
  actor: string;
  since: number;
  until: number | null;
}

export interface ThreadProfile {
  thread: string;
  /** Null if the thread is stuck, or has ended. */
  profile: CpuProfile | null;
}

const PROFILE_GRACE_MS = 10 * SECOND;

/** What can be changed in a running process. Each change is an event, and none outlasts the process. */
export class Switches {
  readonly settings = new Map<SwitchName, Setting>();
  /** Hears of those that hold for every worker of a cluster. */
  onSet: ((name: 'log-level' | 'max-runs', value: string | number) => void) | undefined;
  readonly #core: Core;
  readonly #fileLimit: number;
  readonly #tracer: Tracer;
  #cancelTraceEnd: CancelTimer | undefined;

  constructor(core: Core, fileLimit: number) {
    this.#core = core;
    this.#fileLimit = fileLimit;
    this.#tracer = new Tracer(core);
  }

  get values(): Record<SwitchName, string | number | boolean | null> {
    const { log, pool } = this.#core;
    const { mostRuns, traced } = pool.tuning;
    return { 'log-level': log.level, 'max-runs': mostRuns, trace: traced, profile: this.settings.has('profile') };
  }

  setLogLevel(level: string, asker: Asker): void {
    const { log } = this.#core;
    const text = `switched the log level from ${log.level} to ${level}`;
    // The line must pass whichever way the level moves.
    log.level = 'info';
    this.#note('log-level', text, asker);
    log.level = level;
    this.onSet?.('log-level', level);
  }

  setMostRuns(mostRuns: number, asker: Asker): void {
    const { pool } = this.#core;
    const bearable = Math.floor(this.#fileLimit / 2);
    if (mostRuns > bearable)
      throw new UsageError(
        `max-runs can be at most ${bearable}: a run may need two sockets, and the limit on open files is ${this.#fileLimit}`,
      );
    this.#note('max-runs', `switched the cap on runs in flight from ${pool.tuning.mostRuns} to ${mostRuns}`, asker);
    pool.tune({ mostRuns });
    this.onSet?.('max-runs', mostRuns);
  }

  /** It takes the place of any other trace. */
  trace(id: string, ms: number, asker: Asker): void {
    if (this.values.trace !== id) this.endTrace(asker);
    this.#cancelTraceEnd?.();
    this.#note('trace', `switched on a trace of ${id} for ${formatDuration(ms)}`, asker, ms, id);
    this.#tracer.follow(id);
    this.#cancelTraceEnd = this.#core.clock.after(ms, () => this.endTrace());
  }

  endTrace(asker?: Asker): void {
    const { traced } = this.#core.pool.tuning;
    if (traced === null) return;
    this.stop();
    this.settings.delete('trace');
    this.#audit('trace', asker ? `switched off the trace of ${traced}` : `the trace of ${traced} ended`, asker, traced);
  }

  async profile(ms: number, asker: Asker): Promise<ThreadProfile[]> {
    const other = this.settings.get('profile');
    if (other) throw new UsageError(`${other.actor} is taking a profile until ${rfc3339(other.until ?? 0)}`);
    this.#note('profile', `switched on a CPU profile for ${formatDuration(ms)}`, asker, ms);
    const threads = allThreads().filter(([name]) => name === MAIN_THREAD || name.startsWith(PROBE_THREAD));
    const recordings = threads.map(async ([thread, insight]) => {
      const recording = insight.recordProfile(ms).catch((error: unknown) => {
        this.#core.log.warn({ err: error }, `the ${thread} thread could not be profiled`);
        return null;
      });
      return { thread, profile: (await within(this.#core.clock, ms + PROFILE_GRACE_MS, recording)) ?? null };
    });
    return Promise.all(recordings).finally(() => this.settings.delete('profile'));
  }

  stop(): void {
    this.#cancelTraceEnd?.();
    this.#tracer.follow(null);
  }

  #note(name: SwitchName, text: string, asker: Asker, ms?: number, task?: string): void {
    const since = this.#core.clock.now();
    this.settings.set(name, { actor: asker.actor, since, until: ms === undefined ? null : since + ms });
    this.#audit(name, text, asker, task);
  }

  #audit(name: SwitchName, words: string, asker: Asker | undefined, task: string | undefined): void {
    const text = asker?.reason ? `${words}: ${asker.reason}` : words;
    this.#core.events.add({ kind: `action.switch.${name}`, text, task, actor: asker?.actor }, 'info');
  }
}
