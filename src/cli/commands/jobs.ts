import type { JobView } from '../../server/jobs.ts';
import type { Page } from '../../server/paging.ts';
import { printable } from '../../text/words.ts';
import { formatDuration } from '../../time/duration.ts';
import { Client, type ClientOptions } from '../client.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson, table, verdictWord } from '../output.ts';

export default async function jobs(options: CommonOptions & ClientOptions & { trigger?: string }): Promise<number> {
  const client = new Client(options);
  const items =
    options.trigger === undefined
      ? (await client.call<Page<JobView>>('GET', '/jobs')).items
      : [await client.act<JobView>(`/jobs/${encodeURIComponent(options.trigger)}/trigger`, {})];
  if (options.format === 'json') printJson({ items });
  else print(table(['JOB', 'EVERY', 'STATE', 'LAST SUCCESS', 'TOOK', 'REASON'], items.map(rowOf)));
  return items.some(({ error }) => error !== null) ? 1 : 0;
}

function rowOf({ name, every, isRunning, lastRunAt, lastSuccessAt, ms, error }: JobView): string[] {
  const state = isRunning ? 'running' : lastRunAt === null ? 'waiting' : verdictWord(error === null ? 'ok' : 'fail');
  return [
    name,
    formatDuration(every),
    state,
    lastSuccessAt ?? '-',
    ms === null ? '-' : formatDuration(ms),
    printable(error ?? ''),
  ];
}
