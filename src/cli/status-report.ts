import { monitorTroubles, troubles } from '../board/troubles.ts';
import type { ClusterSummary } from '../server/cluster.ts';
import type { StatusView } from '../server/status.ts';
import type { TaskView } from '../server/task-view.ts';
import { plural, printable, shortCommit } from '../text/words.ts';
import { roughly } from '../time/duration.ts';
import { findingBlock } from './findings.ts';
import { colors, milliseconds, table, verdictWord } from './output.ts';

const WORST_FIRST = ['down', 'stale', 'unknown', 'degraded', 'paused', 'up', 'disabled'] as const;
const MOST_TASKS = 40;
const MOST_FINDINGS = 10;

export function statusReport(status: StatusView, tasks: TaskView[], showAll: boolean, now: number): string {
  const { revision, source, lint, cluster } = status;
  const since = (time: string): string => `${roughly(now - Date.parse(time))} ago`;
  const applied = revision.applied === null ? 'the files on disk' : shortCommit(revision.applied);
  const counts = WORST_FIRST.filter((health) => status.tasks[health] > 0).map(
    (health) => `${status.tasks[health]} ${verdictWord(health)}`,
  );
  const alerts = [
    ...(status.tasks.firing > 0 ? [`${status.tasks.firing} firing`] : []),
    ...Object.entries(status.held).map(([by, count]) => `${count} held back (${by})`),
    ...(status.monitors.firing > 0 ? [`${plural(status.monitors.firing, 'monitor')} firing`] : []),
    ...(status.silences > 0 ? [plural(status.silences, 'silence')] : []),
  ];
  const sinks = status.results.map(
    ({ name, behind, lost }) => `${name} (${behind} behind${lost > 0 ? `, ${lost} lost` : ''})`,
  );
  const overview = [
    `Source    ${printable(source.location)}${source.branch === null ? '' : ` (${printable(source.branch)})`}`,
    `Revision  ${revision.appliedAt === null ? 'none applied' : `${applied}, applied ${since(revision.appliedAt)}`}`,
    ...(cluster ? [`Cluster   ${clusterLine(cluster)}`] : []),
    `Tasks     ${status.tasks.total}${counts.length > 0 ? `: ${counts.join(', ')}` : ''}`,
    ...(alerts.length > 0 ? [`Alerts    ${alerts.join(', ')}`] : []),
    ...(sinks.length > 0 ? [`Results   ${printable(sinks.join(', '))}`] : []),
    ...(lint && lint.errors + lint.warnings > 0
      ? [`Lint      ${plural(lint.errors, 'error')}, ${plural(lint.warnings, 'warning')}`]
      : []),
  ];

  const healthOf = (task: TaskView): (typeof WORST_FIRST)[number] =>
    task.state === 'disabled' || task.state === 'paused' ? task.state : task.health;
  const shown = tasks
    .toSorted((a, b) => WORST_FIRST.indexOf(healthOf(a)) - WORST_FIRST.indexOf(healthOf(b)))
    .slice(0, showAll ? undefined : MOST_TASKS);
  const rows = shown.map((task) => {
    const { id, lastRun, nextRunAt } = task;
    const last = lastRun ? `${since(lastRun.startedAt)}, ${milliseconds(lastRun.ms)}` : '-';
    return [
      id,
      verdictWord(healthOf(task)),
      last,
      nextRunAt ? `in ${roughly(Date.parse(nextRunAt) - now)}` : '-',
      (task.drill === null ? '' : '[drill] ') +
        (task.state === 'unassigned' ? '[unassigned] ' : '') +
        (task.alert?.held ? `[held: ${task.alert.held.by}] ` : task.alert?.ack ? '[acknowledged] ' : '') +
        printable(task.fault?.reason ?? (task.pause ? task.pause.reason : lastRun?.reason) ?? ''),
    ];
  });
  return [
    overview.join('\n'),
    troubleLines([
      ...troubles(status),
      ...monitorTroubles(status.monitors.first.filter(({ task }) => task !== null)),
    ]).join('\n'),
    ...revision.findings.slice(0, MOST_FINDINGS).map(findingBlock),
    rows.length > 0 ? table(['TASK', 'HEALTH', 'LAST RUN', 'NEXT RUN', 'REASON'], rows) : '',
    shown.length < tasks.length ? colors.dim(`${tasks.length - shown.length} more; see them with --all`) : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function clusterLine({
  workers,
  manager,
  state,
  generation,
}: Pick<ClusterSummary, 'workers' | 'manager' | 'state' | 'generation'>): string {
  return `${plural(workers, 'worker')}, managed by ${manager}, ${state} at generation ${generation}`;
}

export function troubleLines(all: string[]): string[] {
  return all.map((trouble) => `${colors.yellow('!')} ${printable(trouble)}`);
}
