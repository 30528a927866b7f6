import type { FastifyInstance } from 'fastify';
import type { Hold } from '../alerts/state.ts';
import type { SyncStatus } from '../engine/revisions/reconciler.ts';
import { targetOf } from '../engine/task.ts';
import { rfc3339, rfc3339OrNull, systemClock, waitAtMost } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { VERSION } from '../version.ts';
import { clusterSummary } from './cluster.ts';
import { jobView } from './jobs.ts';
import type { Parts } from './parts.ts';
import { reachesNobody } from './task-view.ts';

const MOST_FINDINGS = 1000;
const MOST_MONITORS = 10;
const EDITS_WAIT_MS = 500;

export function statusRoutes(api: FastifyInstance, parts: Parts): void {
  // Looking for uncommitted edits starts git, which a caller that polls can do without.
  const querystring = { type: 'object', properties: { fresh: { type: 'boolean', default: true } } };
  api.get<{ Querystring: { fresh: boolean } }>(
    '/v1/status',
    { schema: { summary: 'Give the revision, and the health of the tasks and the runtime', querystring } },
    async ({ query }) => {
      if (query.fresh) await waitAtMost(systemClock, EDITS_WAIT_MS, parts.poller.checkEdits());
      return statusView(parts);
    },
  );
}

export function statusView(parts: Parts) {
  const { reconciler, poller, source, engine, journal, outbox, pool, events, monitors, jobs, results } = parts;
  const [{ roster, watchdog }, { load }] = [engine, parts.owners];
  const { syncedAt, error, unapplied } = poller;
  const tasks = {
    total: 0,
    up: 0,
    degraded: 0,
    down: 0,
    stale: 0,
    unknown: 0,
    paused: 0,
    disabled: 0,
    failed: 0,
    firing: 0,
    reachNobody: 0,
  };
  const held: Partial<Record<Hold['by'], number>> = {};
  for (const task of roster.tasks()) {
    const target = targetOf(task);
    if (target === 'deleted') continue;
    tasks.total++;
    tasks[target === 'running' ? task.state.health : target]++;
    if (task.fault) tasks.failed++;
    if (task.state.alert) tasks.firing++;
    const by = task.state.alert?.held?.by;
    if (by) held[by] = (held[by] ?? 0) + 1;
    if (reachesNobody(task, roster.settings)) tasks.reachNobody++;
  }
  const { disturbance } = watchdog;
  const firing = monitors.firing();
  return {
    version: VERSION,
    healthy: pool.isTicking && watchdog.isTicking,
    startedAt: rfc3339(roster.clock.now() - process.uptime() * SECOND),
    revision: revisionView(reconciler.status),
    lint: reconciler.status.lint,
    source: { location: source.location, branch: source.branch, syncedAt: rfc3339OrNull(syncedAt), error, unapplied },
    tasks,
    held,
    silences: engine.alerter.silences.all.length,
    runs: { ...load, longestWait: Math.round(load.longestWait) },
    clock: {
      now: rfc3339(roster.clock.now()),
      drift: parts.drift(),
      disturbance: disturbance ? { at: rfc3339(disturbance.at), text: disturbance.text } : null,
    },
    networkDown: parts.crew.isNetworkDown,
    cluster: clusterSummary(parts),
    events: events.counts,
    outbox: outbox.status(),
    monitors: { firing: firing.length, first: firing.slice(0, MOST_MONITORS) },
    jobs: jobs.all().map(jobView),
    results: results.status(),
    store: { error: journal.error, droppedRuns: journal.droppedRuns },
  };
}

export type StatusView = ReturnType<typeof statusView>;

export function revisionView({ applied, desired, pinned, held, findings }: SyncStatus) {
  return {
    applied: applied?.commit ?? null,
    appliedAt: rfc3339OrNull(applied?.appliedAt),
    desired,
    pinned: pinned?.commit ?? null,
    pin: pinned && { since: rfc3339(pinned.since), reason: pinned.reason, actor: pinned.actor },
    held: held?.id ?? null,
    heldBecause: held?.reason ?? null,
    findings: findings.slice(0, MOST_FINDINGS),
  };
}
