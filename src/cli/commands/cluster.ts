import type { ClusterView, ConflictView } from '../../server/cluster.ts';
import type { Page } from '../../server/paging.ts';
import { UsageError } from '../../text/errors.ts';
import { Client, type ClientOptions } from '../client.ts';
import { clusterReport } from '../cluster-report.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson } from '../output.ts';

type Options = CommonOptions & ClientOptions & { reason?: string };

const MOST_CONFLICTS = 10;

export default async function cluster(options: Options, what?: 'forget', name?: string): Promise<number> {
  await (what === 'forget' ? forget(options, name) : show(options));
  return 0;
}

async function show(options: Options): Promise<void> {
  if (options.reason !== undefined) throw new UsageError('--reason goes only with forget');
  const client = new Client(options);
  const [view, conflicts] = await Promise.all([
    client.call<ClusterView>('GET', '/cluster'),
    client.call<Page<ConflictView>>('GET', `/cluster/conflicts?limit=${MOST_CONFLICTS}`),
  ]);
  if (options.format === 'json') printJson({ ...view, conflicts: conflicts.items });
  else print(clusterReport(view, conflicts, Date.now()));
}

async function forget(options: Options, name: string | undefined): Promise<void> {
  if (!name) throw new UsageError('name the worker to forget');
  const path = `/cluster/workers/${encodeURIComponent(name)}/forget`;
  const view = await new Client(options).act<ClusterView>(path, { reason: options.reason });
  if (options.format === 'json') printJson(view);
  else print(`Forgot the worker ${name}. If it starts again, it joins as any other does.`);
}
