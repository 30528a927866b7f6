/** The series of the engine, as they stand at the scrape. */
import type { Crew } from '../../cluster/crew.ts';
import { OUTCOMES } from '../../engine/run.ts';
import { isLive } from '../../engine/task.ts';
import type { Monitors } from '../../monitors/monitors.ts';
import { TASK_MONITORS, WORKER_MONITORS } from '../../monitors/schema.ts';
import type { Results } from '../../results/results.ts';
import type { Core } from '../../runtime/core.ts';
import type { JobStatus } from '../../runtime/jobs.ts';
import { VERSION } from '../../version.ts';
import type { Telemetry } from '../telemetry.ts';
import { clusterMetrics } from './cluster.ts';
import { family, seconds, type Labelled, type Value } from './exposition.ts';
import { processMetrics, sampledMetrics } from './process.ts';
import { standingOf } from './tasks.ts';

type Sources = Core & {
  crew: Crew;
  telemetry: Telemetry;
  results: Pick<Results, 'status'>;
  monitors: Pick<Monitors, 'ledger'>;
};

const STANDINGS = ['up', 'degraded', 'down', 'stale', 'unknown', 'paused', 'disabled'];

export function engineMetrics(sources: Sources): string {
  const [{ tenure }, { sampler }] = [sources, sources.telemetry];
  return [
    family('watchbill_build_info', 'The versions of Watchbill and Node.', [
      [{ version: VERSION, node: process.version }, 1],
    ]),
    ...schedulerMetrics(sources),
    ...taskCounts(sources),
    monitorCounts(sources),
    ...revisionMetrics(sources),
    ...deliveryMetrics(sources),
    ...jobMetrics(sources.jobs.all()),
    ...(sources.crew.isCluster ? clusterMetrics(sources.crew.roll()) : []),
    ...processMetrics(tenure),
    ...(sampler.latest ? sampledMetrics(sampler.latest, sampler.threads) : []),
  ].join('');
}

function schedulerMetrics({ telemetry: { runs }, pool, owners, engine, events }: Sources): string[] {
  const { inFlight, waiting, longestWait } = owners.load;
  return [
    family(
      'watchbill_healthy',
      'Whether the schedulers and the watchdog tick.',
      pool.isTicking && engine.watchdog.isTicking,
    ),
    family(
      'watchbill_runs_total',
      'Runs by outcome.',
      OUTCOMES.map((outcome, i) => [{ outcome }, runs.counts[i]]),
    ),
    runs.delays.family('watchbill_run_delay_seconds', 'From the slot of a run to its start.'),
    runs.durations.family('watchbill_run_duration_seconds', 'How long the probes that passed took.'),
    family('watchbill_runs_in_flight', 'Runs under way.', inFlight),
    family('watchbill_runs_in_flight_limit', 'The cap on runs in flight.', pool.tuning.mostRuns),
    family('watchbill_runs_waiting', 'Runs that wait for a place under the cap.', waiting),
    family('watchbill_runs_longest_wait_seconds', 'How long the oldest of them has waited.', seconds(longestWait)),
    family('watchbill_events_total', 'Events by kind.', by('kind', Object.entries(events.counts))),
  ];
}

function taskCounts({ engine: { roster } }: Sources): string[] {
  const counts = new Map(STANDINGS.map((standing) => [standing, 0]));
  let firing = 0;
  for (const task of roster.tasks()) {
    if (!isLive(task)) continue;
    const standing = standingOf(task);
    counts.set(standing, (counts.get(standing) ?? 0) + 1);
    if (task.state.alert) firing++;
  }
  return [
    family('watchbill_tasks', 'Tasks by how they stand.', by('health', [...counts])),
    family('watchbill_alerts_firing', 'Tasks with an open alert.', firing),
  ];
}

function monitorCounts({ monitors }: Sources): string {
  const counts = {
    worker: new Map<string, number>(WORKER_MONITORS.map((name) => [name, 0])),
    task: new Map<string, number>(TASK_MONITORS.map((name) => [name, 0])),
  };
  for (const [{ name, task }, { alert }] of monitors.ledger.posts()) {
    const ofScope = counts[task ? 'task' : 'worker'];
    if (alert) ofScope.set(name, (ofScope.get(name) ?? 0) + 1);
  }
  return family(
    'watchbill_monitors_firing',
    'Built-in monitors with an open alert, whether it was sent or is held back.',
    Object.entries(counts).flatMap(([scope, ofScope]) =>
      [...ofScope].map(([monitor, count]): Labelled => [{ monitor, scope }, count]),
    ),
  );
}

function revisionMetrics({ reconciler, telemetry }: Sources): string[] {
  const { applied, findings, held, pinned } = reconciler.status;
  return [
    family(
      'watchbill_revision_info',
      'The commit that is applied, which is empty for files on disk.',
      applied && [[{ commit: applied.commit ?? '' }, 1]],
    ),
    family('watchbill_revision_applied_timestamp_seconds', 'When it was applied.', seconds(applied?.appliedAt)),
    family('watchbill_revision_rejected', 'Whether the head was rejected.', findings.length > 0),
    family('watchbill_revision_held', 'Whether the head waits for approval.', held !== null),
    family('watchbill_revision_pinned', 'Whether the runtime is pinned.', pinned !== null),
    telemetry.reloads.family(
      'watchbill_reload_duration_seconds',
      'How long revisions took to be read, applied and stored.',
    ),
  ];
}

function deliveryMetrics({ outbox, engine, results, journal }: Sources): string[] {
  const sinks = results.status();
  const depths = new Map(Object.keys(engine.roster.settings.channels ?? {}).map((channel) => [channel, 0]));
  for (const { channel, pending } of outbox.status()) depths.set(channel, pending);
  return [
    family('watchbill_outbox_pending', 'What waits to be sent to a channel.', by('channel', [...depths])),
    family(
      'watchbill_sink_behind_runs',
      'Runs that a results sink has yet to get.',
      sinks.map(({ name, behind }) => [{ sink: name }, behind]),
    ),
    family(
      'watchbill_sink_failing',
      'Whether the last push to a results sink failed.',
      sinks.map(({ name, error }) => [{ sink: name }, error !== null]),
    ),
    family('watchbill_store_failing', 'Whether the last write to the store failed.', journal.error !== null),
    family('watchbill_store_dropped_runs_total', 'Runs that could not be stored.', journal.droppedRuns),
  ];
}

/** The label is `name`, since `job` is Prometheus's own. */
function jobMetrics(jobs: JobStatus[]): string[] {
  const each = (valueOf: (job: JobStatus) => Value): Labelled[] =>
    jobs.map((job) => [{ name: job.name }, valueOf(job)]);
  return [
    family(
      'watchbill_job_last_success_timestamp_seconds',
      'When a background job last succeeded.',
      each((job) => seconds(job.lastSuccessAt)),
    ),
    family(
      'watchbill_job_last_duration_seconds',
      'How long its last round took.',
      each((job) => seconds(job.ms)),
    ),
    family(
      'watchbill_job_consecutive_failures',
      'Its rounds in a row that failed.',
      each((job) => job.failures),
    ),
  ];
}

function by(label: string, values: [string, Value][]): Labelled[] {
  return values.map(([key, value]) => [{ [label]: key }, value]);
}
