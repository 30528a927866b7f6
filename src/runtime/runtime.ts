/** Puts the parts together, and takes them apart in the right order. */
import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Logger } from 'pino';
import { Credentials } from '../access/credentials.ts';
import { TrustedProxy, type ProxyOptions } from '../access/proxy.ts';
import type { Role } from '../access/roles.ts';
import { Site } from '../access/site.ts';
import { logStartLink } from '../access/start-link.ts';
import { createSend } from '../alerts/delivery.ts';
import { Notices } from '../alerts/notices.ts';
import { Outbox, type OutboxOptions } from '../alerts/outbox.ts';
import type { Settings } from '../config/settings-schema.ts';
import { Editing } from '../edit/editing.ts';
import { Engine } from '../engine/engine.ts';
import { Events } from '../engine/events.ts';
import { AppliedRevisions } from '../engine/revisions/applied.ts';
import { Poller } from '../engine/revisions/poller.ts';
import { Reconciler } from '../engine/revisions/reconciler.ts';
import { Refusals } from '../engine/revisions/refusals.ts';
import { RevisionReporter } from '../engine/revisions/reporter.ts';
import { ThreadedLoader } from '../engine/revisions/threaded-loader.ts';
import { ShardPool } from '../engine/shard/pool.ts';
import { History } from '../history/history.ts';
import { addHistoryJobs } from '../history/jobs.ts';
import { Monitors } from '../monitors/monitors.ts';
import { NameResolver } from '../net/name-resolver.ts';
import type { Endpoint } from '../net/tcp.ts';
import { Results } from '../results/results.ts';
import { Vault } from '../secrets/vault.ts';
import { createServer, listen } from '../server/server.ts';
import { CommitStatuses, forgeAt } from '../source/commit-statuses.ts';
import { Journal } from '../store/journal.ts';
import { Telemetry } from '../telemetry/telemetry.ts';
import { systemClock as clock, waitAtMost } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { WaryClock } from '../time/wary-clock.ts';
import { chooseSigners, chooseSource, type SourceOptions } from './choose-source.ts';
import { startChores, type ChoreOptions, type Chores } from './chores.ts';
import type { Core } from './core.ts';
import { ADDRESS_FILE, createToken, DATABASE_FILE, readToken, TOKEN_FILE, writeAddress } from './data-directory.ts';
import { defaultMostRuns } from './file-limit.ts';
import { Jobs } from './jobs.ts';
import { claim, openStore } from './open-store.ts';
import { DRAIN_OUTBOX_MS, DRAIN_RUNS_MS, DRAIN_SHARDS_MS, FLUSH_MS } from './stop-times.ts';
import { tenureAfter } from './tenure.ts';

export interface RuntimeOptions extends SourceOptions, ChoreOptions, ProxyOptions {
  data?: string | undefined;
  secretsDir?: string | undefined;
  listen: Endpoint;
  publicUrl?: string | undefined;
  allowHost?: string[] | undefined;
  signInLink?: Role | 'none' | undefined;
  poll: number;
  threads: number;
  maxRuns?: number | undefined;
  allowExec?: boolean | undefined;
  allowPush?: boolean | undefined;
  forgeApi?: string | undefined;
  token: string | undefined;
  hookSecret: string | undefined;
  forgeToken: string | undefined;
  log: Logger;
}

export interface Runtime {
  /** Drains and flushes. Resolves to whether everything was stored. */
  stop(): Promise<boolean>;
}

/** The stored revision waits this long for the head, which may have removed a task whose target is gone. */
const FIRST_SYNC_MS = 3 * SECOND;

