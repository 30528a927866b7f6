/** Made-up history: HTTPS checks of distant targets, as noisy as real ones, with outages and commits. */
import { createHash } from 'node:crypto';
import type { Run } from '../src/engine/run.ts';
import { slotAfter } from '../src/engine/slots.ts';
import { roundMs } from '../src/net/scope.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../src/time/duration.ts';
import type { Range } from '../src/time/range.ts';

export interface PastTask {
  id: string;
  period: number;
  /** Whether it records three numbers. */
  hasNumbers: boolean;
}

/** Of each thousand tasks: how many have this period or a shorter one. */
const PERIODS = [
  [1, SECOND],
  [10, 10 * SECOND],
  [100, 30 * SECOND],
  [800, MINUTE],
  [1000, 5 * MINUTE],
] as const;
const COMMIT_EVERY_MS = 3 * HOUR;
const OUTAGE_EVERY_MS = 2 * DAY;

export function pastTasks(count: number): PastTask[] {
  return Array.from({ length: count }, (_, i) => ({
    id: `check-${i}`,
    period: PERIODS.find(([upTo]) => i < (upTo * count) / 1000)?.[1] ?? MINUTE,
    hasNumbers: i % 5 === 2,
  }));
}

/** Gives a function that makes a task's runs for each range in turn. The same ranges give the same runs. */
export function pastOf({ id, period, hasNumbers }: PastTask): (range: Range) => Run[] {
  let seed = createHash('sha1').update(id).digest().readUInt32LE() % 2_000_000_000 || 1;
  const uniform = (): number => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const around = (median: number, spread = 0.4): number =>
    roundMs(median * Math.exp(spread * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform())));
  const [distance, size, execution] = [around(25, 0.8), Math.round(around(5000, 1)), seed.toString(36)];
  let [downUntil, total, commit] = [0, 0, { at: 0, id: '' }];

  const runAt = (scheduledAt: number): Run => {
    if (uniform() < period / OUTAGE_EVERY_MS) downUntil = scheduledAt + around(5 * MINUTE, 1);
    const committedAt = Math.floor(scheduledAt / COMMIT_EVERY_MS);
    if (commit.at !== committedAt)
      commit = { at: committedAt, id: createHash('sha1').update(String(committedAt)).digest('hex') };
    const timing = {
      dns: around(3, 0.8),
      connect: around(distance, 0.2),
      tls: around(2 * distance, 0.2),
      wait: around(4 * distance),
      transfer: around(1.5),
    };
    const ms = roundMs(timing.dns + timing.connect + timing.tls + timing.wait + timing.transfer + around(0.3));
    const expiresAt = Math.ceil(scheduledAt / (60 * DAY)) * 60 * DAY + 30 * DAY;
    const isDown = scheduledAt < downUntil;
    const reason = isDown ? 'status is 503, not 2xx' : null;
    const details = {
      ...(isDown && {
        errorClass: 'transient',
        phase: 'assert',
        retried: [{ outcome: 'fail', ms: around(ms), reason }],
      }),
      status: isDown ? 503 : 200,
      bytes: size + Math.floor(uniform() * 30),
      requests: 1,
      numbers: hasNumbers
        ? { queue: Math.round(around(40)), load: around(0.7), served: (total += Math.round(around(300))) }
        : undefined,
      ip: `192.0.2.${Math.floor(uniform() * 3)}`,
      timing,
      cert: {
        subject: `${id}.example.com`,
        issuer: 'Example CA',
        expiring: `${id}.example.com`,
        expiresAt: new Date(expiresAt).toISOString(),
        daysLeft: Math.floor(((expiresAt - scheduledAt) / DAY) * 100) / 100,
        protocol: 'TLSv1.3',
      },
    };
    return {
      task: id,
      execution,
      scheduledAt,
      startedAt: scheduledAt + Math.floor(around(1.5, 0.8)),
      period,
      outcome: isDown ? 'fail' : 'ok',
      ms,
      attempts: isDown ? 2 : 1,
      commit: commit.id,
      reason,
      details: JSON.stringify(details),
    };
  };
  return ({ from, to }) => {
    const runs: Run[] = [];
    for (let at = slotAfter(id, period, from - 1); at < to; at += period) runs.push(runAt(at));
    return runs;
  };
}
