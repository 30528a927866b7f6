import { Listener, EVERYONE } from '../store/cluster/signals.ts';
import { messageOf } from '../text/errors.ts';
import { waitAtMost, type CancelTimer } from '../time/clock.ts';
import { formatDuration, SECOND } from '../time/duration.ts';
import { Chore } from './chore.ts';
import { BACKLOG, MANAGER } from './letters.ts';
import { Term, type TermOptions } from './manager/term.ts';
import { relayAddress, type Relay } from './relay/relay.ts';
import { NameInUse } from './worker/lease.ts';
import type { PostBag } from './worker/post-bag.ts';
import type { Worker } from './worker/worker.ts';

export interface NodeParts extends Omit<TermOptions, 'onBroken'> {
  worker: Worker;
  bag: PostBag;
  relay: Relay;
  /** It cannot go on. */
  onFailure: (reason: string) => void;
}

const RENEWALS_A_LEASE = 6;
/** A manager that stores nothing for this many leases is as good as none. */
const SILENT_MANAGER_LEASES = 5;
const AUDIT_EVERY_MS = 15 * SECOND;

/** Renews the lease, and from what that shows decides what this process is: a worker, also the manager, or on its own. */
export class Node {
  term: Term | undefined;
  readonly #parts: NodeParts;
  readonly #listener: Listener;
  readonly #beats = new Chore(() => this.#beat());
  readonly #upkeep = new Chore(() => this.#keepUp());
  #cancelBeat: CancelTimer | undefined;
  #ending: Promise<unknown> | undefined;
  /** These are monotonic. */
  #mayStandAt = 0;
  #auditedAt = 0;
  #isStopped = false;

  constructor(parts: NodeParts) {
    const { database, identity, worker, relay } = parts;
    this.#parts = parts;
    this.#listener = new Listener(database.client, {
      [EVERYONE]: () => void this.#beats.run(),
      [MANAGER]: () => void this.term?.wake(),
      [BACKLOG]: () => void this.term?.wake(BACKLOG),
      [identity.process]: () => void worker.read(),
      [relayAddress(identity.process)]: () => void relay.read(),
    });
  }

  /** Why the worker must alert by itself, in words that follow its name. */
  get trouble(): string | undefined {
    const { lease, leaseMs, bag, premises } = this.#parts;
    const [now, silence] = [premises.clock.monotonic(), SILENT_MANAGER_LEASES * leaseMs];
    // The first failure after a freeze is that of the renewal which the freeze cut short.
    if (!lease.isHeld && lease.failures > 1) return `cannot reach the database: ${lease.reason}`;
    if (bag.failure && now - bag.failure.since > leaseMs) return `cannot write to the database: ${bag.failure.reason}`;
    if (!this.#isManagerSilent(silence) || now - lease.heldSince < silence) return undefined;
    return `has seen no manager store anything for ${formatDuration(silence)}`;
  }

  /** The lease has had its first try. */
  start(): void {
    this.#afterRenewal(this.#parts.lease.isHeld ? 'regained' : 'failed');
  }

  async stop(): Promise<void> {
    await this.#stepDown();
    this.#isStopped = true;
    this.#cancelBeat?.();
    this.#listener.close();
  }

  async #beat(): Promise<void> {
    if (!this.#isStopped) this.#afterRenewal(await this.#parts.lease.renew());
  }

  #afterRenewal(result: 'kept' | 'regained' | 'failed'): void {
    const { premises, lease, leaseMs, pool, worker, onFailure } = this.#parts;
    this.#cancelBeat?.();
    if (this.#isStopped) return;
    this.#cancelBeat = premises.clock.after(leaseMs / RENEWALS_A_LEASE, () => void this.#beats.run());
    if (result === 'failed' && lease.error instanceof NameInUse) return onFailure(lease.reason);
    if (result === 'regained' || !lease.isHeld) {
      worker.voidOrders();
      void this.#stepDown('its lease ran out');
    }
    if (result !== 'failed')
      void pool.extendLease(lease.until).then((hadEnded) => hadEnded && result === 'kept' && worker.voidOrders());
    // What follows may take long, and must not delay the next renewal.
    void this.#upkeep.run();
  }

  async #keepUp(): Promise<void> {
    const { premises, lease, leaseMs, worker, bag, relay } = this.#parts;
    const [{ clock, log }, { trouble }] = [premises, this];
    if (this.#isStopped) return;
    try {
      if (trouble !== undefined) worker.standAlone(trouble);
      if (lease.isInTouch) {
        await waitAtMost(clock, leaseMs / 2, this.#listener.check());
        await this.#stand();
        const hasManager = lease.outlook?.manager !== undefined && !this.#isManagerSilent(leaseMs);
        if (trouble === undefined && hasManager && !bag.failure && !worker.isLeaving) await worker.rejoin();
        for (const part of [worker, relay]) void part.read();
        void bag.flush();
      }
      if (worker.isAlone) await worker.spool();
      else if (worker.isSynced && clock.monotonic() - this.#auditedAt >= AUDIT_EVERY_MS) {
        this.#auditedAt = clock.monotonic();
        void worker.duties.audit();
      }
    } catch (error) {
      log.warn(`cannot keep up with the cluster: ${messageOf(error)}`);
    }
  }

  #isManagerSilent(ms: number): boolean {
    const { now = 0, writtenAt = 0 } = this.#parts.lease.outlook ?? {};
    return now - writtenAt > ms;
  }

  async #stand(): Promise<void> {
    const { premises, database, identity, lease, worker } = this.#parts;
    const isVacant = [undefined, identity.process].includes(lease.outlook?.manager?.process);
    if (this.term || this.#ending || !isVacant || worker.isLeaving) return;
    if (premises.clock.monotonic() < this.#mayStandAt) return;
    const number = await database.leases.stand(identity);
    if (number === undefined) return;
    const term: Term = new Term(
      { ...this.#parts, onBroken: (reason) => this.term === term && void this.#stepDown(reason) },
      number,
    );
    (this.term = term).open();
  }

  /** With no reason, it does so in good order. */
  async #stepDown(reason?: string): Promise<void> {
    const [{ term }, { premises, database, identity, leaseMs }] = [this, this.#parts];
    if (!term) return;
    this.term = undefined;
    if (reason !== undefined) premises.log.warn(`is no longer the manager, since ${reason}`);
    // Whatever ails this node, another gets the first try.
    this.#mayStandAt = premises.clock.monotonic() + leaseMs / 3;
    const ending = term.end(reason === undefined);
    const resigning = ending.then(() => waitAtMost(premises.clock, SECOND, database.leases.resign(identity)));
    await (this.#ending = resigning.catch((error: unknown) =>
      premises.log.error({ err: error }, 'could not step down'),
    ));
    this.#ending = undefined;
  }
}
