import type { FastifyInstance } from 'fastify';
import type { Role } from '../access/roles.ts';
import { channelsFor, channelsIn } from '../alerts/routing.ts';
import { alertStanding } from '../alerts/wording.ts';
import { majorityOf } from '../cluster/quorum.ts';
import { alertPolicyOf, comingPeriod, runPolicyOf, scheduleOf, timeoutFor } from '../config/effective.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { runView, type Run } from '../engine/run.ts';
import { idsOf, isLive, type Task } from '../engine/task.ts';
import { monitorStanding } from '../monitors/standing.ts';
import { monitorViews } from '../monitors/views.ts';
import { probes } from '../probes/registry.ts';
import { listed, plural, shortCommit, someOf } from '../text/words.ts';
import { rfc3339 } from '../time/clock.ts';
import { formatDuration, SECOND } from '../time/duration.ts';
import type { SeatView } from './cluster.ts';
import { definitionFor } from './definition.ts';
import { eventView } from './events.ts';
import { findTask, stored, type Parts } from './parts.ts';
import { callerOf } from './route-terms.ts';
import { statusView, type StatusView } from './status.ts';
import { taskViews, type TaskView } from './task-view.ts';
import type { ById } from './tasks.ts';

const RUNS_FOR_P99 = 1000;
const LEAST_RUNS_FOR_P99 = 20;
const SHOWN = 10;

export function explainRoute(api: FastifyInstance, parts: Parts): void {
  api.get<ById>(
    '/v1/tasks/:id/explain',
    { schema: { summary: 'Say why a task did or did not run, and why anyone was or was not paged' } },
    (request) => explain(findTask(parts.engine.roster, request.params.id), parts, callerOf(request).role),
  );
}

async function explain(task: Task, parts: Parts, role: Role) {
  const { store, history, journal, engine } = parts;
  const ids = idsOf(task);
  await stored(journal);
  const eventsOf = async (kinds: string[], limit = SHOWN) =>
    (await store.events({ tasks: ids, kinds, limit })).map(eventView);
  const [[view], runs, [lastChange = null], decisions, changes] = await Promise.all([
    taskViews([task], parts, role),
    history.latest(ids, RUNS_FOR_P99),
    eventsOf(['config'], 1),
    eventsOf(['alert', 'delivery']),
    eventsOf(['state', 'health', 'action']),
  ]);
  if (!view) throw new Error('the task has no view');
  const runtime = statusView(parts);
  return {
    task: view,
    whyRuns: whyRuns(task, view, runtime),
    whyAlerts: whyAlerts(task, view, runtime, parts),
    runtime,
    definition: definitionFor(task.spec),
    kind: probes.chosenBy(task.spec).name,
    alerting: alertingOf(task.spec, engine.roster.settings),
    lastChange,
    runs: runs.slice(0, SHOWN).map(runView),
    decisions,
    changes,
    timeout: task.spec.heartbeat
      ? null
      : timeoutAdvice(
          task.spec,
          runs.filter((run) => !runView(run).drill),
          engine.roster.clock.now(),
        ),
  };
}

export type Explanation = Awaited<ReturnType<typeof explain>>;

/** Times are in milliseconds, and null when off. */
function alertingOf(spec: TaskSpec, settings: Settings) {
  const { remind, escalateAfter, ...policy } = alertPolicyOf(spec);
  const unlessOff = (ms: number): number | null => (ms === Infinity ? null : ms);
  return {
    policy: { ...policy, remind: unlessOff(remind), escalateAfter: unlessOff(escalateAfter) },
    receivers: { critical: channelsFor(spec, 'critical', settings), warning: channelsFor(spec, 'warning', settings) },
  };
}

