import { setTimeout as sleep } from 'node:timers/promises';
import type { DrillView } from '../../engine/drills/drill.ts';
import type { Page } from '../../server/paging.ts';
import { UsageError } from '../../text/errors.ts';
import { printable } from '../../text/words.ts';
import { formatDuration, SECOND } from '../../time/duration.ts';
import { Client } from '../client.ts';
import { colors, milliseconds, print, printJson, table, verdictWord } from '../output.ts';
import type { TaskActionOptions } from '../task-action.ts';

interface Options extends TaskActionOptions {
  for?: string;
  by?: string;
  wait: boolean;
}

const POLL_MS = 250;

export default async function drill(options: Options, what: string, names: string[]): Promise<number> {
  const client = new Client(options);
  const isNew = what !== 'report' && what !== 'end';
  let view = await (isNew ? begin : find)(client, what, names, options);
  if (options.wait && view.endedAt === null) {
    process.stderr.write(
      isNew
        ? `The drill ${view.id} ends by itself, by ${view.until}. To end it sooner: watchbill drill end ${view.id}\n`
        : `Waiting for the drill ${view.id} to finish. To see how it stands, pass --no-wait.\n`,
    );
    while (view.endedAt === null)
      view = await sleep(POLL_MS, `/drills/${view.id}`).then((path) => client.call('GET', path));
  }
  if (options.format === 'json') printJson(view);
  else print(report(view));
  return view.passed === false ? 1 : 0;
}

function begin(client: Client, fault: string, ids: string[], options: Options): Promise<DrillView> {
  const { tag: tags, by } = options;
  if ((by === undefined) === (fault === 'slow')) throw new UsageError('slow needs --by, and no other drill takes it');
  return client.act('/drills', { fault, ids, tags, by, for: options.for });
}

async function find(client: Client, what: string, [name, another]: string[], options: Options): Promise<DrillView> {
  if ((another ?? options.tag ?? options.for ?? options.by) !== undefined)
    throw new UsageError(`${what} takes the id of a drill, and nothing else`);
  const id = name ?? (await client.call<Page<DrillView>>('GET', '/drills')).items[0]?.id;
  if (id === undefined) throw new UsageError('there has been no drill');
  const path = `/drills/${encodeURIComponent(id)}`;
  return what === 'end' ? client.act(`${path}/end`, {}) : client.call('GET', path);
}

function report({ id, fault, passed, tasks, messages, leftOut }: DrillView): string {
  const after = (ms: number | null): string => {
    if (ms === null) return passed === null ? 'not yet' : colors.red('no');
    return `after ${ms < SECOND ? milliseconds(ms) : formatDuration(Math.round(ms / SECOND) * SECOND)}`;
  };
  const taskRows = tasks.map((task) => [
    task.id,
    `${task.health ? `${verdictWord(task.health)} ` : ''}${after(task.detectedMs)}`,
    after(task.toldMs),
    task.detectedMs === null ? '-' : after(task.recoveredMs),
    printable((passed !== null && task.remark) || ''),
  ]);
  const messageRows = messages.map(({ receiver, what, afterMs, error }) => [
    printable(receiver),
    what,
    error === null ? after(afterMs) : colors.red(printable(error)),
  ]);
  const verdict = passed === null ? 'is under way' : passed ? colors.green('passed') : colors.red('failed');
  return [
    taskRows.length > 0 && table(['TASK', 'DETECTED', 'TOLD', 'RECOVERED', ''], taskRows),
    messageRows.length > 0 && table(['RECEIVER', 'MESSAGE', 'DELIVERED'], messageRows),
    leftOut.map((task) => `${task.id} was left out: ${task.why}`).join('\n'),
    `The drill ${id} (${fault}) ${verdict}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
