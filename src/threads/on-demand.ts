import { systemClock, type CancelTimer, type Clock } from '../time/clock.ts';
import { startThread, type Thread, type ThreadOptions } from './thread.ts';

export interface OnDemandOptions extends Omit<ThreadOptions, 'onCrash'> {
  /** It ends, and gives its memory back, this long after its last call is answered. Without it, it stays. */
  idleMs?: number;
  clock?: Pick<Clock, 'after'>;
}

type Calls<Api extends object> = Thread<Api, object>['call'];

/** A thread that starts at the first call, and anew after it has crashed or been idle. */
export class OnDemandThread<Api extends object> {
  /** `call.name(…)` is short for `use((call) => call.name(…))`. */
  readonly call: Calls<Api>;
  readonly #entry: string;
  readonly #options: OnDemandOptions;
  #thread: Thread<Api, object> | undefined;
  #users = 0;
  #cancelEnd: CancelTimer | undefined;
  #isStopped = false;

  /** `entry` is as {@link startThread} takes it. */
  constructor(entry: string, options: OnDemandOptions = {}) {
    this.#entry = entry;
    this.#options = options;
    const forward =
      (_: object, name: string) =>
      (...values: unknown[]) =>
        // oxlint-disable-next-line typescript/no-unsafe-call, typescript/no-unsafe-return -- `Calls` gives the types
        this.use((call) => Reflect.get(call, name)(...values));
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the proxy answers to every name
    this.call = new Proxy({}, { get: forward }) as Calls<Api>;
  }

  /** The thread is not idle until `work` is over. */
  async use<Result>(work: (call: Calls<Api>) => Promise<Result>): Promise<Result> {
    if (this.#isStopped) throw new Error('the runtime is stopping');
    const { idleMs, clock = systemClock, ...options } = this.#options;
    this.#cancelEnd?.();
    this.#thread ??= startThread<Api>(this.#entry, {}, { ...options, onCrash: () => (this.#thread = undefined) });
    this.#users++;
    try {
      return await work(this.#thread.call);
    } finally {
      if (--this.#users === 0 && idleMs !== undefined && this.#thread)
        this.#cancelEnd = clock.after(idleMs, () => void this.#end());
    }
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    return this.#end();
  }

  async #end(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    this.#cancelEnd?.();
    await thread?.stop();
  }
}
