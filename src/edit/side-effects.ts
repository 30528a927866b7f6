/** An anchor lets one task's text change another. Only an edit of the text itself, whose plan shows it, may do so. */
import { isEnabled } from '../config/effective.ts';
import type { LoadedConfig } from '../config/loader.ts';
import { byId, taskChanges } from '../plan/changes.ts';
import { someOf } from '../text/words.ts';
import type { TaskEdit } from './api.ts';
import type { Checkout } from './checkout.ts';
import { mayHaveAnchor } from './nodes.ts';
import { EditRefusal } from './refusal.ts';
import { fieldPath, mayChange } from './set-in-task.ts';

export function refuseSideEffects(head: Checkout, edits: TaskEdit[], after: LoadedConfig): void {
  const rewritten = edits.flatMap((edit) => (edit.op === 'edit' ? [edit.id] : []));
  if (rewritten.length === edits.length || rewritten.some((id) => mayHaveAnchor(head.textOf(id) ?? ''))) return;
  // These may go, and may come back as anything.
  const replaced = new Set([
    ...rewritten.flatMap((id) => head.find(id).members),
    ...edits.flatMap((edit) => (edit.op === 'delete' ? edit.ids : [])),
  ]);
  const paths = new Map<string, string[][]>();
  const wanted = new Map<string, boolean>();
  for (const edit of edits) {
    if (!('ids' in edit) || edit.op === 'delete') continue;
    for (const id of edit.ids) {
      paths.set(id, [...(paths.get(id) ?? []), edit.op === 'set' ? fieldPath(edit.path) : ['enabled']]);
      if (edit.op !== 'set') wanted.set(id, edit.op === 'enable');
    }
  }

  const { added, removed, changed } = taskChanges(head.config.tasks, after.tasks);
  const isCreating = edits.some((edit) => 'text' in edit);
  const others = [
    ...(isCreating ? [] : added),
    ...removed.filter((id) => !replaced.has(id)),
    ...changed.map(({ id }) => id).filter((id) => !paths.has(id) && !replaced.has(id)),
  ];
  if (others.length > 0) {
    throw new EditRefusal(
      409,
      `this would also change ${someOf(others)}, through an anchor or a matrix: choose those too, or edit the text`,
    );
  }
  for (const { id, fields } of changed.filter((each) => !replaced.has(each.id))) {
    const stray = fields.find((field) => !paths.get(id)?.some((path) => mayChange(path, field.path)));
    if (stray) throw new EditRefusal(409, `this would also change ${stray.path} of ${id}: edit its text instead`);
  }
  const tasks = byId(wanted.size > 0 ? after.tasks : []);
  for (const [id, isWanted] of wanted) {
    const task = tasks.get(id);
    if (task && isEnabled(task.spec) !== isWanted)
      throw new EditRefusal(409, `${id} would still be ${isWanted ? 'disabled' : 'enabled'}: edit its text instead`);
  }
}

/** Says in the user's terms what would otherwise be a syntax error in a task that they did not touch. */
export function refuseLostAnchors(head: Checkout, edits: TaskEdit[], after: LoadedConfig): void {
  if (head.config.findings.length > 0 || edits.some((edit) => 'text' in edit)) return;
  for (const { file, message } of after.findings) {
    const anchor = /no anchor is named "(.*)"$/.exec(message)?.[1];
    if (anchor === undefined) continue;
    throw new EditRefusal(
      409,
      `this would remove the anchor &${anchor}, which other tasks in ${file} use: move it to an x- entry first, or choose those too`,
    );
  }
}
