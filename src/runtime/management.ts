/** Puts together all that one process of an installation does: revisions, task state, alerts, history and the API. */
import { Credentials } from '../access/credentials.ts';
import { logStartLink } from '../access/start-link.ts';
import { loadSenders, type Send } from '../alerts/delivery.ts';
import type { Crew } from '../cluster/crew.ts';
import { Editing } from '../edit/editing.ts';
import { assembleEngine } from '../engine/assemble.ts';
import { Events } from '../engine/events.ts';
import { AppliedRevisions } from '../engine/revisions/applied.ts';
import { Poller } from '../engine/revisions/poller.ts';
import { Reconciler } from '../engine/revisions/reconciler.ts';
import { Refusals } from '../engine/revisions/refusals.ts';
import { RevisionReporter } from '../engine/revisions/reporter.ts';
import { ThreadedLoader } from '../engine/revisions/threaded-loader.ts';
import { History } from '../history/history.ts';
import { addHistoryJobs } from '../history/jobs.ts';
import { Monitors } from '../monitors/monitors.ts';
import { descriptorShortage } from '../net/descriptors.ts';
import { Results } from '../results/results.ts';
import type { Parts } from '../server/parts.ts';
import { createServer } from '../server/server.ts';
import { CommitStatuses } from '../source/commit-statuses.ts';
import type { Source } from '../source/source.ts';
import { Journal } from '../store/journal.ts';
import type { Store } from '../store/store.ts';
import type { Sampler } from '../telemetry/sampler.ts';
import { Telemetry } from '../telemetry/telemetry.ts';
import { waitAtMost } from '../time/clock.ts';
import { WaryClock } from '../time/wary-clock.ts';
import { startChores, type Chores } from './chores.ts';
import type { Core } from './core.ts';
import { Jobs } from './jobs.ts';
import type { Opened } from './open-store.ts';
import type { Premises } from './premises.ts';

/** What differs between a runtime that is alone and a cluster's manager. */
export interface Staffing extends Pick<Core, 'worker' | 'tenure' | 'pool' | 'owners'>, Pick<Parts, 'confirm'> {
  writer: Pick<Store, 'write'>;
  send: Send;
  /** That of a cluster's node. */
  sampler?: Sampler;
  crewOf(core: Core, monitors: Monitors, telemetry: Telemetry): Crew;
}

export type Management = Awaited<ReturnType<typeof openManagement>>;

export async function openManagement(premises: Premises, opened: Opened, source: Source, staffing: Staffing) {
  const { options, clock, log, resolver, vault, data, forge, signers } = premises;
  const { store, applied, marks, facts } = opened;
  const { worker, tenure, pool, owners, send, sampler } = staffing;
  const journal = new Journal(staffing.writer, clock, log);
  const events = new Events(clock, log, journal, opened.lastEvent?.sequence);
  const { engine, outbox, notices } = assembleEngine(
    { clock, log, events, journal, send, owners, isOutOfDescriptors: () => descriptorShortage() !== undefined },
    { ...opened, settings: applied?.settings ?? {}, commit: applied?.commit ?? null },
  );
  const loader = new ThreadedLoader();
  const statuses = forge && new CommitStatuses(forge, { clock, log, resolver });
  const refusals = new Refusals(journal, facts.refusals);
  const reconciler = new Reconciler({
    clock,
    source,
    loader,
    roster: engine.roster,
    journal,
    signers,
    applied: new AppliedRevisions(journal, applied, marks),
    archive: store.revisions,
    reporter: new RevisionReporter({ log, events, notices, refusals, statuses }),
    pinned: facts.pinned ?? null,
  });
  loadSenders(engine.roster.settings);
  reconciler.onApplied.push(() => loadSenders(engine.roster.settings));
  const poller = new Poller({ clock, log, source, reconciler, notices, pollMs: options.poll });
  const editing = new Editing({ clock, events, source, poller, allowPush: options.allowPush ?? false });

  const jobs = new Jobs(clock, log);
  const waryClock = new WaryClock(clock, facts.trust, (trust) => journal.putFacts({ trust }));
  const core: Core = {
    clock,
    waryClock,
    log,
    vault,
    resolver,
    data,
    store,
    journal,
    facts,
    worker,
    tenure,
    pool,
    owners,
    events,
    outbox,
    notices,
    engine,
    reconciler,
    jobs,
  };
  const telemetry = new Telemetry(core, sampler);
  // A cluster watches the vitals of each of its workers under that worker's name.
  const monitors = new Monitors(core, () => (sampler ? undefined : telemetry.sampler.vitals));
  const results = new Results(core);
  const history = new History(store.runs);
  addHistoryJobs(core, history, monitors);

  const crew = staffing.crewOf(core, monitors, telemetry);
  const credentials = await Credentials.open(premises.token, core);
  let chores: Chores | undefined;
  const server = createServer({
    ...core,
    credentials,
    source,
    poller,
    loader,
    refusals,
    editing,
    history,
    telemetry,
    monitors,
    results,
    crew,
    proxy: premises.proxy,
    site: premises.site,
    publicUrl: premises.publicUrl,
    hookSecret: options.hookSecret,
    confirm: staffing.confirm,
    drift: () => chores?.drift?.offset ?? null,
  });

  return {
    core,
    server,
    credentials,
    /** `synced` resolves once the source has had its first look. */
    async follow(): Promise<{ synced: Promise<void> }> {
      const { location, branch } = source;
      if (branch !== null) journal.putFacts({ branch });
      log.info({ source: location, branch }, `following ${location}${branch === null ? '' : ` on ${branch}`}`);
      logStartLink({ credentials, log }, premises.publicUrl(), options.signInLink);
      await source.watch(() => void poller.sync());
      return { synced: poller.sync() };
    },
    start(): void {
      engine.start({ areOwnersNew: !crew.isCluster });
      for (const part of [telemetry, monitors, results]) part.start();
      const isWatching = (): boolean =>
        pool.isTicking && engine.watchdog.isTicking && reconciler.status.applied !== undefined;
      chores = startChores(options, { clock, log, resolver, notices, isWatching });
    },
    /** The first step of a stop. Runs are still recorded after it. */
    async stopFollowing(): Promise<void> {
      poller.stop();
      engine.watchdog.stop();
      reconciler.stop();
      await Promise.all([source.close(), loader.stop(), editing.stop()]);
    },
    /** The second. It sends what it can in the time given. */
    async stopDeciding(graceMs: number): Promise<void> {
      for (const part of [chores, jobs, telemetry, monitors]) part?.stop();
      engine.canaries.settle(true);
      await Promise.all([outbox.close(graceMs), waitAtMost(clock, graceMs, results.stop())]);
    },
  };
}
