import type { Logger } from 'pino';
import type { Pending } from '../alerts/delivery.ts';
import type { EngineEvent } from '../engine/events.ts';
import type { Run } from '../engine/run.ts';
import type { StoredState, TaskRecord } from '../engine/task.ts';
import { messageOf } from '../text/errors.ts';
import type { CancelTimer, Clock } from '../time/clock.ts';
import type { NewRevision } from './revisions.ts';
import type { Batch, Facts, Store } from './store.ts';

/** With a shard's own batching, this keeps what a crash can lose to under a second of runs. */
const WRITE_EVERY_MS = 400;
/** While the store cannot be written, further runs are counted and dropped, and further events only logged. */
const MOST_WAITING_RUNS = 200_000;

function emptyBatch(): Batch {
  return {
    revisions: [],
    events: [],
    tasks: new Map(),
    states: new Map(),
    runs: [],
    verdictEnds: new Map(),
    deliveries: new Map(),
    facts: {},
  };
}

/**
 * Collects changes and writes them behind the caller's back. Whatever is added in one turn of the event loop is stored
 * in one transaction. What cannot be written waits in memory and is tried again.
 */
export class Journal {
  /** Why the last write failed, until one succeeds. */
  error: string | null = null;
  droppedRuns = 0;
  readonly #store: Pick<Store, 'write'>;
  readonly #clock: Clock;
  readonly #log: Logger;
  #batch: Batch | undefined;
  #writing: Promise<void> = Promise.resolve();
  #writingSince: number | undefined;
  #queued: Promise<void> | undefined;
  #cancelTimer: CancelTimer | undefined;

  constructor(store: Pick<Store, 'write'>, clock: Clock, log: Logger) {
    this.#store = store;
    this.#clock = clock;
    this.#log = log;
  }

  /** How long the write that is under way has taken, in milliseconds. Zero between writes. */
  get writingFor(): number {
    return this.#writingSince === undefined ? 0 : this.#clock.monotonic() - this.#writingSince;
  }

  addRun(run: Run): void {
    const { runs } = this.#open();
    if (runs.length < MOST_WAITING_RUNS) runs.push(run);
    else this.droppedRuns++;
  }

  /** What the task's runs so far say of it stands no longer than this. */
  endVerdict(id: string, at: number): void {
    const { verdictEnds } = this.#open();
    verdictEnds.set(id, verdictEnds.get(id) ?? at);
  }

  addEvent(event: EngineEvent): void {
    const { events } = this.#open();
    if (events.length < MOST_WAITING_RUNS) events.push(event);
  }

  addRevision(revision: NewRevision): void {
    this.#open().revisions.push(revision);
  }

  putTask(record: TaskRecord): void {
    this.#open().tasks.set(record.id, record);
  }

  removeTask(id: string): void {
    const { tasks, states } = this.#open();
    tasks.set(id, null);
    states.delete(id);
  }

  putState(id: string, state: StoredState): void {
    this.#open().states.set(id, state);
  }

  putFacts(facts: Partial<Facts>): void {
    Object.assign(this.#open().facts, facts);
  }

  addDelivery(delivery: Pending): void {
    this.#open().deliveries.set(delivery.sequence, delivery);
  }

  removeDelivery(sequence: number): void {
    this.#open().deliveries.set(sequence, null);
    // Each moment that a sent message stays stored is one in which a crash would send it again.
    if (this.error === null) void this.flush();
  }

  /** Resolves once all that was added has been written, or has failed to be: see {@link error}. */
  flush(): Promise<void> {
    this.#queued ??= this.#writing.then(() => {
      this.#queued = undefined;
      return (this.#writing = this.#write());
    });
    return this.#queued;
  }

  #open(): Batch {
    this.#cancelTimer ??= this.#clock.after(WRITE_EVERY_MS, () => void this.flush());
    return (this.#batch ??= emptyBatch());
  }

  async #write(): Promise<void> {
    const batch = this.#batch;
    this.#cancelTimer?.();
    [this.#batch, this.#cancelTimer] = [undefined, undefined];
    if (!batch) return;
    this.#writingSince = this.#clock.monotonic();
    try {
      await this.#store.write(batch);
      if (this.error !== null) this.#log.info({ droppedRuns: this.droppedRuns }, 'the store can be written again');
      this.error = null;
    } catch (error) {
      if (this.error === null)
        this.#log.error(`cannot write to the store, so tasks and alerts go on from memory: ${messageOf(error)}`);
      this.error = messageOf(error);
      this.#putBack(batch);
    }
    this.#writingSince = undefined;
  }

  #putBack(failed: Batch): void {
    const newer = this.#open();
    const runs = failed.runs.concat(newer.runs);
    this.droppedRuns += runs.splice(MOST_WAITING_RUNS).length;
    this.#batch = {
      revisions: [...failed.revisions, ...newer.revisions],
      events: failed.events.concat(newer.events).slice(0, MOST_WAITING_RUNS),
      tasks: new Map([...failed.tasks, ...newer.tasks]),
      states: new Map([...failed.states, ...newer.states]),
      runs,
      verdictEnds: new Map([...newer.verdictEnds, ...failed.verdictEnds]),
      deliveries: new Map([...failed.deliveries, ...newer.deliveries]),
      facts: { ...failed.facts, ...newer.facts },
    };
  }
}
