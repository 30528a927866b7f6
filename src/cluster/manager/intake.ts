import { comingPeriod, longestRun, scheduleOf } from '../../config/effective.ts';
import { runId, type Run } from '../../engine/run.ts';
import { canBeAsked } from '../../engine/task.ts';
import { Canaries } from '../../engine/watch/canaries.ts';
import type { Core } from '../../runtime/core.ts';
import type { Stray } from '../../store/cluster/charge.ts';
import { SECOND } from '../../time/duration.ts';
import { majorityOf, tally } from '../quorum.ts';
import type { Placement } from './placement.ts';
import { ON_WORKER, placeOf } from './posts.ts';
import { Rounds, type Poll } from './rounds.ts';

/** A run that has passed the check of its execution. */
export interface Arrival {
  worker: string;
  seat: string;
  run: Run;
}

/** For a run to be reported, and read. */
const SLACK_MS = 3 * SECOND;

/** The way that a worker's run takes to the engine: the check of its execution, that worker's canaries, and the vote. */
export class Intake {
  readonly #given: Pick<Core, 'clock' | 'engine' | 'notices'>;
  readonly #placement: Placement;
  readonly #rounds: Rounds;
  readonly #canaries = new Map<string, Canaries>();
  /** By run id. */
  readonly #undecided = new Map<string, Arrival>();
  readonly #strays = new Map<string, Stray>();

  constructor(given: Pick<Core, 'clock' | 'engine' | 'notices'>, placement: Placement) {
    this.#given = given;
    this.#placement = placement;
    this.#rounds = new Rounds(
      given.clock,
      (task) => this.#pollOf(task),
      (run, votes) => {
        for (const vote of votes) this.#undecided.delete(runId(vote.run));
        if (run) given.engine.recorder.record(run);
      },
    );
  }

  /** They have left the mail, so each write stores them for the next manager. */
  get undecided(): Arrival[] {
    return [...this.#undecided.values()];
  }

  /** Since the call before. */
  takeStrays(): Stray[] {
    const strays = [...this.#strays.values()];
    this.#strays.clear();
    return strays;
  }

  onRuns(worker: string, runs: Run[]): void {
    const arrivals: Arrival[] = [];
    for (const run of runs) {
      const seat = this.#check(worker, run);
      if (seat !== undefined) arrivals.push({ worker, seat, run });
      else if (!this.#isVoted(run.task)) this.#onStray(worker, run);
    }
    this.#given.engine.watchdog.see(arrivals.map(({ run }) => run));
    this.admit(arrivals);
  }

  /** The worker has alerted on them itself. */
  onPast(worker: string, runs: Run[]): void {
    for (const run of runs) {
      this.#check(worker, run);
      if (this.#isVoted(run.task)) this.#keepVote(worker, run);
      else this.#given.engine.recorder.keep(run);
    }
  }

  admit(arrivals: Arrival[]): void {
    const { roster, recorder } = this.#given.engine;
    const hasCanaries = (roster.settings.canaries ?? []).length > 0;
    for (const arrival of arrivals) {
      const { worker, run } = arrival;
      if (!hasCanaries && !this.#isVoted(run.task)) recorder.record(run);
      else {
        this.#undecided.set(runId(run), arrival);
        this.#canariesOf(worker).admit([run]);
      }
    }
  }

  tick(): void {
    for (const canaries of this.#canaries.values()) canaries.settle();
    this.#rounds.tick();
  }

  get isNetworkDown(): boolean {
    return [...this.#canaries.values()].some(({ isOutage }) => isOutage);
  }

  /** Its canaries will not answer now. */
  onGone(worker: string): void {
    this.#canaries.get(worker)?.settle(true);
    this.#canaries.delete(worker);
    this.#given.notices.clear(`network ${worker}`);
  }

  /** Gives its seat, if its execution is the one that holds that. */
  #check(worker: string, run: Run): string | undefined {
    const { task, execution, startedAt, ms, attempts } = run;
    const post = this.#placement.posts.of(task).find((each) => each.execution === execution && each.worker === worker);
    run.basis = post?.basis;
    if (post) post.former = undefined;
    if (!post && attempts > 0)
      this.#strays.set(`${task} ${execution}`, {
        task,
        execution,
        began: startedAt,
        ended: Math.round(startedAt + ms),
      });
    return post?.seat;
  }

  /** A slot that it gave up is no news where another worker has had the task since. */
  #onStray(worker: string, run: Run): void {
    const [{ recorder }, [post]] = [this.#given.engine, this.#placement.posts.of(run.task)];
    if (run.attempts === 0 && post && post.worker !== worker) recorder.keep(run);
    else recorder.record(run);
  }

  #isVoted(task: string): boolean {
    return this.#placement.posts.of(task).length > 1;
  }

  /** It is stored as the only vote on its slot. */
  #keepVote(worker: string, run: Run): void {
    const post = this.#placement.posts.of(run.task).find((each) => each.worker === worker);
    const vote = { place: post ? placeOf(post.seat) : worker, worker, run };
    this.#given.engine.recorder.keep(tally([vote], this.#pollOf(run.task)));
  }

  #canariesOf(worker: string): Canaries {
    let canaries = this.#canaries.get(worker);
    if (canaries) return canaries;
    const [{ roster }, { notices, clock }] = [this.#given.engine, this.#given];
    const seenFromWorker = {
      clock,
      get settings() {
        return roster.settings;
      },
      task: (id: string) => roster.task(id),
      trigger: (tasks: readonly { record: { id: string } }[]) =>
        this.#placement.trigger(
          tasks.map(({ record }) => record.id),
          worker,
        ),
    };
    canaries = new Canaries(seenFromWorker, notices, (run) => this.#onJudged(run), worker);
    this.#canaries.set(worker, canaries);
    return canaries;
  }

  #onJudged(run: Run): void {
    const id = runId(run);
    const { worker = '', seat = '' } = this.#undecided.get(id) ?? {};
    if (this.#isVoted(run.task) && run.cause !== 'canary-round')
      return this.#rounds.add({ place: placeOf(seat), worker, run });
    this.#undecided.delete(id);
    if (this.#isVoted(run.task)) return;
    const { recorder, roster } = this.#given.engine;
    recorder.record(run);
    // It has been handed over since it failed, so no start on another worker will run it again.
    const [task, [post]] = [roster.task(run.task), this.#placement.posts.of(run.task)];
    const isCutShort = run.outcome === 'cancelled' && run.cause === 'unconfirmed';
    if (isCutShort && task && canBeAsked(task) && post?.worker && post.worker !== worker) {
      task.life.isOwedRun = true;
      roster.save(task);
    }
  }

  #pollOf(id: string): Poll {
    const [posts, { spec, state } = {}] = [this.#placement.posts.of(id), this.#given.engine.roster.task(id)];
    const places = posts.map(({ seat }) => placeOf(seat));
    const voters = posts.filter(({ worker }) => worker !== null).map(({ seat }) => placeOf(seat));
    const isCanary = posts[0]?.seat.startsWith(ON_WORKER);
    const period = spec ? comingPeriod(scheduleOf(spec), this.#given.clock.now()) : 0;
    const patienceMs = spec ? longestRun(spec, period) + SLACK_MS : 0;
    const quorum = (isCanary ? undefined : spec?.quorum) ?? majorityOf(places);
    return { places, voters, period, patienceMs, quorum, isDown: (state?.failures ?? 0) > 0 };
  }
}
