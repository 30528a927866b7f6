import { HOW_TO_GROW, offsetText, restartsText, workerCondition } from '../board/workers.ts';
import type { ClusterView, ConflictView, WorkerView } from '../server/cluster.ts';
import type { Page } from '../server/paging.ts';
import { plural, printable, shortCommit, someOf } from '../text/words.ts';
import { formatDuration, roughly } from '../time/duration.ts';
import { colors, table } from './output.ts';
import { clusterLine, troubleLines } from './status-report.ts';

type Ago = (time: string) => string;

const MOST_REBALANCES = 5;

export function clusterReport(view: ClusterView, conflicts: Page<ConflictView>, now: number): string {
  const { workers, absent, unassigned } = view;
  const ago: Ago = (time) => `${roughly(Math.max(0, now - Date.parse(time)))} ago`;
  const crew = table(
    ['WORKER', 'GROUP', 'STATE', 'TASKS', 'STARTED', 'RESTARTS', 'VERSION', 'REVISION', 'CLOCK'],
    [...workers, ...absent].map((worker) => workerRow(worker, ago)),
  );
  if (!view.isCluster) return `${crew}\n\n${HOW_TO_GROW}`;
  const troubles = [
    ...(unassigned > 0 ? [`${plural(unassigned, 'assignment has', 'assignments have')} no worker`] : []),
    ...absent
      .filter(({ state }) => state === 'lost')
      .map(({ name }) => `${name} is lost: if it is gone for good, run "watchbill cluster forget ${name}"`),
  ];
  return [
    [clusterLine({ ...view, workers: workers.length }), ...troubleLines(troubles)].join('\n'),
    groupTable(view),
    crew,
    `${colors.bold('Last rebalances')}\n${rebalanceTable(view, ago)}`,
    `${colors.bold('Recent conflicts')}\n${conflictTable(conflicts)}`,
  ].join('\n\n');
}

function groupTable({ groups, workers }: ClusterView): string {
  const rows = groups.map(({ name, state, generation }) => [
    name,
    state === 'Empty' ? colors.red(state) : state,
    String(generation),
    String(workers.filter(({ location }) => location === name).length),
  ]);
  return table(['GROUP', 'STATE', 'GENERATION', 'WORKERS'], rows);
}

function workerRow(worker: WorkerView, ago: Ago): string[] {
  const { name, location, tasks, since, startedAt, version, commit, clockOffset } = worker;
  const condition = workerCondition(worker);
  const paint = {
    active: colors.green,
    leaving: colors.yellow,
    left: colors.dim,
    lost: colors.red,
    stalled: colors.red,
  };
  return [
    name,
    location,
    paint[condition](condition === 'lost' || condition === 'left' ? `${condition} ${ago(since)}` : condition),
    String(tasks),
    startedAt === null ? '-' : ago(startedAt),
    restartsText(worker) ?? '-',
    printable(version ?? '-'),
    commit === null ? '-' : shortCommit(commit),
    clockOffset === null ? '-' : offsetText(clockOffset),
  ];
}

function rebalanceTable({ rebalances }: ClusterView, ago: Ago): string {
  const rows = rebalances
    .slice(0, MOST_REBALANCES)
    .map(({ generation, startedAt, ms, moved, reasons }) => [
      String(generation),
      ago(startedAt),
      ms === null ? colors.yellow('under way') : formatDuration(ms),
      String(moved),
      someOf(reasons),
    ]);
  return rows.length > 0 ? table(['GENERATION', 'BEGAN', 'TOOK', 'MOVED', 'WHY'], rows) : 'none';
}

function conflictTable({ items, next }: Page<ConflictView>): string {
  if (items.length === 0) return 'none';
  const rows = items.map(({ task, workers, from, to }) => [
    task,
    workers.join(' and '),
    from,
    formatDuration(Date.parse(to) - Date.parse(from)),
  ]);
  const more = next === null ? '' : `\n${colors.dim('The dashboard has older ones.')}`;
  return table(['TASK', 'RAN ON', 'FROM', 'FOR'], rows) + more;
}
