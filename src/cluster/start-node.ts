/** Puts a cluster's node together, and takes it apart in the right order. */
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Activity } from '../engine/owners.ts';
import { SPOOL_FILE } from '../runtime/data-directory.ts';
import { Jobs } from '../runtime/jobs.ts';
import { markNode } from '../runtime/node-mark.ts';
import type { Premises, Runtime } from '../runtime/premises.ts';
import { DRAIN_RUNS_MS, DRAIN_SHARDS_MS, FLUSH_MS } from '../runtime/stop-times.ts';
import { tenureAfter } from '../runtime/tenure.ts';
import { listen } from '../server/base.ts';
import { createFront } from '../server/front.ts';
import { Spool } from '../store/cluster/spool.ts';
import { migrate } from '../store/migrations.ts';
import { placeOfDatabase } from '../store/postgres.ts';
import { Store } from '../store/store.ts';
import { RunMeter } from '../telemetry/run-meter.ts';
import { Sampler } from '../telemetry/sampler.ts';
import { codeOf, UsageError } from '../text/errors.ts';
import { sleep, waitAtMost } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { Chore } from './chore.ts';
import { DEFAULT_GROUP } from './crew.ts';
import { openDatabase } from './database.ts';
import { Node, type NodeParts } from './node.ts';
import { Desk } from './relay/desk.ts';
import { Relay } from './relay/relay.ts';
import { Seal } from './relay/seal.ts';
import { statusOf, type WorkerStatus } from './status.ts';
import { Lease, NameInUse } from './worker/lease.ts';
import { PostBag } from './worker/post-bag.ts';
import { Worker } from './worker/worker.ts';

const DEFAULT_LEASE_MS = 6 * SECOND;
const MOST_BUSY_TOLD = 100;
/** What a stop leaves of the time for runs, for those that had not ended by the handover. */
const LAST_RUNS_MS = SECOND;
/** From the start of a stop. With what follows, it stays under the ten seconds that Docker allows. */
const STEP_DOWN_WITHIN_MS = 8 * SECOND;
const LOOK_EVERY_MS = 20;
/** SQLSTATE classes that waiting does not mend: a refused login, no such database or schema, no privilege. */
const LASTING_FAULT = /^(28|3D|3F|42)...$/;

