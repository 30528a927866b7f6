import type { Notices } from '../../alerts/notices.ts';
import { listed } from '../../text/words.ts';
import { MINUTE, SECOND } from '../../time/duration.ts';
import type { Roster } from '../roster.ts';
import { hasVerdict, type Run } from '../run.ts';
import { targetOf, type Task } from '../task.ts';

/** Times are monotonic, and say when a result came in. */
interface Sighting {
  at: number;
  hasFailed: boolean;
}

interface Held {
  run: Run;
  at: number;
  /** When the run began. */
  began: number;
}

type Watched = Pick<Roster, 'clock' | 'settings' | 'task' | 'trigger'>;

/** Past this, the target is blamed after all: a page may be late, but never lost. */
const LONGEST_HOLD_MS = MINUTE;
/** An outage is over if a canary has given no verdict for this long, since nothing shows that it goes on. */
const OUTAGE_LAPSES_MS = 5 * MINUTE;
/** When a run began is worked out from the wall clock, in whole milliseconds. */
const ROUNDING_MS = 2;
const ASK_EVERY_MS = { usually: SECOND, inOutage: 10 * SECOND };

const blamesTarget = ({ outcome, cause }: Run): boolean =>
  (outcome === 'fail' || outcome === 'timeout') && cause !== 'drill';

/**
 * Stands between the owners and the recorder. A failure waits until the canaries, which are run at once, have shown
 * whether the runtime's own network worked. If it did not, the run is recorded as skipped.
 */
export class Canaries {
  isOutage = false;
  readonly #roster: Watched;
  readonly #topic: string;
  readonly #network: string;
  readonly #notices: Pick<Notices, 'raise' | 'clear'>;
  readonly #pass: (run: Run) => void;
  readonly #sightings = new Map<string, Sighting>();
  /** By task, oldest first. Later runs of a task wait behind a held one. */
  readonly #held = new Map<string, Held[]>();
  /** The canaries that were asked to run and have not answered, each with when. */
  readonly #asked = new Map<string, number>();
  #passBegan = -Infinity;
  #outageEnded = -Infinity;
  #askedAt = -Infinity;

  /** In a cluster each `worker` has its own. */
  constructor(roster: Watched, notices: Pick<Notices, 'raise' | 'clear'>, pass: (run: Run) => void, worker?: string) {
    this.#topic = worker === undefined ? 'network' : `network ${worker}`;
    this.#network = worker === undefined ? "Watchbill's own network" : `the network of Watchbill's worker ${worker}`;
    this.#roster = roster;
    this.#notices = notices;
    this.#pass = pass;
  }

