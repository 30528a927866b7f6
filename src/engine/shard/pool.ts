import type { Logger } from 'pino';
import { startThread, type Thread } from '../../threads/thread.ts';
import { SECOND } from '../../time/duration.ts';
import type { Activity, Claim, Handover, Holding, Owners, ShardUpdate, Tuning } from '../owners.ts';
import type { Run } from '../run.ts';
import { hashId } from '../slots.ts';
import { sumOfLoads, type Load, type Peaks } from './admission.ts';
import type { ShardApi, ShardParent, ShardSetup } from './thread.ts';

export interface PoolOptions extends ShardSetup {
  threads: number;
  log: Logger;
  onRuns(runs: Run[]): void;
  onClaims(claims: Claim[]): Promise<void>;
  /** A thread is gone, and with it the tasks that `owns` accepts. Another is ready to take them. */
  onLoss(owns: (id: string) => boolean, reason: string): void;
}

interface Member {
  thread: Thread<ShardApi, ShardParent>;
  /** Undefined until a replacement has ticked. */
  heardAt: number | undefined;
  load: Load;
  peaks: Peaks;
  /** Checks in a row that found it silent. They are counted, since a stall of the whole process is not its fault. */
  silences: number;
  sending: Promise<unknown>;
}

/** The names of its threads start with this. */
export const PROBE_THREAD = 'probe';

const IDLE: Load = sumOfLoads([]);
const HUNG_AFTER_SECONDS = 15;
const SILENT_AFTER_MS = 5 * SECOND;
/** Tasks go over in slices, so that a large revision does not hold up the runs that are due. */
const TASKS_PER_MESSAGE = 200;
const TRIGGERS_PER_MESSAGE = 20;

