import type { Tenure } from '../../runtime/tenure.ts';
import type { Identity, Leases, Outlook } from '../../store/cluster/leases.ts';
import { codeOf, messageOf, UsageError } from '../../text/errors.ts';
import { within, type Clock } from '../../time/clock.ts';
import { formatDuration } from '../../time/duration.ts';
import type { WorkerStatus } from '../status.ts';

export interface LeaseOptions {
  clock: Clock;
  identity: Identity;
  ms: number;
  leases: Leases;
  /** Makes the database ready for use. It is called until it has succeeded. */
  prepare(): Promise<void>;
  status: () => WorkerStatus;
  tenureAfter: (last: Tenure | undefined) => Tenure;
  sever: () => void;
}

export class NameInUse extends UsageError {}

const READ_ONLY = '25006';

/** A worker's place in the cluster. By its own clocks it always ends a little before it does by the database's. */
export class Lease {
  outlook: Outlook | undefined;
  tenure: Tenure | undefined;
  /** On the wall clock. */
  until = 0;
  clockOffset: WorkerStatus['clock'];
  /** Renewals in a row that failed, and why the last did. */
  failures = 0;
  error: unknown;
  /** Monotonic: since when it has been held with no break. */
  heldSince = Infinity;
  readonly #options: LeaseOptions;
  #endsAt = -Infinity;
  #isPrepared = false;

  constructor(options: LeaseOptions) {
    this.#options = options;
  }

  /** The wall clock counts too, since the monotonic one may stand still while the machine sleeps. */
  get isHeld(): boolean {
    const { clock } = this.#options;
    return clock.monotonic() < this.#endsAt && clock.now() < this.until;
  }

  /** Whether it is held, and its last renewal went through. */
  get isInTouch(): boolean {
    return this.isHeld && this.failures === 0;
  }

  /** Whether it has been held for a whole lease, in which every other worker could renew its own. */
  get isSettled(): boolean {
    return this.isHeld && this.#options.clock.monotonic() - this.heldSince >= this.#options.ms;
  }

  /** `regained` says that it had run out. Never rejects. */
  async renew(): Promise<'kept' | 'regained' | 'failed'> {
    const { clock, ms } = this.#options;
    try {
      if (!this.#isPrepared) await this.#options.prepare();
      this.#isPrepared = true;
      const [sent, sentAt] = [clock.monotonic(), clock.now()];
      const outlook = await this.#inTime(this.#ask());
      const [wasHeld, trip] = [this.isHeld, clock.monotonic() - sent];
      if (!wasHeld || this.failures > 0) this.heldSince = clock.monotonic();
      // A program must be gone by the time that another worker may start it.
      const length = ms * 0.9;
      [this.outlook, this.#endsAt, this.until, this.failures] = [outlook, sent + length, sentAt + length, 0];
      this.clockOffset = { offset: Math.round(sentAt + trip / 2 - outlook.now), error: Math.ceil(trip / 2) };
      return wasHeld ? 'kept' : 'regained';
    } catch (error) {
      [this.error, this.failures] = [error, this.failures + 1];
      // A session stays read-only, as on a primary that has been demoted. Only a new one finds the server that takes writes.
      if (codeOf(error) === READ_ONLY) this.#options.sever();
      return 'failed';
    }
  }

  async #ask(): Promise<Outlook> {
    const { leases, identity, ms, status, tenureAfter } = this.#options;
    const renewed = this.tenure && (await leases.renew(identity, ms, status()));
    if (renewed) return renewed;
    const tenure = await leases.enrol(identity, ms, status(), tenureAfter);
    const outlook = tenure && (await leases.renew(identity, ms, status()));
    if (!outlook)
      throw new NameInUse(`another process is running as ${identity.name}: give each worker its own --name`);
    this.tenure = tenure;
    return outlook;
  }

  async #inTime(asking: Promise<Outlook>): Promise<Outlook> {
    const { clock, ms, sever } = this.#options;
    // After a stall the timer comes before an answer that is there already.
    const outlook = (await within(clock, ms / 2, asking)) ?? (await within(clock, ms / 50, asking));
    if (outlook) return outlook;
    sever();
    throw new Error(`it did not answer within ${formatDuration(ms / 2)}`);
  }

  get reason(): string {
    return messageOf(this.error instanceof AggregateError ? this.error.errors[0] : this.error);
  }
}
