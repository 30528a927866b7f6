/** How the runs of one slot from several places become one. Pure. */
import { hasVerdict, type Outcome, type Run, type RunDetails } from '../engine/run.ts';
import { parseOwnJson } from '../schema/data.ts';
import { listed } from '../text/words.ts';

export interface Vote {
  /** A location, or for a canary a worker. */
  place: string;
  worker: string;
  run: Run;
}

export interface Electorate {
  places: string[];
  quorum: number;
  /** The task is down, which a location that has fallen silent must not end. */
  isDown: boolean;
}

export function majorityOf(places: readonly string[]): number {
  return Math.floor(places.length / 2) + 1;
}

export function blames({ run: { outcome } }: Vote): boolean {
  return outcome === 'fail' || outcome === 'timeout';
}

/** It has the timings and the details of a vote that agrees with it, and every vote under `locations`. */
export function tally(votes: [Vote, ...Vote[]], electorate: Electorate): Run {
  const { by, outcome = by.run.outcome, reason } = decide(votes, electorate);
  const locations = Object.fromEntries(
    votes.map(({ place, worker, run }) => [place, { outcome: run.outcome, ms: run.ms, reason: run.reason, worker }]),
  );
  const isOverruled = outcome !== by.run.outcome;
  return {
    ...by.run,
    outcome,
    reason,
    cause: isOverruled ? undefined : by.run.cause,
    details: JSON.stringify({ ...parseOwnJson<RunDetails>(by.run.details), locations } satisfies RunDetails),
  };
}

function decide(
  votes: [Vote, ...Vote[]],
  { places, quorum, isDown }: Electorate,
): { by: Vote; outcome?: Outcome; reason: string | null } {
  const saying = (outcome: Outcome): Vote[] => votes.filter(({ run }) => run.outcome === outcome);
  const [failed, warned, broken] = [votes.filter(blames), saying('warn'), saying('error')];
  if (failed[0] && failed.length >= quorum) return { by: failed[0], reason: from(failed) };
  // It could never be called down, so it is as good as unwatched.
  if (broken[0] && places.length - broken.length < quorum) return { by: broken[0], reason: from(broken) };
  const passes = [...saying('ok'), ...warned];
  const unsure = votes.find(({ run }) => !hasVerdict(run.outcome));
  const [passed] = isDown && (failed[0] ?? unsure) && places.length - passes.length >= quorum ? [] : passes;
  if (passed && warned[0] && (warned.length + failed.length >= quorum || passed === warned[0]))
    return { by: warned[0], reason: from(warned) };
  const dissent = [...failed, ...broken, ...warned];
  if (passed) return { by: passed, reason: dissent.length > 0 ? `passes, though not ${from(dissent)}` : null };
  if (failed[0])
    return {
      by: failed[0],
      outcome: 'skipped',
      reason: `${quorum} must agree, and it is only known to fail ${from(failed)}`,
    };
  const by = broken[0] ?? unsure ?? votes[0];
  return { by, reason: from([by]) };
}

function from(votes: Vote[]): string {
  const names = votes.map(({ place }) => place).toSorted();
  return `from ${listed(names, 'and')}: ${votes[0]?.run.reason}`;
}
