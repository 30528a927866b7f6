import type { Send } from '../../alerts/delivery.ts';
import type { ShardPool } from '../../engine/shard/pool.ts';
import { openManagement, type Management } from '../../runtime/management.ts';
import { readStore } from '../../runtime/open-store.ts';
import type { Premises } from '../../runtime/premises.ts';
import { DRAIN_OUTBOX_MS, FLUSH_MS } from '../../runtime/stop-times.ts';
import { writeCharge, type Conflict } from '../../store/cluster/charge.ts';
import type { Identity } from '../../store/cluster/leases.ts';
import { Store, type Batch } from '../../store/store.ts';
import type { Sampler } from '../../telemetry/sampler.ts';
import { messageOf } from '../../text/errors.ts';
import { waitAtMost, within, type CancelTimer } from '../../time/clock.ts';
import { MINUTE, SECOND } from '../../time/duration.ts';
import { repeat } from '../../time/repeat.ts';
import { Chore } from '../chore.ts';
import type { Database } from '../database.ts';
import { BACKLOG, MANAGER, unpack, type Letter } from '../letters.ts';
import type { Lease } from '../worker/lease.ts';
import { ClusterCrew } from './cluster-crew.ts';
import { Manager } from './manager.ts';
import { RemoteOwners } from './remote-owners.ts';

export interface TermOptions {
  premises: Premises;
  database: Database;
  identity: Identity;
  lease: Lease;
  leaseMs: number;
  pool: ShardPool;
  sampler: Sampler;
  /** A write has failed, so what it holds in memory may not be what is stored. */
  onBroken(reason: string): void;
}

const MOST_AT_ONCE = { letters: 30, backlog: 3 };
const LONGEST_TICK_MS = SECOND;
const CONFIRM_WITHIN_MS = 10 * SECOND;

/**
 * One node's time as the manager. A letter is deleted in the transaction that stores what came of it, so whoever is
 * elected next goes on from the database alone, and nothing is decided twice or not at all.
 */
export class Term {
  /** Undefined until it has read the store, and after its end. */
  management: Management | undefined;
  readonly #options: TermOptions;
  readonly #number: number;
  readonly #store: Store;
  readonly #turns = new Chore(() => this.#turn());
  readonly #read: number[] = [];
  #manager: Manager | undefined;
  #opening: Promise<void> | undefined;
  #stopTicking: CancelTimer | undefined;
  #isAfterMail = false;
  #isTickDue = true;
  #hasBacklog = true;
  #behindSince: number | undefined;
  #isClosing = false;
  #isOver = false;

  constructor(options: TermOptions, number: number) {
    this.#options = options;
    this.#number = number;
    this.#store = new Store(options.database.db);
  }

  open(): void {
    this.#opening = this.#open().catch((error: unknown) => this.#break(`it cannot take over: ${messageOf(error)}`));
  }

  /** Resolves once the mail that is there now has been dealt with. */
  wake(recipient = MANAGER): Promise<void> {
    if (recipient === BACKLOG) this.#hasBacklog = true;
    return this.#turns.run();
  }