/** The reasons that keep it from running come first. */
function whyRuns(task: Task, view: TaskView, { healthy, revision, source, cluster }: StatusView): string[] {
  const { spec, life } = task;
  const { pause, fault, queue, lastRun, nextRunAt, state, heartbeat, seats = [] } = view;
  const ending = {
    person: pause?.until ?? '"watchbill resume"',
    errors: 'it works again',
    failures: '"watchbill resume"',
  };
  const schedule = spec.cron === undefined ? `every ${spec.every}` : `on "${spec.cron}" in ${spec.timezone ?? 'UTC'}`;
  const head = revision.desired === null ? 'the newest files' : shortCommit(revision.desired);
  return [
    !isLive(task) &&
      (life.isExpired ? `it expired on ${spec.expires}` : `it was removed from the config at ${view.deletedAt}`),
    state === 'disabled' && 'it has enabled: false',
    pause &&
      `it is paused${pause.actor ? ` by ${pause.actor}` : ''} until ${ending[pause.by]}${pause.reason ? `: ${pause.reason}` : ''}`,
    fault && `it is ${state}, and is started again at ${fault.retryAt}: ${fault.reason}`,
    whyUnassigned(seats),
    life.drill &&
      `it is in the drill ${life.drill.id}, which makes it ${life.drill.fault} until ${rfc3339(life.drill.until)}`,
    !healthy && 'the scheduler or the watchdog is not ticking',
    view.health === 'stale' && 'it is stale: two slots have passed with no run completed',
    queue.isWaiting && 'a run is waiting, since too many are in flight (see --max-runs)',
    queue.running > 0 && `it is running now${queue.queued > 0 ? `, with ${queue.queued} queued behind it` : ''}`,
    lastRun &&
      ['skipped', 'missed', 'cancelled'].includes(lastRun.outcome) &&
      `its last slot was ${lastRun.outcome}: ${lastRun.reason}`,
    nextRunAt !== null && `it ${heartbeat ? 'expects a ping' : 'runs'} ${schedule}, next at ${nextRunAt}`,
    whereItRuns(spec, seats),
    !cluster && !heartbeat && spec.locations && 'it runs only here, since locations need a cluster',
    heartbeat &&
      (heartbeat.lastPingAt === null ? 'it has never pinged' : `its last ping was at ${heartbeat.lastPingAt}`),
    heartbeat?.failsAt &&
      `it fails at ${heartbeat.failsAt} unless ${heartbeat.startedAt ? 'the job ends' : 'a ping comes'}`,
    revision.pinned !== null &&
      `the runtime is pinned to ${shortCommit(revision.pinned)}, so later edits to it are not applied`,
    (revision.held !== null || revision.findings.length > 0) &&
      `any edit to it in ${head} is not applied: that revision is ${revision.held === null ? 'rejected' : 'held'}`,
    source.error !== null && `new commits are not being read: ${source.error}`,
  ].filter((reason) => typeof reason === 'string');
}

function whyUnassigned(seats: SeatView[]): string | false {
  const vacant = seats.filter(({ worker }) => worker === null);
  if (vacant.length === 0) return false;
  const groups = vacant.flatMap(({ location }) => location ?? []);
  if (groups.length === 0) return 'it is unassigned, since no worker takes tasks: start one';
  const advice = `start one with --location ${listed(groups, 'or')}`;
  return vacant.length === seats.length
    ? `it is unassigned, since no worker is in ${listed(groups, 'or')}: ${advice}`
    : `it does not run from ${listed(groups, 'or')}, where there is no worker: ${advice}`;
}

function whereItRuns({ locations = [], quorum = majorityOf(locations) }: TaskSpec, seats: SeatView[]): string | false {
  const places = seats.flatMap(({ worker, location }) =>
    worker === null ? [] : location === null ? worker : `${worker} in ${location}`,
  );
  if (places.length === 0) return false;
  const where = `it runs on the worker${places.length > 1 ? 's' : ''} ${someOf(places, SHOWN)}`;
  if (locations.length < 2 || seats.some(({ location }) => location === null)) return where;
  const rule = `${quorum} of its ${plural(locations.length, 'location')} must find it failing`;
  return places.length < quorum ? `${where}, too few to call it down: ${rule}` : `${where}; to be down, ${rule}`;
}

function whyAlerts(
  task: Task,
  view: TaskView,
  { outbox, networkDown }: StatusView,
  { engine, monitors }: Parts,
): string[] {
  const told = channelsIn(view.alert?.channels ?? [], engine.roster.settings);
  const stuck = outbox.filter(({ channel, lastError }) => lastError !== null && told.includes(channel));
  return [
    ...(networkDown ? ['every canary is failing, so no failure counts against it'] : []),
    ...(view.targetState === 'running' || view.alert ? [] : [`no alert can start while it is ${view.targetState}`]),
    ...alertStanding(task.state, engine.alerter.subject(task)),
    ...monitorViews(monitors.ledger, task).flatMap(({ name, firing }) =>
      firing ? `its ${name} monitor ${monitorStanding(firing)}` : [],
    ),
    ...stuck.map(({ channel, lastError }) => `messages to ${channel} are not getting through: ${lastError}`),
  ];
}

/** A suggestion is two to three times the P99, and as round a figure as there is in that range. */
export function timeoutAdvice(spec: TaskSpec, runs: Pick<Run, 'outcome' | 'ms'>[], now: number) {
  const current = formatDuration(timeoutFor(runPolicyOf(spec), comingPeriod(scheduleOf(spec), now)));
  const times = runs
    .flatMap(({ outcome, ms }) => (outcome === 'ok' || outcome === 'warn' ? ms : []))
    .toSorted((a, b) => a - b);
  const p99 = times[Math.ceil(times.length * 0.99) - 1];
  if (p99 === undefined) return { current, runs: 0, p99: null, suggested: null, caution: null };
  const step = [10 * SECOND, SECOND, 100, 10].find((each) => each <= p99) ?? 1;
  const suggested = Math.max(Math.floor((3 * p99) / step) * step, Math.ceil(2 * p99), 1);
  const cautions = [
    times.length < LEAST_RUNS_FOR_P99 && 'there are too few runs to rely on it',
    suggested < SECOND && 'with under a second, one lost packet or busy moment fails an attempt',
  ];
  const caution = cautions.filter(Boolean).join(', and ') || null;
  return { current, runs: times.length, p99, suggested: formatDuration(suggested), caution };
}