  admit(runs: Run[]): void {
    const { clock } = this.#roster;
    const canaries = this.#active();
    for (const run of runs) {
      if (canaries.length === 0 && this.#held.size === 0) {
        this.#pass(run);
        continue;
      }
      const at = clock.monotonic();
      const held = { run, at, began: at - Math.max(0, clock.now() - run.startedAt) };
      if (hasVerdict(run.outcome) && canaries.some(({ record }) => record.id === run.task)) this.#see(held);
      const askedAt = run.isExtra ? this.#asked.get(run.task) : undefined;
      if (askedAt !== undefined) {
        this.#asked.delete(run.task);
        // It is judged by the others of its round, and starts no round of its own.
        if (blamesTarget(run)) [held.began, held.run] = [askedAt - ROUNDING_MS, { ...run, cause: 'canary-round' }];
      }
      if (!this.#held.get(run.task)?.push(held)) this.#held.set(run.task, [held]);
    }
    if (this.#held.size > 0) this.settle();
  }

  /** Passes on what can be judged by now. When the runtime stops, the rest has no verdict. */
  settle(isStopping = false): void {
    const canaries = this.#active();
    const now = this.#roster.clock.monotonic();
    if (this.isOutage && !this.#haveAllFailedSince(now - OUTAGE_LAPSES_MS, canaries)) this.#endOutage(now);
    let newest = -Infinity;
    for (const [id, line] of this.#held) {
      for (let first = line[0]; first; first = line[0]) {
        const run = canaries.length === 0 ? first.run : this.#judge(first, canaries, now);
        if (!run && !isStopping) break;
        line.shift();
        const reason = `the runtime stopped before the canaries answered: ${first.run.reason}`;
        this.#pass(run ?? { ...first.run, outcome: 'cancelled', reason, cause: 'unconfirmed' });
      }
      if (line[0]) newest = Math.max(newest, line[0].began);
      else this.#held.delete(id);
    }
    if (this.isOutage) this.#ask(canaries, now, ASK_EVERY_MS.inOutage);
    else if (this.#held.size > 0)
      this.#ask(
        canaries.filter((task) => !this.#haveAllFailedSince(newest, [task])),
        now,
        ASK_EVERY_MS.usually,
      );
  }

  #ask(canaries: Task[], now: number, every: number): void {
    if (now - this.#askedAt < every) return;
    const idle = canaries.filter(
      ({ record }) => now - (this.#asked.get(record.id) ?? -Infinity) >= LONGEST_HOLD_MS / 2,
    );
    if (idle.length === 0) return;
    this.#askedAt = now;
    for (const { record } of idle) this.#asked.set(record.id, now);
    this.#roster.trigger(idle);
  }

  #judge({ run, at, began }: Held, canaries: Task[], now: number): Run | undefined {
    if (!blamesTarget(run)) return run;
    const isOverdue = now - at >= LONGEST_HOLD_MS;
    const haveAllFailed = this.#haveAllFailedSince(began, canaries);
    if (haveAllFailed) this.#beginOutage(canaries, run);
    if (haveAllFailed || began < this.#outageEnded || (this.isOutage && isOverdue)) {
      const reason = `every canary was failing, so the target is not blamed: ${run.reason}`;
      return { ...run, outcome: 'skipped', reason, cause: 'unconfirmed' };
    }
    // With its page out already, one more failure tells nobody anything.
    const task = this.#roster.task(run.task);
    const isKnownDown = !this.isOutage && task?.state.alert?.severity === 'critical' && !task.life.drill;
    return isKnownDown || isOverdue || this.#passBegan >= began ? run : undefined;
  }

  /** A canary that is itself broken shows nothing of the network, and so excuses no target. */
  #see({ run, at, began }: Held): void {
    this.#sightings.set(run.task, { at, hasFailed: blamesTarget(run) });
    if (blamesTarget(run)) return;
    this.#passBegan = Math.max(this.#passBegan, began);
    this.#notices.clear(this.#topic);
    if (this.isOutage) this.#endOutage(began);
  }

  #haveAllFailedSince(time: number, canaries: Task[]): boolean {
    const sightings = canaries.map(({ record }) => this.#sightings.get(record.id));
    return canaries.length > 0 && sightings.every((sighting) => sighting?.hasFailed && sighting.at >= time);
  }

  #beginOutage(canaries: Task[], { reason }: Run): void {
    this.isOutage = true;
    const names = listed(
      canaries.map(({ record }) => record.id),
      'and',
    );
    this.#notices.raise(
      this.#topic,
      `Every canary is failing (${names}), so ${this.#network} is at fault. No target is blamed until one passes: ${reason}`,
    );
  }

  #endOutage(at: number): void {
    [this.isOutage, this.#outageEnded] = [false, at];
  }

  /** The one that is left of several is not enough: its target's outage would excuse every other. */
  #active(): Task[] {
    const named = new Set(this.#roster.settings.canaries);
    const tasks = [...named]
      .flatMap((id) => this.#roster.task(id) ?? [])
      .filter((task) => targetOf(task) === 'running');
    return tasks.length < Math.min(named.size, 2) ? [] : tasks;
  }
}
