import { stringify } from 'yaml';
import { troubles } from '../../board/troubles.ts';
import type { EventView } from '../../server/events.ts';
import type { Explanation } from '../../server/explain.ts';
import { plural, printable, shortCommit } from '../../text/words.ts';
import { roughly } from '../../time/duration.ts';
import { Client, type ClientOptions } from '../client.ts';
import type { CommonOptions } from '../options.ts';
import { colors, milliseconds, print, printJson, table, verdictWord } from '../output.ts';
import { RUN_COLUMNS, runCells } from '../run-table.ts';
import { troubleLines } from '../status-report.ts';

export default async function explain(options: CommonOptions & ClientOptions, id: string): Promise<number> {
  const explanation = await new Client(options).call<Explanation>('GET', `/tasks/${encodeURIComponent(id)}/explain`);
  if (options.format === 'json') printJson(explanation);
  else print(explanationText(explanation));
  return 0;
}

function explanationText(explanation: Explanation): string {
  const { task, runtime, runs, lastChange, timeout } = explanation;
  const { revision, clock } = runtime;
  const runRows = runs.map((run) => [run.scheduledAt, ...runCells(run)]);
  const sections: Record<string, string[]> = {
    'Why it runs, or does not': explanation.whyRuns.map(printable),
    'Why anyone is paged, or is not': explanation.whyAlerts.map(printable),
    'Ping URL': task.pingUrl === undefined ? [] : [task.pingUrl],
    'Last runs': runs.length > 0 ? table(['SCHEDULED', ...RUN_COLUMNS], runRows).split('\n') : ['none yet'],
    'Alert decisions': explanation.decisions.map(eventLine),
    'Changes of state': explanation.changes.map(eventLine),
    'Last config change': lastChange ? [eventLine(lastChange)] : [],
    Timeout: timeout ? [`${timeout.current}; ${advice(timeout)}`] : [],
    Runtime: [
      `up for ${roughly(Date.parse(clock.now) - Date.parse(runtime.startedAt))}, running ${revision.applied === null ? 'the files on disk' : shortCommit(revision.applied)}`,
      `${plural(runtime.runs.inFlight, 'run')} in flight, ${runtime.runs.waiting} waiting`,
      `its clock reads ${clock.now}${clock.drift === null ? '' : `, ${clock.drift} ms from the time server's`}`,
      ...(clock.disturbance ? [`at ${clock.disturbance.at} ${clock.disturbance.text}`] : []),
      ...troubleLines(troubles(runtime)),
    ],
    [`Definition, resolved from ${printable(task.file)}`]: stringify(explanation.definition, { lineWidth: 0 })
      .trimEnd()
      .split('\n')
      .map(printable),
  };
  const blocks = Object.entries(sections)
    .filter(([, lines]) => lines.length > 0)
    .map(([title, lines]) => [colors.bold(title), ...lines.map((line) => `  ${line}`)].join('\n'));
  return [`${colors.bold(task.id)} is ${task.state}, and its health is ${verdictWord(task.health)}`, ...blocks].join(
    '\n\n',
  );
}

function advice({ p99, runs, suggested, caution }: NonNullable<Explanation['timeout']>): string {
  if (p99 === null) return 'no run has passed, so there is no suggestion';
  return `the P99 of ${plural(runs, 'passing run')} is ${milliseconds(p99)}, which suggests ${suggested}${caution ? `, but ${caution}` : ''}`;
}

function eventLine({ at, text, actor }: EventView): string {
  return `${colors.dim(at)}  ${printable(actor === null ? text : `${text} (by ${actor})`)}`;
}
