import type { LoadedConfig } from '../config/loader.ts';
import { monitorReceiverNames } from '../monitors/rules.ts';
import type { Objection } from './rule.ts';

export function unusedObjections(
  section: string,
  noun: string,
  defined: Iterable<string>,
  used: Iterable<string | undefined>,
): Objection[] {
  const isUsed = new Set(used);
  return [...defined]
    .filter((name) => !isUsed.has(name))
    .map((name) => ({
      path: [section, name],
      atKey: true,
      message: `nothing uses the ${noun} ${name}`,
      help: 'remove it',
    }));
}

/** Every person or channel that a task, a monitor or the alert settings name. */
export function namedReceivers({ tasks, settings }: LoadedConfig): (string | undefined)[] {
  const { default: fallback = [], engine = [], routes = [] } = settings.settings.alerts ?? {};
  const byTasks = tasks.flatMap(({ spec: { owner, alert } }) => [
    owner?.primary,
    owner?.backup,
    ...(alert?.notify ?? []),
  ]);
  const byMonitors = [settings.settings, ...tasks.map(({ spec }) => spec)].flatMap(monitorReceiverNames);
  return [...byTasks, ...byMonitors, ...fallback, ...engine, ...routes.flatMap(({ notify }) => notify)];
}
