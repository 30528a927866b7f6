/** When a runtime is started, killed and given up. It has no processes of its own, and takes its time from a clock. */
import type { Logger } from 'pino';
import { timeToStop } from '../runtime/stop-times.ts';
import { waitAtMost, type CancelTimer, type Clock } from '../time/clock.ts';
import { formatDuration, MINUTE, SECOND } from '../time/duration.ts';
import { Vigil, type AskHealth } from './vigil.ts';

export interface Ending {
  /** As a shell gives it: 128 plus the number of a signal. */
  status: number;
  /** Words that follow "the runtime". */
  how: string;
}

export interface Child {
  /** Resolves once nothing is left of it, also if it could not be started. */
  ended: Promise<Ending>;
  signal(name: NodeJS.Signals): void;
}

export interface SupervisorOptions {
  clock: Clock;
  log: Logger;
  /** How long a runtime may be silent. */
  hungAfter: number;
  start(onListening: (ask: AskHealth) => void): Child;
}

const FIRST_WAIT_MS = SECOND;
/** Nothing is watched meanwhile, so it stays short. */
const LONGEST_WAIT_MS = 30 * SECOND;
const STABLE_AFTER_MS = MINUTE;
const FIRST_START_LIMIT_MS = 5 * MINUTE;
const WRONG_USAGE = 2;

export class Supervisor {
  readonly #options: SupervisorOptions;
  #current: { child: Child; vigil: Vigil } | undefined;
  #isStopping = false;
  #cancelKill: CancelTimer | undefined;
  #endWait: (() => void) | undefined;

  constructor(options: SupervisorOptions) {
    this.#options = options;
  }

  /** Gives the exit status. */
  async run(): Promise<number> {
    const { clock, log } = this.#options;
    let [wait, startMs] = [FIRST_WAIT_MS, FIRST_START_LIMIT_MS];
    for (let starts = 1; !this.#isStopping; starts++) {
      const { status, how, vigil } = await this.#runOnce(startMs);
      // Later on, the same status can be a port or a disk that will be back.
      const isWrongUsage = starts === 1 && status === WRONG_USAGE && !vigil.hasListened;
      // Only a signal to the runtime itself ends it with 0, and whoever sent that wants it stopped.
      if (this.#isStopping || isWrongUsage || status === 0) return status;
      if (vigil.healthyMs >= STABLE_AFTER_MS) wait = FIRST_WAIT_MS;
      // A migration that is cut short begins again, and under a fixed limit might never end.
      if (vigil.ranOutOfStartTime) startMs *= 2;
      log.error(
        { event: 'supervisor.restart', status, restarts: starts },
        `the runtime ${how}, and is started again in ${formatDuration(wait)}`,
      );
      await waitAtMost(clock, wait, new Promise<void>((resolve) => (this.#endWait = resolve)));
      wait = Math.min(2 * wait, LONGEST_WAIT_MS);
    }
    return 0;
  }

  stop(signal: NodeJS.Signals): void {
    if (this.#isStopping) return;
    this.#isStopping = true;
    this.#endWait?.();
    if (!this.#current) return;
    const [{ clock }, limit] = [this.#options, timeToStop(this.#options.hungAfter)];
    this.#current.vigil.stop();
    this.#current.child.signal(signal);
    this.#cancelKill = clock.after(limit, () => this.#kill(`has not stopped within ${formatDuration(limit)}`));
  }

  async #runOnce(startMs: number): Promise<Ending & { vigil: Vigil }> {
    const { clock, hungAfter } = this.#options;
    const vigil = new Vigil(clock, { startMs, silenceMs: hungAfter }, (why) => this.#kill(why));
    const child = this.#options.start((ask) => vigil.onListening(ask));
    this.#current = { child, vigil };
    const ending = await child.ended;
    this.#current = undefined;
    vigil.stop();
    this.#cancelKill?.();
    return { ...ending, vigil };
  }

  #kill(why: string): void {
    this.#current?.child.signal('SIGKILL');
    this.#options.log.error({ event: 'supervisor.hang' }, `the runtime ${why}, and is killed`);
  }
}
