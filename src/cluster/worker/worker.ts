import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import type { Send } from '../../alerts/delivery.ts';
import type { Claim } from '../../engine/owners.ts';
import type { Run } from '../../engine/run.ts';
import type { ShardPool } from '../../engine/shard/pool.ts';
import type { Mail } from '../../store/cluster/mail.ts';
import type { Spool } from '../../store/cluster/spool.ts';
import { messageOf } from '../../text/errors.ts';
import type { Clock } from '../../time/clock.ts';
import { Chore } from '../chore.ts';
import { pack, unpack, type Hello, type Order } from '../letters.ts';
import { Duties } from './duties.ts';
import { handbackOf, type LoneWatch } from './lone-watch.ts';
import type { PostBag } from './post-bag.ts';
import { StandIn } from './stand-in.ts';

export interface WorkerOptions extends Omit<Hello, 'session'> {
  clock: Clock;
  log: Logger;
  name: string;
  process: string;
  send: Send;
  pool: ShardPool;
  mail: Pick<Mail, 'take'>;
  bag: PostBag;
  spool: Spool;
  hasLease: () => boolean;
}

const LETTERS_AT_ONCE = 10;

/** Runs what the manager gives it, and reports. While it is cut off, a stand-in takes the reports. */
export class Worker {
  readonly duties: Duties;
  /** Whether a manager has answered its last hello. */
  isSynced = false;
  isLeaving = false;
  readonly #options: WorkerOptions;
  readonly #reading = new Chore(() => this.#read());
  /** Undefined while it must say hello. */
  #session: string | undefined;
  #standIn: StandIn | undefined;
  /** What a process before this one left in an outage. */
  #leftWatch: LoneWatch | undefined;
  #succeeds: string | undefined;

  constructor(options: WorkerOptions) {
    this.#options = options;
    this.duties = new Duties({ ...options, report: (report) => void options.bag.add(report) });
  }

  get isAlone(): boolean {
    return this.#standIn !== undefined;
  }

  /** Gives whether it has tasks to go on with, should the database be away. */
  async open(): Promise<boolean> {
    const kept = await this.#options.spool.watch().catch((error: unknown) => this.#onSpoolFailure(error));
    this.#leftWatch = kept && unpack<LoneWatch>(kept);
    this.#succeeds = this.#leftWatch?.leftBy;
    return this.#leftWatch !== undefined;
  }

  onRuns(runs: Run[]): void {
    this.duties.see(runs);
    this.#post(this.#standIn?.onRuns(runs) ?? runs);
  }

  onClaims(claims: Claim[]): Promise<void> {
    return this.#standIn?.parts.engine.recorder.claim(claims) ?? this.#options.bag.deliver({ kind: 'claims', claims });
  }

  onLoss(owned: (id: string) => boolean, reason: string): void {
    if (this.#standIn) return this.#standIn.parts.engine.onLoss(owned, reason);
    void this.#options.bag.add({ kind: 'loss', ids: [...this.duties.held.keys()].filter(owned), reason });
  }

  /** It cannot know what it has missed, or what has been taken from it. */
  voidOrders(): void {
    [this.#session, this.isSynced] = [undefined, false];
  }

  /** Says hello if it must, and carries out the orders that wait. Never rejects. */
  read(): Promise<void> {
    return this.#reading.run();
  }

  /** `reason` follows the worker's name. */
  standAlone(reason: string): void {
    const { clock, bag } = this.#options;
    if (this.#standIn) return;
    this.voidOrders();
    const [left, { duties }] = [this.#leftWatch, this];
    if (left) {
      duties.brief = left.brief;
      for (const duty of left.duties) duties.held.set(duty.assignment.id, duty);
    }
    const watch = left ?? {
      since: clock.now(),
      brief: duties.brief,
      duties: [...duties.held.values()],
      changed: {},
      unsent: [],
      facts: {},
    };
    this.#leftWatch = undefined;
    this.#standIn = new StandIn({ ...this.#options, keep: (kept) => this.#keep(kept) }, watch, !left);
    this.#post(this.#standIn.begin(reason, bag.takeRuns()));
  }

  /** While it is alone, about once a second. Gives whether its results are safe. */
  async spool(): Promise<boolean> {
    const past = this.#standIn?.takePast();
    if (past) void this.#options.bag.add(past);
    await this.#standIn?.keep();
    return this.#options.bag.secure();
  }

  /** Gives the manager what it decided alone. */
  async rejoin(): Promise<void> {
    const watch = this.#standIn ? await this.#endStandIn(true) : this.#leftWatch;
    if (!watch) return;
    this.#leftWatch = undefined;
    void this.#options.bag.add({ kind: 'handback', ...handbackOf(watch) });
    if (await this.#options.bag.secure()) await this.#keep(undefined);
  }

  /** Once its threads have been drained. Gives whether everything is in the database or on disk. */
  async close(): Promise<boolean> {
    const { bag, process, hasLease } = this.#options;
    const watch = await this.#endStandIn(false);
    if (watch) await this.#keep({ leftBy: process, ...watch });
    // From the spool, a farewell would give away the tasks that the next process goes on with.
    if (!watch || hasLease()) void bag.add({ kind: 'bye' });
    return bag.secure();
  }

  #post(runs: Run[]): void {
    if (runs.length > 0) this.#options.bag.addRuns(runs);
  }

  async #endStandIn(isBack: boolean): Promise<LoneWatch | undefined> {
    const standIn = this.#standIn;
    const watch = await standIn?.end(isBack);
    const past = standIn?.takePast();
    this.#standIn = undefined;
    if (past) void this.#options.bag.add(past);
    return watch;
  }

  async #read(): Promise<void> {
    const { log, mail, hasLease } = this.#options;
    if (this.#standIn || this.#leftWatch || !hasLease()) return;
    try {
      const session = this.#session ?? (await this.#sayHello());
      const letters = await mail.take('mail', session, LETTERS_AT_ONCE);
      for (const { body } of letters)
        for (const order of unpack<Order[]>(body)) if (this.#session === session) await this.#obey(order);
      if (letters.length === LETTERS_AT_ONCE) void this.read();
    } catch (error) {
      log.debug(`cannot read its orders: ${messageOf(error)}`);
      this.voidOrders();
    }
  }

  async #sayHello(): Promise<string> {
    const { bag, pool, location, allowsExec } = this.#options;
    // A task that came before its threads had started would miss slots.
    await pool.activity([]);
    await this.duties.forgetReleases();
    const session = (this.#session = randomUUID());
    void bag.add({ kind: 'hello', session, location, allowsExec, succeeds: this.#succeeds });
    if (this.isLeaving) void bag.add({ kind: 'leaving' });
    return session;
  }

  async #obey(order: Order): Promise<void> {
    const { log, pool } = this.#options;
    if (order.kind === 'dismiss') this.voidOrders();
    else if (order.kind !== 'switch') await this.duties.obey(order);
    else if (order.name === 'log-level') log.level = String(order.value);
    else pool.tune({ mostRuns: Number(order.value) });
    if (order.kind === 'keep') this.isSynced = true;
  }

  #keep(watch: LoneWatch | undefined): Promise<void> {
    return this.#options.spool.putWatch(watch && pack(watch)).catch((error: unknown) => this.#onSpoolFailure(error));
  }

  #onSpoolFailure(error: unknown): undefined {
    this.#options.log.warn(
      `cannot use the spool, so a restart in an outage would stop its checks: ${messageOf(error)}`,
    );
    return undefined;
  }
}
