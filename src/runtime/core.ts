import type { Logger } from 'pino';
import type { Notices } from '../alerts/notices.ts';
import type { Outbox } from '../alerts/outbox.ts';
import type { Engine } from '../engine/engine.ts';
import type { Events } from '../engine/events.ts';
import type { Owners } from '../engine/owners.ts';
import type { Reconciler } from '../engine/revisions/reconciler.ts';
import type { ShardPool } from '../engine/shard/pool.ts';
import type { NameResolver } from '../net/name-resolver.ts';
import type { Vault } from '../secrets/vault.ts';
import type { Journal } from '../store/journal.ts';
import type { Facts, Store } from '../store/store.ts';
import type { Clock } from '../time/clock.ts';
import type { WaryClock } from '../time/wary-clock.ts';
import type { Jobs } from './jobs.ts';
import type { Tenure } from './tenure.ts';

/** The parts that run tasks, as those that keep history and watch the runtime are given them. */
export interface Core {
  clock: Clock;
  waryClock: WaryClock;
  log: Logger;
  /** The data directory. */
  data: string;
  vault: Vault;
  resolver: NameResolver;
  store: Store;
  journal: Journal;
  /** As they were when the process started. */
  facts: Partial<Facts>;
  tenure: Tenure;
  events: Events;
  outbox: Outbox;
  notices: Notices;
  engine: Engine;
  /** The name of this process. */
  worker: string;
  /** The threads of this process. Alone, they are its `owners`. */
  pool: ShardPool;
  owners: Owners;
  reconciler: Reconciler;
  jobs: Jobs;
}
