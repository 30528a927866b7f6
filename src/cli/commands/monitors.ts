import { monitorStanding } from '../../monitors/standing.ts';
import type { Firing, MonitorView, ValuesView } from '../../monitors/views.ts';
import type { MonitorOverview } from '../../server/monitors.ts';
import type { Page } from '../../server/paging.ts';
import { plural, printable } from '../../text/words.ts';
import type { Window } from '../../time/windows.ts';
import { Client, type ClientOptions } from '../client.ts';
import type { CommonOptions } from '../options.ts';
import { colors, print, printJson, table } from '../output.ts';

const MOST_SHOWN = 20;

export default async function monitors(options: CommonOptions & ClientOptions, id?: string): Promise<number> {
  const path = id === undefined ? '/monitors' : `/tasks/${encodeURIComponent(id)}/monitors`;
  const reply = await new Client(options).call<MonitorOverview | Page<MonitorView>>('GET', path);
  if (options.format === 'json') printJson(reply);
  else
    print(
      ('tasks' in reply
        ? overviewBlocks(reply)
        : [tableOf(reply.items), firingText(reply.items.flatMap(({ firing }) => firing ?? []))]
      ).join('\n\n'),
    );
  return 0;
}

function overviewBlocks({ worker, isCluster, items, firing, tasks }: MonitorOverview): string[] {
  return [
    `${colors.bold(isCluster ? 'The cluster and its workers' : `The worker ${worker}`)}\n${tableOf(items)}`,
    `${colors.bold('Each task, unless it says otherwise')}\n${tableOf(tasks.defaults)}`,
    firingText([...firing, ...tasks.firing.slice(0, MOST_SHOWN)], tasks.firingCount - MOST_SHOWN, isCluster),
  ];
}

function tableOf(views: (ValuesView | MonitorView)[]): string {
  return table(['MONITOR', 'STATE', 'THRESHOLD', 'FOR', 'INTERVAL', 'HOURS', 'RECEIVERS'], views.map(rowOf));
}

function rowOf(view: ValuesView | MonitorView): string[] {
  const cell = (field: string, value: string | number): string => {
    const from = view.from[field] ?? 'built-in';
    return printable(String(value)) + (from === 'built-in' ? '' : colors.dim(` (${from})`));
  };
  const { name, enabled, threshold = '', minRuns, minMs, notify, activeHours } = view;
  const firing = 'firing' in view ? view.firing : null;
  const state = firing ? (firing.held && firing.told.length === 0 ? 'held' : 'firing') : enabled ? 'on' : 'off';
  const floors = name === 'latency' ? `, ${cell('minRuns', `${minRuns} runs`)}, ${cell('minMs', `${minMs}ms`)}` : '';
  const receivers = 'receivers' in view ? view.receivers.join(', ') || 'nobody' : notify.join(', ') || "the task's";
  return [
    name,
    cell('enabled', state),
    cell('threshold', name === 'latency' ? `${threshold}x` : threshold) + floors,
    cell('for', view.for ?? '-'),
    cell('interval', view.interval ?? '-'),
    cell('activeHours', activeHours.map(windowText).join(', ') || 'always'),
    cell('notify', receivers),
  ];
}

function windowText({ days, start, cron, end, duration, timezone }: Window): string {
  return [days?.join('/'), start ?? cron, end ? `to ${end}` : `for ${duration}`, timezone].filter(Boolean).join(' ');
}

function firingText(all: Firing[], leftOut = 0, isCluster = false): string {
  const subjectOf = ({ task, worker, isOfMember }: Firing): string =>
    task ?? (isOfMember ? `the worker ${worker}` : isCluster ? 'the cluster' : 'the worker');
  const lines = all.map((firing) => printable(`${firing.monitor} of ${subjectOf(firing)} ${monitorStanding(firing)}`));
  return [...lines, ...(leftOut > 0 ? [`and ${plural(leftOut, 'more', 'more')}`] : [])].join('\n') || 'None is firing.';
}