  /** In good order it first sends and stores what it has. */
  async end(isInGoodOrder: boolean): Promise<void> {
    const { premises, pool } = this.#options;
    this.#isClosing = true;
    this.#isOver ||= !isInGoodOrder;
    this.#stopTicking?.();
    await this.#opening;
    const { management } = this;
    this.management = undefined;
    if (!management) return;
    await Promise.all([management.stopFollowing(), management.stopDeciding(this.#isOver ? 0 : DRAIN_OUTBOX_MS)]);
    await this.#confirm(management, FLUSH_MS);
    this.#isOver = true;
    pool.onTrace.length = 0;
    await waitAtMost(premises.clock, FLUSH_MS, management.server.close());
  }

  get #mayAct(): boolean {
    return !this.#isOver && this.#options.lease.isHeld;
  }

  async #open(): Promise<void> {
    const { premises, database, identity, lease, leaseMs, pool, sampler } = this.#options;
    const { clock, data } = premises;
    const opened = await readStore(this.#store);
    const [posts, undecided] = [await database.charge.posts(), await database.charge.undecided()];
    const source = await premises.chosen.open(data, opened.facts.branch);
    // What a deposed manager has not sent is stored, or will be decided again.
    const send: Send = (...message) => (this.#mayAct ? premises.send(...message) : new Promise(() => undefined));
    let manager: Manager;
    const { startedAt = clock.now(), restarts = 0, crashes = 0 } = lease.tenure ?? {};
    const bugHearers = pool.onBug.length;
    const management: Management = await openManagement(premises, opened, source, {
      pool,
      sampler,
      send,
      worker: identity.name,
      tenure: { startedAt, restarts, crashes },
      owners: new RemoteOwners(() => manager),
      writer: { write: (batch) => this.#write(batch) },
      confirm: () => this.#confirm(management, CONFIRM_WITHIN_MS),
      crewOf: (core, monitors, { switches }) => {
        manager = this.#manager = new Manager(core, monitors, posts, () => void this.wake());
        switches.onSet = (name, value) => manager.tellAll({ kind: 'switch', name, value });
        monitors.areTasksMoving = () => lease.failures > 0 || manager.areTasksMoving(leaseMs);
        return new ClusterCrew(identity.name, manager, database.charge);
      },
    });
    // This node's bugs come by mail, as any worker's do.
    pool.onBug.length = bugHearers;
    management.start();
    this.#manager?.intake.admit(undecided);
    management.core.jobs.add('cluster-tidy', { first: MINUTE, every: 5 * MINUTE }, () => database.charge.tidy());
    await management.server.ready();
    this.management = management;
    if (this.#isClosing) return;
    management.core.events.add(
      { kind: 'cluster.elected', text: `${identity.name} is the manager, in term ${this.#number}` },
      'info',
    );
    const tick = (): Promise<void> => ((this.#isTickDue = true), this.wake());
    this.#stopTicking = repeat(
      clock,
      { first: 0, every: Math.min(LONGEST_TICK_MS, leaseMs / 6) },
      tick,
      () => undefined,
    );
    await management.follow();
  }

  async #turn(): Promise<void> {
    const [{ management }, manager] = [this, this.#manager];
    if (!management || !manager || !this.#mayAct) return;
    const { journal } = management.core;
    try {
      if (!this.#isClosing) await this.#readMail(manager);
    } catch (error) {
      this.#options.premises.log.debug({ err: error }, 'cannot read the mail');
    }
    // An empty batch still takes the orders along, and shows the workers that somebody decides.
    journal.putFacts({});
    await journal.flush();
  }

  async #readMail(manager: Manager): Promise<void> {
    const { premises, database, lease, leaseMs } = this.#options;
    const isTick = this.#isTickDue;
    this.#isTickDue = false;
    const members = Array.from(manager.members.values(), (member) => ({ ...member }));
    const rows = isTick ? await database.leases.all() : undefined;
    const letters = await database.mail.peek(MANAGER, MOST_AT_ONCE.letters);
    const isBehind = letters.length === MOST_AT_ONCE.letters;
    const backlog =
      !isBehind && (this.#hasBacklog || isTick) ? await database.mail.peek(BACKLOG, MOST_AT_ONCE.backlog) : [];
    if (!this.#mayAct || this.#isClosing) return;
    this.#isAfterMail = true;
    for (const { sequence, body } of [...letters, ...backlog]) {
      this.#read.push(sequence);
      try {
        manager.read(unpack<Letter>(body));
      } catch (error) {
        premises.log.error({ err: error }, "a worker's letter could not be read");
      }
    }
    const now = premises.clock.monotonic();
    this.#behindSince = isBehind ? (this.#behindSince ?? now) : undefined;
    if (rows) {
      manager.rows = new Map(rows.map((row) => [row.name, row]));
      // An unread letter may be a farewell, and a database that was away has kept everyone from renewing.
      if (lease.isSettled && now - (this.#behindSince ?? -Infinity) >= leaseMs)
        manager.coordinator.judge(members, manager.rows);
      manager.tick();
    }
    manager.coordinator.advance();
    this.#hasBacklog = isBehind || backlog.length === MOST_AT_ONCE.backlog;
    // The row of a worker that has just joined is read at once.
    this.#isTickDue ||=
      members.length < manager.members.size ||
      members.some(({ name, process }) => manager.members.get(name)?.process !== process);
    if (this.#hasBacklog || this.#isTickDue) void this.wake();
  }

  /** It never tries a batch again: one whose commit went unanswered may be stored. */
  async #write(batch: Batch): Promise<void> {
    const manager = this.#manager;
    if (this.#isOver || !manager) return;
    const charge = { ...manager.take(batch), read: this.#read.splice(0), isAfterMail: this.#isAfterMail };
    this.#isAfterMail = false;
    let conflicts: Conflict[] = [];
    try {
      await this.#store.write(batch, async (db) => void (conflicts = await writeCharge(db, this.#number, charge)));
      manager.watch.onConflicts(conflicts);
    } catch (error) {
      this.#break(`it cannot write: ${messageOf(error)}`);
    }
  }

  async #confirm({ core: { journal, clock } }: Management, ms: number): Promise<boolean> {
    journal.putFacts({});
    return (
      (await within(
        clock,
        ms,
        journal.flush().then(() => !this.#isOver),
      )) ?? false
    );
  }

  #break(reason: string): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#options.onBroken(reason);
  }
}
