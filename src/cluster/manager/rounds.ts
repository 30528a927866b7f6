import type { Run } from '../../engine/run.ts';
import type { Clock } from '../../time/clock.ts';
import { SECOND } from '../../time/duration.ts';
import { blames, tally, type Electorate, type Vote } from '../quorum.ts';

export interface Poll extends Electorate {
  /** The places that have a worker. */
  voters: string[];
  period: number;
  /** The longest that one of them can take over a run. */
  patienceMs: number;
}

interface Round {
  /** Undefined for runs that were asked for, which each place makes at a time of its own. */
  slot: number | undefined;
  votes: [Vote, ...Vote[]];
  /** Monotonic. */
  endsAt: number;
}

/** Once enough have failed, the page waits no longer than this for the rest. */
const LAST_CALL_MS = SECOND;
const MOST_SLOTS_BEHIND = 10;

/** Collects the runs that several places make of one slot, and passes on one run for each. */
export class Rounds {
  readonly #clock: Clock;
  readonly #pollOf: (task: string) => Poll;
  readonly #onEnd: (run: Run | undefined, votes: Vote[]) => void;
  /** By task, oldest first. */
  readonly #open = new Map<string, Round[]>();
  /** By task: the last slot that has had its verdict. */
  readonly #settled = new Map<string, number>();

  /** `onEnd` gets no run for a vote that came after the verdict on its slot, nor for a run that one place made by itself. */
  constructor(clock: Clock, pollOf: (task: string) => Poll, onEnd: (run: Run | undefined, votes: Vote[]) => void) {
    this.#clock = clock;
    this.#pollOf = pollOf;
    this.#onEnd = onEnd;
  }

  add(vote: Vote): void {
    const { task, isExtra, scheduledAt } = vote.run;
    const [slot, now, poll] = [isExtra ? undefined : scheduledAt, this.#clock.monotonic(), this.#pollOf(task)];
    // A step of a worker's clock shifts its slots. One that is far behind the last is of a clock that has been set back.
    const isAlike = (other: number | undefined): boolean =>
      slot === undefined || other === undefined ? slot === other : Math.abs(slot - other) <= poll.period / 2;
    const behind = (this.#settled.get(task) ?? -Infinity) - (slot ?? Infinity);
    if (behind > -poll.period / 2 && behind <= MOST_SLOTS_BEHIND * poll.period) return this.#onEnd(undefined, [vote]);
    const rounds = this.#open.get(task) ?? [];
    let round = rounds.find((each) => isAlike(each.slot) && !each.votes.some(({ place }) => place === vote.place));
    if (round) round.votes.push(vote);
    else this.#open.set(task, [...rounds, (round = { slot, votes: [vote], endsAt: now + poll.patienceMs })]);
    if (round.votes.filter(blames).length >= poll.quorum) round.endsAt = Math.min(round.endsAt, now + LAST_CALL_MS);
    this.#settle(task, poll, now);
  }

  tick(): void {
    const now = this.#clock.monotonic();
    for (const task of this.#open.keys()) this.#settle(task, this.#pollOf(task), now);
  }

  /** Verdicts keep their order, so a round that ends takes the older ones with it. */
  #settle(task: string, poll: Poll, now: number): void {
    const rounds = this.#open.get(task) ?? [];
    const isFull = (votes: Vote[]): boolean => poll.voters.every((voter) => votes.some(({ place }) => place === voter));
    const over = rounds.splice(0, rounds.findLastIndex(({ votes, endsAt }) => now >= endsAt || isFull(votes)) + 1);
    if (rounds.length === 0) this.#open.delete(task);
    for (const { slot, votes } of over) {
      if (slot !== undefined) this.#settled.set(task, slot);
      const isCounted = slot !== undefined || isFull(votes) || votes.filter(blames).length >= poll.quorum;
      this.#onEnd(isCounted ? tally(votes, poll) : undefined, votes);
    }
  }
}
