/** Starts the runtime, and takes it apart in the right order. */
import { join } from 'node:path';
import { engineReceivers } from '../alerts/routing.ts';
import { LoneCrew } from '../cluster/lone-crew.ts';
import { WORKER } from '../engine/owners.ts';
import { StoreWatch } from '../engine/watch/store-watch.ts';
import { listen } from '../server/base.ts';
import { tellsOfDamage } from '../store/damage.ts';
import { messageOf, UsageError } from '../text/errors.ts';
import { waitAtMost, type CancelTimer } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { repeat } from '../time/repeat.ts';
import type { Core } from './core.ts';
import { DATABASE_FILE } from './data-directory.ts';
import { openManagement, type Management } from './management.ts';
import { refuseOtherDatabase } from './node-mark.ts';
import { openPremises, type Premises, type Runtime, type RuntimeOptions } from './premises.ts';
import { openOrRenewStore, renewFromMemory } from './renew-store.ts';
import { DRAIN_OUTBOX_MS, DRAIN_RUNS_MS, DRAIN_SHARDS_MS, FLUSH_MS } from './stop-times.ts';
import { tenureAfter } from './tenure.ts';

/** The stored revision waits this long for the head, which may have removed a task whose target is gone. */
const FIRST_SYNC_MS = 3 * SECOND;

export async function startRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { database, location, lease } = options;
  if (database === undefined && (location ?? lease) !== undefined)
    throw new UsageError(`--${location === undefined ? 'lease' : 'location'} is for a cluster, so it needs --database`);
  const premises = await openPremises(options);
  refuseOtherDatabase(premises.data, database !== undefined);
  if (database === undefined) return startAlone(premises);
  const { startNode } = await import('../cluster/start-node.ts');
  return startNode(premises, database);
}

async function startAlone(premises: Premises): Promise<Runtime> {
  const { options, clock, data, log } = premises;
  const file = join(data, DATABASE_FILE);
  const opened = await openOrRenewStore(file);
  const { facts, damage } = opened;
  let { store } = opened;
  if (damage !== undefined) log.error(damage);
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
    writer: { write: (batch) => store.write(batch) },
    send: premises.send,
    worker: options.name ?? WORKER,
    crewOf(core, _, { sampler }) {
      engine = core.engine;
      return new LoneCrew(core, sampler, options.allowExec ?? false);
    },
  });
  const { server, core } = management;
  const { journal } = core;
  const url = await listen(server, options.listen);
  premises.announce(url, source.location);
  journal.putFacts({ tenure });
  const { synced } = await management.follow();
  const starting = waitAtMost(clock, FIRST_SYNC_MS, synced).then(() => management.start());
  const stopWatching = watchStore(core, damage);

  async function flush(): Promise<void> {
    await journal.flush();
    if (!tellsOfDamage(journal.error ?? '')) return;
    try {
      store = await renewFromMemory(file, core);
      await journal.flush();
    } catch (error) {
      log.error(`cannot replace the damaged database: ${messageOf(error)}`);
    }
  }

  return {
    url,
    async stop() {
      stopWatching();
      await Promise.all([management.stopFollowing(), waitAtMost(clock, DRAIN_SHARDS_MS, pool.drain(DRAIN_RUNS_MS))]);
      await starting;
      await management.stopDeciding(DRAIN_OUTBOX_MS);
      journal.putFacts({ tenure: { ...tenure, stoppedAt: clock.now() } });
      let isStored = false;
      const closing = flush().then(async () => {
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

/** `damage` is what was found at the start. */
function watchStore({ clock, log, journal, notices, engine }: Core, damage: string | undefined): CancelTimer {
  const watch = new StoreWatch(clock, journal, notices);
  let untold = damage;
  const look = (): void => {
    watch.tick();
    // The channels may have been lost with the database, and then come with the first revision.
    if (untold === undefined || engineReceivers(engine.roster.settings).length === 0) return;
    notices.raise('store renewed', untold, String(clock.now()));
    untold = undefined;
  };
  return repeat(clock, { first: SECOND, every: SECOND }, look, (error) => log.warn(messageOf(error)));
}
