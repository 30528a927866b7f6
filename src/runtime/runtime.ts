/** Starts the runtime, and takes it apart in the right order. */
import { join } from 'node:path';
import { markNode } from '../backup/node-mark.ts';
import { LoneCrew } from '../cluster/lone-crew.ts';
import { WORKER } from '../engine/owners.ts';
import { listen } from '../server/base.ts';
import { UsageError } from '../text/errors.ts';
import { waitAtMost } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { DATABASE_FILE } from './data-directory.ts';
import { openManagement, type Management } from './management.ts';
import { openStore } from './open-store.ts';
import { openPremises, type Premises, type Runtime, type RuntimeOptions } from './premises.ts';
import { DRAIN_OUTBOX_MS, DRAIN_RUNS_MS, DRAIN_SHARDS_MS, FLUSH_MS } from './stop-times.ts';
import { tenureAfter } from './tenure.ts';

/** The stored revision waits this long for the head, which may have removed a task whose target is gone. */
const FIRST_SYNC_MS = 3 * SECOND;

export async function startRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { database, location, lease } = options;
  if (database === undefined && (location ?? lease) !== undefined)
    throw new UsageError(`--${location === undefined ? 'lease' : 'location'} is for a cluster, so it needs --database`);
  const premises = await openPremises(options);
  if (database === undefined) return startAlone(premises);
  const { startNode } = await import('../cluster/start-node.ts');
  const { placeOfDatabase } = await import('../store/postgres.ts');
  const node = await startNode(premises, database);
  markNode(premises.data, placeOfDatabase(database));
  return node;
}

async function startAlone(premises: Premises): Promise<Runtime> {
  const { options, clock, data } = premises;
  const opened = await openStore(join(data, DATABASE_FILE));
  markNode(data, undefined);
  const { store, facts } = opened;
  const source = await premises.chosen.open(data, facts.branch);
  const pool = premises.startPool({
    onRuns: (runs) => engine.onRuns(runs),
    onClaims: (claims) => engine.recorder.claim(claims),
    onLoss: (owned, reason) => engine.onLoss(owned, reason),
  });
  const tenure = tenureAfter(facts.tenure, Math.round(performance.timeOrigin));
  let engine: Management['core']['engine'];
  const management = await openManagement(premises, opened, source, {
    pool,
    tenure,
    owners: pool,
    writer: store,
    send: premises.send,
    worker: options.name ?? WORKER,
    crewOf(core, _, { sampler }) {
      engine = core.engine;
      return new LoneCrew(core, sampler, options.allowExec ?? false);
    },
  });
  const { server, core } = management;
  const { journal } = core;
  premises.announce(await listen(server, options.listen), source.location);
  journal.putFacts({ tenure });
  const { synced } = await management.follow();
  const starting = waitAtMost(clock, FIRST_SYNC_MS, synced).then(() => management.start());

  return {
    async stop() {
      await Promise.all([management.stopFollowing(), waitAtMost(clock, DRAIN_SHARDS_MS, pool.drain(DRAIN_RUNS_MS))]);
      await starting;
      await management.stopDeciding(DRAIN_OUTBOX_MS);
      journal.putFacts({ tenure: { ...tenure, stoppedAt: clock.now() } });
      let isStored = false;
      const closing = journal.flush().then(async () => {
        isStored = journal.error === null;
        await Promise.all([server.close(), pool.stop()]);
        await store.close();
      });
      await waitAtMost(clock, FLUSH_MS, closing);
      premises.leave();
      return isStored;
    },
  };
}
