/** Which tasks' alerts a change can affect, and what of the change no history can show. */
import { isDeepStrictEqual } from 'node:util';
import { isWindowFor } from '../alerts/quiet.ts';
import { has, receiversOfPerson } from '../alerts/receivers.ts';
import { receiversFor } from '../alerts/routing.ts';
import { diffSpecs } from '../config/diff.ts';
import { alertPolicyOf, degradePolicyOf, pacingOf, urgencyOf } from '../config/effective.ts';
import type { LoadedConfig } from '../config/loader.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { isAlerting } from '../plan/paging.ts';
import type { Planned } from '../plan/plan.ts';
import { probes } from '../probes/registry.ts';
import { doubt, type Note, type Sides } from './result.ts';
import { judgeAlike } from './run-judge.ts';

export interface Change extends Sides<LoadedConfig> {
  planned: Planned;
}

export interface Candidate extends Sides<TaskSpec | undefined> {
  id: string;
  /** Whether the same runs could give other alerts. */
  isAffected: boolean;
  notes: Note[];
}

const NOTES = {
  added: doubt('history', 'it is new, so it has no history'),
  kind: doubt('probe', 'its kind of probe changes, so its history says nothing of it'),
  probe: doubt('probe', 'its probe changes, and history shows only what the old one found'),
  schedule: doubt('schedule', 'its schedule changes, and history has only the runs of the old one'),
  limits: doubt('limits', 'its limits change, which history cannot judge'),
  pause: doubt('pause', 'the replay never pauses a task, so it leaves out degrade.pauseAfter and degrade.pauseOn'),
};

/** Every task of either side. Both sides are valid. */
export function candidatesOf({ base, head, planned: { pairs, plan } }: Change): Candidate[] {
  const settings = { base: base.settings.settings, head: head.settings.settings };
  const hasSameSettings = isDeepStrictEqual(settings.base, settings.head);
  const changed = new Set(pairs.map(({ id }) => id));
  const newIds = new Map(plan.renamed.map(({ from, to }) => [from, to]));
  const others = head.tasks.flatMap(({ id, spec }) => (changed.has(id) ? [] : { id, before: spec, after: spec }));
  const all = [...pairs, ...others];
  const parents = new Set(all.flatMap(({ before, after }) => [before, after].flatMap((each) => each?.dependsOn ?? [])));

  const candidates = all.map(({ id, before, after }): Candidate => {
    const candidate = { id, base: before, head: after, isAffected: false, notes: [] };
    if (!isAlerting(before) && !isAlerting(after)) return candidate;
    if (!before) return { ...candidate, notes: [NOTES.added] };
    if (!after || !isAlerting(after)) return { ...candidate, isAffected: true };
    if (before === after && hasSameSettings) return candidate;
    if (!isComparable(candidate)) return { ...candidate, notes: [NOTES.kind] };
    const [was, is] = [before.dependsOn?.map((each) => newIds.get(each) ?? each), after.dependsOn].map(
      (ids) => new Set(ids),
    );
    const hasNewParents = !isDeepStrictEqual(was, is);
    const isLinked = parents.has(id) || Boolean(is?.size);
    const isAffected =
      hasNewParents ||
      (isLinked && urgencyOf(before) !== urgencyOf(after)) ||
      !judgeAlike(before, after) ||
      !isDeepStrictEqual(alerting(before, settings.base), alerting(after, settings.head));
    return { ...candidate, isAffected, notes: notesOn(before, after, isAffected) };
  });
  spreadToChildren(candidates);
  return candidates;
}

/** Whether its stored runs can be judged by both sides. */
export function isComparable({ base, head = base }: Sides<TaskSpec | undefined>): boolean {
  return base !== undefined && head !== undefined && probes.chosenBy(base).kind === probes.chosenBy(head).kind;
}

function alerting(task: TaskSpec, settings: Settings): unknown {
  const receivers = [
    receiversFor(task, 'critical', settings),
    receiversFor(task, 'warning', settings),
    receiversOfPerson(task.owner?.backup, settings),
  ];
  const windows = (settings.maintenance ?? []).filter((window) => isWindowFor(task, window));
  return [
    isAlerting(task),
    alertPolicyOf(task),
    task.alert?.activeHours,
    pacingOf(settings).flapping,
    windows.map(({ reason: _reason, tasks: _tasks, tags: _tags, all: _all, ...times }) => times),
    receivers.map((each) => each.map((name) => [name, has('pages', name, settings), has('escalates', name, settings)])),
  ];
}

function notesOn(before: TaskSpec, after: TaskSpec, isAffected: boolean): Note[] {
  const paths = before === after ? [] : diffSpecs(before, after).map(({ path }) => path);
  const touches = (...fields: string[]): boolean =>
    paths.some((path) => fields.some((field) => path === field || path.startsWith(`${field}.`)));
  const pausesOnFailure = isAffected && degradePolicyOf(after).pauseOn === 'failure';
  return [
    ...(touches(...probes.names, 'scripts') ? [NOTES.probe] : []),
    ...(touches('every', 'cron', 'timezone', 'concurrency') ? [NOTES.schedule] : []),
    ...(touches('limits') ? [NOTES.limits] : []),
    ...(touches('degrade.pauseAfter', 'degrade.pauseOn') || pausesOnFailure ? [NOTES.pause] : []),
  ];
}

/** When a parent pages decides whether its children do. */
function spreadToChildren(candidates: Candidate[]): void {
  const children = new Map<string, Candidate[]>();
  for (const child of candidates)
    for (const id of child.head?.dependsOn ?? []) if (!children.get(id)?.push(child)) children.set(id, [child]);
  const affected = new Set(candidates.filter(({ isAffected }) => isAffected));
  for (const parent of affected) {
    parent.isAffected = true;
    for (const child of children.get(parent.id) ?? [])
      if (isComparable(child) && isAlerting(child.head)) affected.add(child);
  }
}
