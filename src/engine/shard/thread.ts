/** A shard on an event loop of its own, where nothing slow can pass for a target's latency. */
import { workerData } from 'node:worker_threads';
import { NameResolver } from '../../net/name-resolver.ts';
import { Vault } from '../../secrets/vault.ts';
import { watchLoop } from '../../threads/meter.ts';
import { serveParent } from '../../threads/thread.ts';
import { systemClock } from '../../time/clock.ts';
import { SECOND } from '../../time/duration.ts';
import type { Claim, SlotStep } from '../owners.ts';
import type { Run } from '../run.ts';
import type { Load, Peaks } from './admission.ts';
import { Shard } from './shard.ts';

export type ShardApi = Pick<
  Shard,
  'update' | 'tune' | 'trigger' | 'activity' | 'holdings' | 'drain' | 'extendLease' | 'handOver' | 'busy'
>;

export interface ShardParent {
  /** Comes about once a second even with no runs, for as long as the scheduler ticks. */
  report(runs: Run[], load: Load, peaks: Peaks): void;
  trace(id: string, at: number, step: SlotStep): void;
  claim(claims: Claim[]): Promise<void>;
  reportBug(stack: string): void;
}

export interface ShardSetup {
  secretsDirectory: string | undefined;
  allowExec: boolean;
  mostRuns: number;
}

const BATCH_MS = 100;

// oxlint-disable-next-line typescript/no-unsafe-type-assertion -- given by the pool
const { secretsDirectory, allowExec, mostRuns } = workerData as ShardSetup;

let runs: Run[] = [];
let batch: NodeJS.Timeout | undefined;
let reportedAt = 0;
let claiming: { claims: Claim[]; stored: Promise<void> } | undefined;

function report(): void {
  clearTimeout(batch);
  batch = undefined;
  reportedAt = performance.now();
  void parent.report.asEvent(runs, shard.load(), shard.takePeaks());
  runs = [];
}

/** The claims of one turn of the loop go together. */
function claim(one: Claim): Promise<void> {
  if (!claiming) {
    const claims: Claim[] = [];
    const stored = Promise.resolve().then(() => {
      claiming = undefined;
      return parent.claim(claims);
    });
    claiming = { claims, stored };
  }
  claiming.claims.push(one);
  return claiming.stored;
}

const shard: Shard = new Shard(
  { clock: systemClock, vault: new Vault(process.env, secretsDirectory), resolver: new NameResolver(), allowExec },
  {
    onRun(run) {
      runs.push(run);
      batch ??= setTimeout(report, BATCH_MS);
    },
    onTick() {
      if (performance.now() - reportedAt > SECOND / 2) report();
    },
    onTrace: (...news) => void parent.trace.asEvent(...news),
    claim,
  },
  mostRuns,
);

const parent = serveParent<ShardApi, ShardParent>({
  update: (update) => shard.update(update),
  tune: (tuning) => shard.tune(tuning),
  trigger: (ids) => shard.trigger(ids),
  holdings: () => shard.holdings(),
  activity: (ids) => shard.activity(ids),
  extendLease: (until) => shard.extendLease(until),
  busy: (most) => shard.busy(most),
  handOver(ids) {
    // Their last runs must arrive first.
    report();
    return shard.handOver(ids);
  },
  drain: (graceMs) => shard.drain(graceMs).then(report),
});

watchLoop();

// One odd response must not stop every other task. The run that it belongs to ends at its deadline.
process.on('uncaughtException', (error) => void parent.reportBug.asEvent(error.stack ?? error.message));