export async function startNode(premises: Premises, url: string): Promise<Runtime> {
  const { options, clock, log, data, send, token } = premises;
  const place = placeOfDatabase(url);
  const { name = hostname().slice(0, 63), location = DEFAULT_GROUP, lease: leaseMs = DEFAULT_LEASE_MS } = options;
  const seal = new Seal();
  const identity = { name, process: randomBytes(8).toString('hex'), publicKey: seal.publicKey };
  const database = openDatabase(url, identity, leaseMs);
  const [{ mail, leases }, spool, runs] = [database, new Spool(join(data, SPOOL_FILE)), new RunMeter()];
  const pool = premises.startPool({
    onRuns(finished) {
      for (const run of finished) runs.measure(run);
      worker.onRuns(finished);
    },
    onClaims: (claims) => worker.onClaims(claims),
    onLoss: (owned, reason) => worker.onLoss(owned, reason),
  });

  let busy: [string, Activity][] = [];
  const lookAtThreads = new Chore(async () => void (busy = [...(await pool.busy(MOST_BUSY_TOLD))]));
  const source = [premises.chosen.location.replace(/(\.git)?\/*$/, ''), options.branch, options.path]
    .filter(Boolean)
    .join(' ');
  const status = (): WorkerStatus => {
    void lookAtThreads.run();
    const { isLeaving, duties } = worker;
    return {
      ...statusOf(pool, sampler),
      source,
      isLeaving,
      busy,
      commit: duties.brief.commit,
      clock: lease.clockOffset,
    };
  };
  const tenure = tenureAfter(undefined, Math.round(performance.timeOrigin));
  const lease: Lease = new Lease({
    clock,
    identity,
    leases,
    status,
    ms: leaseMs,
    sever: database.sever,
    prepare: () => migrate(database.db),
    tenureAfter: (last) => Object.assign(tenure, tenureAfter(last, tenure.startedAt)),
  });
  const isInTouch = (): boolean => lease.isInTouch;
  const bag = new PostBag({ clock, log, identity, mail, spool, isInTouch });
  const allowsExec = options.allowExec ?? false;
  const worker: Worker = new Worker({
    clock,
    log,
    name,
    process: identity.process,
    location,
    allowsExec,
    send,
    pool,
    mail,
    bag,
    spool,
    hasLease: isInTouch,
  });
  pool.onBug.push((stack) => void bag.add({ kind: 'bug', stack }));
  const jobs = new Jobs(clock, log);
  const sampler: Sampler = new Sampler({
    clock,
    data,
    jobs,
    pool,
    tenure,
    worker: name,
    store: new Store(database.db),
  });
  sampler.sources.add(() => runs.take());

  const relay = new Relay({
    clock,
    log,
    mail,
    seal,
    identity,
    token,
    answer: (question, asker) => desk.answerOwn(question, asker),
    isManager: (process) => isInTouch() && lease.outlook?.manager?.process === process,
  });
  let onFailure: (reason: string) => void;
  const failed = new Promise<string>((resolve) => (onFailure = resolve));
  const parts: NodeParts = {
    premises,
    database,
    identity,
    lease,
    leaseMs,
    pool,
    sampler,
    worker,
    bag,
    relay,
    onFailure: (reason) => onFailure(reason),
  };
  const node = new Node(parts);
  const desk: Desk = new Desk(parts, node);

  await enrol(parts, await worker.open(), place);
  const front = createFront({ ...premises, ...desk.front });
  const ownUrl = await listen(front, options.listen).catch(async (error: unknown) => {
    await waitAtMost(clock, FLUSH_MS, leases.surrender(identity, { ...tenure, stoppedAt: clock.now() }));
    throw error;
  });
  premises.announce(ownUrl, premises.chosen.location);
  log.info({ name, location }, `is the worker ${name} of the group ${location}, in the cluster at ${place}`);
  runs.schedulingSince = clock.now();
  sampler.start();
  node.start();
  markNode(data, place);

  return {
    failed,
    async stop() {
      const stepDownBy = clock.monotonic() + STEP_DOWN_WITHIN_MS;
      await handOverTasks(parts);
      for (const part of [sampler, jobs]) part.stop();
      let isKept = false;
      await waitAtMost(
        clock,
        FLUSH_MS,
        worker
          .close()
          .then((isSafe) => (isKept = isSafe))
          .then(() => node.term?.wake()),
      );
      // A post that hangs keeps its letters from the spool.
      if (!isKept) database.sever();
      await waitAtMost(clock, Math.max(0, stepDownBy - clock.monotonic()), node.stop());
      const leaving = isInTouch() && leases.surrender(identity, { ...tenure, stoppedAt: clock.now() });
      await waitAtMost(clock, FLUSH_MS / 2, Promise.allSettled([leaving, front.close(), pool.stop(), spool.close()]));
      database.sever();
      premises.leave();
      return isKept;
    },
  };
}

/** A process that crashed keeps its name for up to a lease. One that `canGoOnAlone` does not wait for the database. */
async function enrol(
  { premises: { clock }, lease, leaseMs }: NodeParts,
  canGoOnAlone: boolean,
  place: string,
): Promise<void> {
  const giveUpAt = clock.monotonic() + leaseMs * 1.5;
  while ((await lease.renew()) === 'failed') {
    const isNameInUse = lease.error instanceof NameInUse;
    if (canGoOnAlone && !isNameInUse) return;
    if (clock.monotonic() > giveUpAt || LASTING_FAULT.test(codeOf(lease.error) ?? ''))
      throw new UsageError(isNameInUse ? lease.reason : `cannot use the database at ${place}: ${lease.reason}`);
    await sleep(clock, leaseMs / 20);
  }
}

/** Each task goes to another worker between two of its runs. With nobody to take them, runs are drained as on one machine. */
async function handOverTasks({ premises: { clock }, lease, worker, bag, pool }: NodeParts): Promise<void> {
  const began = clock.monotonic();
  const left = (ms: number): number => ms - (clock.monotonic() - began);
  worker.isLeaving = true;
  if (!worker.isAlone) void bag.add({ kind: 'leaving' });
  const canHandOver = (): boolean => lease.isHeld && lease.outlook?.hasPeer === true && !worker.isAlone;
  while (worker.duties.hasMovable && canHandOver() && left(DRAIN_RUNS_MS) > LAST_RUNS_MS)
    await sleep(clock, LOOK_EVERY_MS);
  await waitAtMost(clock, left(DRAIN_SHARDS_MS), pool.drain(left(DRAIN_RUNS_MS)));
}