export async function startRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { log, secretsDir, hookSecret } = options;
  const proxy = new TrustedProxy(options);
  const signers = chooseSigners(options);
  const forge = options.forgeApi === undefined ? undefined : forgeAt(options.forgeApi, options.forgeToken);
  const chosen = await chooseSource(options);
  const data = resolve(options.data ?? chosen.defaultData);
  const unlock = claim(data);
  const token = options.token ?? readToken(data) ?? createToken(data);
  const { store, applied, marks, tasks, deliveries, facts, lastEvent } = await openStore(join(data, DATABASE_FILE));
  const source = await chosen.open(data, facts.branch);

  const journal = new Journal(store, clock, log);
  const events = new Events(clock, log, journal, lastEvent?.sequence);
  const resolver = new NameResolver();
  const vault = new Vault(process.env, secretsDir);
  const send = createSend(clock, vault, resolver, options.publicUrl);
  const settings = (): Settings => roster.settings;
  const onTrouble = (channel: string, reason?: string): void => notices.onChannelTrouble(channel, reason);
  const affectedBy = (id: string): string[] => engine.alerter.affectedBy(id);
  const onDrillMessage: OutboxOptions['onDrillMessage'] = (...news) => engine.drills.onMessage(...news);
  const outbox = new Outbox({ clock, log, events, journal, send, settings, onTrouble, affectedBy, onDrillMessage });
  const notices: Notices = new Notices({ events, journal, outbox, settings }, facts.announced);
  const pool: ShardPool = new ShardPool({
    threads: options.threads,
    secretsDirectory: secretsDir,
    allowExec: options.allowExec ?? false,
    mostRuns: options.maxRuns ?? defaultMostRuns(),
    log,
    onRuns: (runs) => engine.onRuns(runs),
    onClaims: (claims) => engine.recorder.claim(claims),
    onLoss: (owned, reason) => engine.onLoss(owned, reason),
  });
  const engine: Engine = new Engine({ clock, log, events, journal, outbox, notices, owners: pool });
  const { roster } = engine;
  roster.restore(applied?.settings ?? {}, applied?.commit ?? null, tasks);
  engine.alerter.silences.all = facts.silences ?? [];
  engine.drills.all = facts.drills ?? [];
  outbox.resume(deliveries, facts.storms);
  const loader = new ThreadedLoader();
  const statuses = forge && new CommitStatuses(forge, { clock, log, resolver });
  const refusals = new Refusals(journal, facts.refusals);
  const reconciler = new Reconciler({
    clock,
    source,
    loader,
    roster,
    journal,
    signers,
    applied: new AppliedRevisions(journal, applied, marks),
    archive: store.revisions,
    reporter: new RevisionReporter({ log, events, notices, refusals, statuses }),
    pinned: facts.pinned ?? null,
  });
  const poller = new Poller({ clock, log, source, reconciler, notices, pollMs: options.poll });
  const editing = new Editing({ clock, events, source, poller, allowPush: options.allowPush ?? false });

  const tenure = tenureAfter(facts.tenure, Math.round(performance.timeOrigin));
  const jobs = new Jobs(clock, log);
  const waryClock = new WaryClock(clock, facts.trust, (trust) => journal.putFacts({ trust }));
  const stores = { data, store, journal, facts, tenure, waryClock };
  const core: Core = {
    ...stores,
    clock,
    log,
    vault,
    resolver,
    events,
    outbox,
    notices,
    engine,
    pool,
    reconciler,
    jobs,
  };
  const telemetry = new Telemetry(core);
  const monitors = new Monitors(core, () => telemetry.vitals);
  const results = new Results(core);
  const history = new History(store.runs);
  addHistoryJobs(core, history, monitors);

  const credentials = await Credentials.open(token, core);
  let chores: Chores | undefined;
  const server = createServer({
    ...core,
    credentials,
    proxy,
    site: new Site(options),
    drift: () => chores?.drift?.offset ?? null,
    hookSecret,
    publicUrl: () => options.publicUrl ?? url,
    source,
    poller,
    loader,
    refusals,
    editing,
    history,
    telemetry,
    monitors,
    results,
  });
  const url: string = await listen(server, options.listen);
  writeAddress(data, { url, pid: process.pid, source: source.location });
  journal.putFacts({ tenure });
  if (source.branch !== null) journal.putFacts({ branch: source.branch });
  log.info(
    { source: source.location, branch: source.branch },
    `following ${source.location}${source.branch === null ? '' : ` on ${source.branch}`}`,
  );
  log.info({ url, data }, `listening on ${url}, with data in ${data}`);
  log.info(
    `look with "watchbill status", or at ${url}/api/v1/status with the bearer token in ${options.token ? 'WATCHBILL_TOKEN' : join(data, TOKEN_FILE)}`,
  );
  logStartLink({ credentials, log }, options.publicUrl ?? url, options.signInLink);

  await source.watch(() => void poller.sync());
  const firstSync = poller.sync();
  const starting = waitAtMost(clock, FIRST_SYNC_MS, firstSync).then(() => {
    engine.start();
    for (const part of [telemetry, monitors, results]) part.start();
    const isWatching = (): boolean =>
      pool.isTicking && engine.watchdog.isTicking && reconciler.status.applied !== undefined;
    chores = startChores(options, { clock, log, resolver, notices, isWatching });
  });

  return {
    async stop() {
      poller.stop();
      engine.watchdog.stop();
      reconciler.stop();
      await Promise.all([
        source.close(),
        loader.stop(),
        editing.stop(),
        waitAtMost(clock, DRAIN_SHARDS_MS, pool.drain(DRAIN_RUNS_MS)),
      ]);
      await starting;
      for (const part of [chores, jobs, telemetry, monitors]) part?.stop();
      engine.canaries.settle(true);
      await Promise.all([outbox.close(DRAIN_OUTBOX_MS), waitAtMost(clock, DRAIN_OUTBOX_MS, results.stop())]);
      journal.putFacts({ tenure: { ...tenure, stoppedAt: clock.now() } });
      let isStored = false;
      const closing = journal.flush().then(async () => {
        isStored = journal.error === null;
        await Promise.all([server.close(), pool.stop()]);
        await store.close();
      });
      await waitAtMost(clock, FLUSH_MS, closing);
      rmSync(join(data, ADDRESS_FILE), { force: true });
      unlock();
      return isStored;
    },
  };
}
