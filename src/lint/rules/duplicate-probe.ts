import { probeIdentity } from '../../config/diff.ts';
import { isEnabled } from '../../config/effective.ts';
import type { LoadedTask } from '../../config/load-tasks.ts';
import { probes } from '../../probes/registry.ts';
import type { Rule } from '../rule.ts';

/** `--base` judges two revisions, which share most of their tasks. */
const keys = new WeakMap<LoadedTask, string>();

function keyOf(task: LoadedTask): string {
  const { spec } = task;
  const key =
    keys.get(task) ??
    probeIdentity(spec) +
      JSON.stringify([spec.expect?.toSorted(), spec.warnIf?.toSorted(), spec.locations?.toSorted()]);
  keys.set(task, key);
  return key;
}

export default {
  id: 'duplicate/probe',
  severity: 'warn',
  description:
    'No two enabled tasks have the same probe, assertions and locations. That is usually a copy that was not edited, and it pages twice.',
  config({ tasks }) {
    const first = new Map<string, LoadedTask>();
    return tasks.flatMap((task) => {
      // Each heartbeat has a URL of its own.
      if (!isEnabled(task.spec) || task.spec.heartbeat) return [];
      const key = keyOf(task);
      const original = first.get(key);
      if (!original) first.set(key, task);
      return original
        ? [
            {
              task,
              path: [probes.chosenBy(task.spec).name],
              atKey: true,
              message: `this checks the same as ${original.id}`,
              help: 'change the probe, or remove one of the two',
            },
          ]
        : [];
    });
  },
} satisfies Rule;
