import type { Logger } from 'pino';
import type { Notices } from '../alerts/notices.ts';
import { DriftWatch, pingDeadMan } from '../engine/watch/outside.ts';
import type { NameResolver } from '../net/name-resolver.ts';
import type { Endpoint } from '../net/tcp.ts';
import { messageOf } from '../text/errors.ts';
import type { Clock } from '../time/clock.ts';
import { MINUTE } from '../time/duration.ts';
import { repeat, type Rhythm } from '../time/repeat.ts';

export interface ChoreOptions {
  ntp?: Endpoint | undefined;
  deadMan?: URL | undefined;
  deadManEvery: number;
}

interface Parts {
  clock: Clock;
  log: Logger;
  resolver: NameResolver;
  notices: Notices;
  isWatching(): boolean;
}

export interface Chores {
  drift: DriftWatch | undefined;
  stop(): void;
}

/** The checks that need someone outside. */
export function startChores({ ntp, deadMan, deadManEvery }: ChoreOptions, parts: Parts): Chores {
  const { clock, log, notices } = parts;
  const drift = ntp && new DriftWatch(ntp, parts, notices);
  const every = (rhythm: Rhythm, work: () => Promise<void>) =>
    repeat(clock, rhythm, work, (error) => log.warn(messageOf(error)));
  const stops = [
    drift && every({ first: 0, every: 15 * MINUTE }, () => drift.check()),
    deadMan &&
      every({ first: 0, every: deadManEvery }, async () => {
        if (parts.isWatching()) await pingDeadMan(deadMan, parts);
      }),
  ];
  return { drift, stop: () => stops.forEach((stop) => stop?.()) };
}
