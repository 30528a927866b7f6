import type { Settings } from '../config/settings-schema.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { own } from '../schema/data.ts';
import type { Severity } from './message.ts';
import { has, partsOf, receiversNamed, receiversOfPerson } from './receivers.ts';

/** Each open alert asks every second. A revision replaces a spec or the settings, and never changes one in place. */
const routed = new WeakMap<TaskSpec, { settings: Settings; severity: Severity; receivers: string[] }>();

/** Who hears of a task's alert: its owner, those that it and the routes name, or else the default. */
export function receiversFor(task: TaskSpec, severity: Severity, settings: Settings): string[] {
  let known = routed.get(task);
  if (known?.settings !== settings || known.severity !== severity)
    routed.set(task, (known = { settings, severity, receivers: route(task, severity, settings) }));
  return [...known.receivers];
}

function route(task: TaskSpec, severity: Severity, settings: Settings): string[] {
  const asked = routesFor(task, severity, settings).filter(({ match }) => match?.severity === severity);
  const takes = (receiver: string): boolean => severity === 'critical' || !has('pages', receiver, settings);
  const receivers = [
    ...receiversOfPerson(task.owner?.primary, settings).filter(takes),
    ...receiversNamed(namesFor(task, severity, settings), settings).filter(takes),
    ...asked.flatMap(({ notify }) => receiversNamed(notify, settings)),
  ];
  return [...new Set(receivers.length > 0 ? receivers : defaultReceivers(settings).filter(takes))];
}

/** Who hears of a built-in monitor, which is a worker's if there is no task. A channel that it names takes a warning. */
export function monitorReceivers(
  notify: string[],
  task: TaskSpec | undefined,
  severity: Severity,
  settings: Settings,
): string[] {
  if (notify.length === 0) return task ? receiversFor(task, severity, settings) : engineReceivers(settings);
  const takes = (receiver: string): boolean =>
    severity === 'critical' || notify.includes(receiver) || !has('pages', receiver, settings);
  return [...new Set(receiversNamed(notify, settings).filter(takes))];
}

/** For a notice about a task. It wakes somebody only if nothing else reaches them, and never with good news. */
export function noticeReceiversFor(task: TaskSpec, settings: Settings, isGoodNews = false): string[] {
  const all = receiversFor(task, 'critical', settings);
  const quiet = all.filter((receiver) => !has('pages', receiver, settings));
  return quiet.length > 0 || isGoodNews ? quiet : all;
}

export function channelsFor(task: TaskSpec, severity: Severity, settings: Settings): string[] {
  return channelsIn(receiversFor(task, severity, settings), settings);
}

export function channelsIn(receivers: string[], settings: Settings): string[] {
  return [...new Set(receivers.map((receiver) => partsOf(receiver, settings.channels).channel))];
}

/** The people and channels that the task and the matching routes name. */
export function namesFor(task: TaskSpec, severity: Severity, settings: Settings): string[] {
  return [...(task.alert?.notify ?? []), ...routesFor(task, severity, settings).flatMap(({ notify }) => notify)];
}

export function hasTags(task: TaskSpec, tags: Record<string, string> = {}): boolean {
  return Object.entries(tags).every(([key, value]) => own(task.tags, key) === value);
}

export function engineReceivers(settings: Settings): string[] {
  const named = settings.alerts?.engine;
  return [...new Set(named ? receiversNamed(named, settings) : defaultReceivers(settings))];
}

/** Every channel, and every person at those that have no address of their own. */
export function allReceivers(settings: Settings): string[] {
  const channels = receiversNamed(Object.keys(settings.channels ?? {}), settings);
  const people = Object.keys(settings.people ?? {}).flatMap((name) => receiversOfPerson(name, settings));
  const addressed = people.filter((receiver) => !channels.includes(partsOf(receiver, settings.channels).channel));
  return [...new Set([...channels, ...addressed])];
}

function defaultReceivers(settings: Settings): string[] {
  const named = settings.alerts?.default;
  return named ? receiversNamed(named, settings) : allReceivers(settings);
}

function routesFor(task: TaskSpec, severity: Severity, settings: Settings) {
  return (settings.alerts?.routes ?? []).filter(
    ({ match = {} }) => (match.severity ?? severity) === severity && hasTags(task, match.tags),
  );
}
