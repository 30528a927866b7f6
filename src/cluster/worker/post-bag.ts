import type { Logger } from 'pino';
import type { Run } from '../../engine/run.ts';
import type { Identity } from '../../store/cluster/leases.ts';
import type { Mail, Numbered } from '../../store/cluster/mail.ts';
import type { Spool } from '../../store/cluster/spool.ts';
import { messageOf } from '../../text/errors.ts';
import { MiB } from '../../text/size.ts';
import type { CancelTimer, Clock } from '../../time/clock.ts';
import { Chore } from '../chore.ts';
import { BACKLOG, MANAGER, pack, type Letter, type Report } from '../letters.ts';

export interface PostBagOptions {
  clock: Clock;
  log: Logger;
  identity: Identity;
  mail: Pick<Mail, 'post'>;
  spool: Spool;
  /** Whether the database is worth trying. */
  isInTouch: () => boolean;
}

/** Runs wait this long for others, since each letter costs the database a commit. */
const GATHER_MS = 150;
const RUNS_PER_LETTER = 2000;
/** While neither the database nor the disk takes them, further results are dropped. */
const MOST_BYTES_IN_MEMORY = 64 * MiB;

/** Gets a worker's reports to the manager, in order and once each, however long the database is away. */
export class PostBag {
  /** Why the last letter could not be posted, and since when on the monotonic clock. */
  failure: { reason: string; since: number } | undefined;
  readonly #options: PostBagOptions;
  readonly #sending = new Chore(() => this.#send());
  #reports: Report[] = [];
  #letters: Numbered[] = [];
  #number = 0;
  readonly #awaitingPost: (() => void)[] = [];
  /** The recipients for whom the spool may have something. */
  readonly #spooled: Set<string>;
  #mustSpool = false;
  #hasSpoolFailed = false;
  #cancelGather: CancelTimer | undefined;

  constructor(options: PostBagOptions) {
    this.#options = options;
    this.#spooled = new Set(options.spool.exists ? [MANAGER, BACKLOG] : []);
  }

  addRuns(runs: Run[]): void {
    const last = this.#reports.at(-1);
    if (last?.kind === 'runs' && last.runs.length < RUNS_PER_LETTER) last.runs.push(...runs);
    else this.#reports.push({ kind: 'runs', runs: [...runs] });
    this.#cancelGather ??= this.#options.clock.after(GATHER_MS, () => void this.flush());
  }

  /** Resolves once it has been posted, or has had its chance. */
  add(report: Report): Promise<void> {
    if (report.kind === 'past') this.#seal(BACKLOG, [report]);
    else this.#reports.push(report);
    return this.flush();
  }

  /** Resolves only once the database has it. */
  deliver(report: Report): Promise<void> {
    void this.add(report);
    return new Promise((resolve) => this.#awaitingPost.push(resolve));
  }

  /** The runs that have not gone, for a worker that will now alert on them itself. */
  takeRuns(): Run[] {
    const runs = this.#reports.flatMap((report) => (report.kind === 'runs' ? report.runs : []));
    this.#reports = this.#reports.filter(({ kind }) => kind !== 'runs');
    return runs;
  }

  flush(): Promise<void> {
    this.#cancelGather?.();
    this.#cancelGather = undefined;
    return this.#sending.run();
  }

  /** What cannot be posted goes to the disk. Gives whether everything is in one place or the other. */
  async secure(): Promise<boolean> {
    this.#mustSpool = true;
    await this.flush();
    return !this.#hasSpoolFailed;
  }

  async #send(): Promise<void> {
    const { clock, isInTouch } = this.#options;
    const mustSpool = this.#mustSpool;
    this.#mustSpool = false;
    try {
      if (isInTouch()) await this.#postAll();
    } catch (error) {
      this.failure = { reason: messageOf(error), since: this.failure?.since ?? clock.monotonic() };
    }
    if (mustSpool) await this.#setAside();
  }

  /** Of the backlog it takes one letter a round, so that nothing waits behind it and nobody waits for it. */
  async #postAll(): Promise<void> {
    while (await this.#postOldest(MANAGER));
    this.#sealReports();
    const { length } = this.#awaitingPost;
    while (await this.#postOldest(MANAGER));
    for (const resolve of this.#awaitingPost.splice(0, length)) resolve();
    if (await this.#postOldest(BACKLOG)) this.#options.clock.after(0, () => void this.#sending.run());
    this.failure = undefined;
  }

  /** Gives whether there was one. */
  async #postOldest(recipient: string): Promise<boolean> {
    const { mail, spool } = this.#options;
    const spooled = this.#spooled.has(recipient)
      ? await spool.oldest(recipient).catch((error) => this.#onSpoolFailure(error))
      : undefined;
    if (!spooled) this.#spooled.delete(recipient);
    const letter = spooled ?? this.#letters.find((each) => each.recipient === recipient);
    if (!letter) return false;
    await mail.post(letter);
    if (spooled) await spool.remove(spooled.place);
    else this.#letters.splice(this.#letters.indexOf(letter), 1);
    return true;
  }

  async #setAside(): Promise<void> {
    this.#sealReports();
    const letters = [...this.#letters];
    try {
      if (letters.length > 0) await this.#options.spool.add(letters);
      for (const { recipient } of this.#letters.splice(0, letters.length)) this.#spooled.add(recipient);
      this.#hasSpoolFailed = false;
    } catch (error) {
      this.#onSpoolFailure(error);
      let room = MOST_BYTES_IN_MEMORY;
      this.#letters = this.#letters.filter(({ recipient, body }) => recipient === MANAGER || (room -= body.length) > 0);
    }
  }

  #onSpoolFailure(error: unknown): undefined {
    if (!this.#hasSpoolFailed)
      this.#options.log.error(`cannot use the spool, so results wait in memory: ${messageOf(error)}`);
    this.#hasSpoolFailed = true;
    return undefined;
  }

  #sealReports(): void {
    if (this.#reports.length > 0) this.#seal(MANAGER, this.#reports.splice(0));
  }

  #seal(recipient: string, reports: Report[]): void {
    const { name: worker, process } = this.#options.identity;
    const body = pack({ worker, process, reports } satisfies Letter);
    this.#letters.push({ origin: `${process} ${recipient}`, number: ++this.#number, recipient, body });
  }
}
