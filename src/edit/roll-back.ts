/** `watchbill rollback`, on the followed branch instead of what is checked out. */
import { defaultTarget } from '../git-history/rollback-target.ts';
import { rollbackAll, rollbackTask, type Workbench } from '../git-history/rollback.ts';
import { readCommit } from '../source/read-commit.ts';
import { scriptsOf } from '../source/read-scripts.ts';
import { findOnBranch } from '../source/revisions.ts';
import type { CommitSnapshot, Tip } from '../source/source.ts';
import type { RollbackEdit } from './api.ts';
import { Checkout } from './checkout.ts';
import type { Draft } from './draft.ts';
import { EditRefusal } from './refusal.ts';

export function workbenchOf(head: Checkout, snapshot: CommitSnapshot): Workbench {
  const at = (revision: string): CommitSnapshot => (revision === 'HEAD' ? snapshot : { ...snapshot, commit: revision });
  return {
    directory: snapshot.repository,
    prefix: snapshot.prefix,
    at: async (revision) => (await Checkout.of(at(revision), head)).config,
    filesAt: async (revision) =>
      revision === 'HEAD' ? [...head.files.values()] : await readCommit(at(revision), () => false),
    scriptsAt: (revision) => scriptsOf(at(revision)),
    load: (files, scripts) => head.load(files, scripts),
  };
}

export async function rollbackDraft(
  head: Checkout,
  tip: Tip,
  { to, id }: RollbackEdit,
): Promise<Draft & { target: string }> {
  if (head.snapshot.kind !== 'commit' || tip.kind !== 'ref')
    throw new EditRefusal(409, 'with --worktree there are no revisions to go back to');
  const bench = workbenchOf(head, head.snapshot);
  const target =
    to === undefined
      ? await defaultTarget(bench, id, head.snapshot.commit)
      : (await findOnBranch(tip, tip, to))?.commit;
  if (target === undefined) throw new EditRefusal(404, `git knows no revision ${to}`);
  const { after, changes } = await (id === undefined ? rollbackAll(bench, target) : rollbackTask(bench, target, id));
  return { after, changes, regions: [], target };
}
