/** What can be wrong only between tasks. */
import { monitorReceiverProblems } from '../monitors/checks.ts';
import type { Path, Problem } from '../schema/problem.ts';
import { statusPageProblems } from '../status-page/schema.ts';
import { didYouMean } from '../text/suggest.ts';
import type { Finding } from './finding.ts';
import { findingOf, locate } from './layer.ts';
import type { LoadedSettings } from './load-settings.ts';
import { NO_ID, type LoadedTask } from './load-tasks.ts';

/** `isWhole` is false when some task could not be read, so that an id may exist without being known. */
export function crossCheck(
  tasks: LoadedTask[],
  { settings, layer, names }: LoadedSettings,
  isWhole: boolean,
): Finding[] {
  const findings: Finding[] = [];
  const report = (task: LoadedTask, problem: Problem): void => {
    findings.push(findingOf(task.layers, problem, task.id));
  };
  const reportInSettings = (problem: Problem): void => {
    if (layer) findings.push(findingOf([layer], problem));
  };

  const byId = new Map<string, LoadedTask>();
  const unknownTask = (id: string, path: Path): Problem => ({
    rule: 'config/reference',
    path,
    message: `no task has the id ${id}`,
    help: didYouMean(id, byId.keys()),
  });
  for (const task of tasks) {
    const first = byId.get(task.id);
    if (first) report(task, duplicate(task, first));
    else if (task.id !== NO_ID) byId.set(task.id, task);
  }

  const heirs = new Map<string, string>();
  for (const task of byId.values()) {
    for (const [i, id] of (task.spec.previousIds ?? []).entries()) {
      const heir = heirs.get(id) ?? task.id;
      const clash = byId.has(id)
        ? 'is still the id of a task'
        : heir === task.id
          ? undefined
          : `is also a previous id of ${heir}`;
      if (clash) report(task, { rule: 'config/duplicate-id', path: ['previousIds', i], message: `${id} ${clash}` });
      heirs.set(id, heir);
    }
    for (const [i, id] of (task.spec.dependsOn ?? []).entries()) {
      if (byId.has(id) || !isWhole) continue;
      report(task, unknownTask(id, ['dependsOn', i]));
    }
  }
  for (const [i, id] of (settings.canaries ?? []).entries()) {
    const path = ['canaries', i];
    const message = `${id} is a heartbeat, which cannot be run to test the network`;
    if (isWhole && !byId.has(id)) reportInSettings(unknownTask(id, path));
    if (byId.get(id)?.spec.heartbeat) reportInSettings({ rule: 'config/value', path, message });
  }
  for (const [i, { tasks: ids = [] }] of (settings.maintenance ?? []).entries())
    for (const [j, id] of ids.entries())
      if (isWhole && !byId.has(id)) reportInSettings(unknownTask(id, ['maintenance', i, 'tasks', j]));
  const checkId = (id: string, path: Path): Problem[] => (isWhole && !byId.has(id) ? [unknownTask(id, path)] : []);
  statusPageProblems(settings.statusPage, byId, checkId).forEach(reportInSettings);
  monitorReceiverProblems(settings.monitors, names).forEach(reportInSettings);
  findCycles(byId, report);
  return findings;
}

function duplicate(task: LoadedTask, first: LoadedTask): Problem {
  const problem = { rule: 'config/duplicate-id', path: ['id'] };
  if (task.layers === first.layers) {
    const help = 'put ${{ matrix.NAME }} in the id for each axis, and list no value twice';
    return { ...problem, message: `the matrix gives the id ${task.id} to more than one task`, help };
  }
  const { file, line } = locate(first.layers, ['id']);
  return { ...problem, message: `the id ${task.id} is already used at ${file}:${line}` };
}

/** Depth first with its own stack, since a chain may be as long as there are tasks. */
function findCycles(byId: Map<string, LoadedTask>, report: (task: LoadedTask, problem: Problem) => void): void {
  const seen = new Set<string>();
  for (const start of byId.values()) {
    if (!start.spec.dependsOn || seen.has(start.id)) continue;
    const stack = [{ task: start, next: 0 }];
    const depths = new Map([[start.id, 0]]);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      seen.add(top.task.id);
      const index = top.next++;
      const id = top.task.spec.dependsOn?.[index];
      if (id === undefined) {
        depths.delete(top.task.id);
        stack.pop();
        continue;
      }
      const [depth, parent] = [depths.get(id), byId.get(id)];
      if (depth !== undefined) {
        const ids = stack.slice(depth, depth + 10).map(({ task }) => task.id);
        const message = `tasks depend on each other in a cycle: ${[...ids, ...(stack.length > depth + 10 ? ['…'] : []), id].join(' → ')}`;
        report(top.task, { rule: 'config/cycle', path: ['dependsOn', index], message });
      } else if (parent && !seen.has(id)) {
        depths.set(id, stack.length);
        stack.push({ task: parent, next: 0 });
      }
    }
  }
}