/** Owners that are threads of this process. */
export class ShardPool implements Owners {
  /** Each hears of an error in a probe thread that nothing caught. */
  readonly onBug: ((stack: string) => void)[] = [];
  readonly onTrace: ShardParent['trace'][] = [];
  readonly #options: PoolOptions;
  readonly #members: Member[];
  readonly #checking: NodeJS.Timeout;
  #tuning: Tuning;
  #leaseUntil: number | undefined;
  #isStopping = false;

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#tuning = { mostRuns: options.mostRuns, traced: null };
    this.#members = Array.from({ length: options.threads }, (_, index) => this.#start(index, performance.now()));
    this.#checking = setInterval(() => this.#replaceSilent(), SECOND).unref();
  }

  /** Whether every scheduler has ticked lately. */
  get isTicking(): boolean {
    return this.#members.every(({ heardAt = -Infinity }) => performance.now() - heardAt < SILENT_AFTER_MS);
  }

  get load(): Load {
    return sumOfLoads(this.#members.map(({ load }) => load));
  }

  get tuning(): Tuning {
    return this.#tuning;
  }

  /** Since the call before. Each thread's own peak is added, though they need not have come together. */
  takePeaks(): Peaks {
    const sum = { inFlight: 0, waiting: 0 };
    for (const member of this.#members) {
      sum.inFlight += member.peaks.inFlight;
      sum.waiting += member.peaks.waiting;
      member.peaks = member.load;
    }
    return sum;
  }

  /** It holds for the threads that replace these too. */
  tune(changes: Partial<Tuning>): void {
    this.#tuning = { ...this.#tuning, ...changes };
    for (const member of this.#members) this.#sendTuning(member);
  }

  update({ commit, start, stop }: ShardUpdate): void {
    for (const member of this.#members) {
      const assigned = start.filter(({ id }) => this.#ownerOf(id) === member);
      for (let i = 0; i === 0 || i < assigned.length; i += TASKS_PER_MESSAGE) {
        const slice = { commit, start: assigned.slice(i, i + TASKS_PER_MESSAGE), stop: i === 0 ? stop : [] };
        void this.#send(member, (call) => call.update(slice));
      }
    }
  }

  trigger(ids: string[]): void {
    for (const member of this.#members) {
      const owned = ids.filter((id) => this.#ownerOf(id) === member);
      // Each slice starts its runs in one turn, which must stay short.
      for (let i = 0; i < owned.length; i += TRIGGERS_PER_MESSAGE)
        void this.#send(member, (call) => call.trigger(owned.slice(i, i + TRIGGERS_PER_MESSAGE)));
    }
  }

  async activity(ids: string[]): Promise<Map<string, Activity>> {
    const found = new Map<string, Activity>();
    await Promise.all(
      this.#members.map(async (member) => {
        const owned = ids.filter((id) => this.#ownerOf(id) === member);
        const answers = await this.#send(member, (call) => call.activity(owned));
        answers?.forEach((answer, i) => found.set(owned[i] ?? '', answer));
      }),
    );
    return found;
  }

  async holdings(): Promise<Holding[]> {
    const answers = await Promise.all(this.#members.map((member) => this.#send(member, (call) => call.holdings())));
    return answers.flatMap((each) => each ?? []);
  }

  /** See {@link ShardApi.extendLease}. It does not wait behind a large update. */
  async extendLease(until: number): Promise<boolean> {
    this.#leaseUntil = until;
    const answers = this.#members.map(({ thread }) => thread.call.extendLease(until).catch(() => false));
    return (await Promise.all(answers)).includes(true);
  }

  /** Lets go of those that are between two runs, and has reported their runs by then. */
  async handOver(ids: string[]): Promise<Handover[]> {
    const answers = this.#members.map((member) =>
      this.#send(member, (call) => call.handOver(ids.filter((id) => this.#ownerOf(id) === member))),
    );
    return (await Promise.all(answers)).flatMap((each) => each ?? []);
  }

  async busy(most: number): Promise<Map<string, Activity>> {
    const answers = await Promise.all(this.#members.map((member) => this.#send(member, (call) => call.busy(most))));
    return this.activity(answers.flatMap((each) => each ?? []).slice(0, most));
  }

  /** Resolves once every run has been reported. */
  async drain(graceMs: number): Promise<void> {
    this.#isStopping = true;
    await Promise.allSettled(this.#members.map(({ thread }) => thread.call.drain(graceMs)));
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    clearInterval(this.#checking);
    await Promise.all(this.#members.map(({ thread }) => thread.stop()));
  }

  /** Gives undefined when the thread is gone, which is dealt with elsewhere. */
  #send<T>(member: Member, ask: (call: Member['thread']['call']) => Promise<T>): Promise<T | undefined> {
    const answer = member.sending
      .then(() => (this.#isStopping ? undefined : ask(member.thread.call)))
      .catch(() => undefined);
    member.sending = answer.then(() => undefined);
    return answer;
  }

  #sendTuning(member: Member): void {
    void this.#send(member, (call) => call.tune({ ...this.#tuning, mostRuns: this.#mostRunsEach() }));
  }

  #mostRunsEach(): number {
    return Math.ceil(this.#tuning.mostRuns / this.#options.threads);
  }

  #ownerOf(id: string): Member | undefined {
    return this.#members[hashId(id) % this.#members.length];
  }

  #start(index: number, heardAt: number | undefined): Member {
    const { log, secretsDirectory, allowExec } = this.#options;
    const parent: ShardParent = {
      report: (runs, load, { inFlight, waiting }) => {
        const peaks = {
          inFlight: Math.max(inFlight, member.peaks.inFlight),
          waiting: Math.max(waiting, member.peaks.waiting),
        };
        Object.assign(member, { heardAt: performance.now(), load, peaks, silences: 0 });
        try {
          this.#options.onRuns(runs);
        } catch (error) {
          log.error({ err: error }, 'runs could not be recorded');
        }
      },
      trace: (...news) => this.onTrace.forEach((hear) => hear(...news)),
      claim: (claims) => this.#options.onClaims(claims),
      reportBug: (stack) => {
        log.error({ stack }, 'a probe threw an error that nothing caught');
        for (const hear of this.onBug) hear(stack);
      },
    };
    const thread = startThread<ShardApi, ShardParent>('engine/shard/thread', parent, {
      name: `${PROBE_THREAD}-${index + 1}`,
      workerData: { secretsDirectory, allowExec, mostRuns: this.#mostRunsEach() } satisfies ShardSetup,
      onCrash: (error) => {
        member.heardAt = undefined;
        setTimeout(() => this.#replace(index, member, `crashed: ${error.message}`), SECOND).unref();
      },
    });
    const member: Member = { thread, heardAt, load: IDLE, peaks: IDLE, silences: 0, sending: Promise.resolve() };
    return member;
  }

  #replaceSilent(): void {
    for (const [index, member] of this.#members.entries())
      if (++member.silences > HUNG_AFTER_SECONDS)
        this.#replace(index, member, `hung for ${HUNG_AFTER_SECONDS} seconds`);
  }

  #replace(index: number, old: Member, reason: string): void {
    if (this.#isStopping || this.#members[index] !== old) return;
    void old.thread.stop();
    const member = (this.#members[index] = this.#start(index, undefined));
    this.#sendTuning(member);
    if (this.#leaseUntil !== undefined) void this.extendLease(this.#leaseUntil);
    this.#options.onLoss((id) => this.#ownerOf(id) === member, `its probe thread ${reason}`);
  }
}
