/** Whether a head may be applied. */
import type { Finding } from '../../config/finding.ts';
import { isMassRemoval, lostIds, PRUNE_TRAILER } from '../../config/removal.ts';
import { specOf, type Definition, type Revision } from '../../config/revision.ts';
import { UNDOES } from '../../git-history/rollback-target.ts';
import { messagesSince } from '../../source/revisions.ts';
import type { Signers } from '../../source/signers.ts';
import type { Snapshot } from '../../source/source.ts';
import { plural, someOf } from '../../text/words.ts';
import type { AppliedRevisions } from './applied.ts';
import type { Loaded } from './load-thread.ts';

export type Verdict =
  | { kind: 'accepted'; revision: Revision }
  | { kind: 'held'; revision: Revision; reason: string }
  | { kind: 'rejected'; findings: Finding[] };

export interface GateContext {
  applied: Pick<AppliedRevisions, 'current' | 'hadDigest' | 'hadTasks'>;
  running: readonly Definition[];
  signers: Signers | undefined;
}

const PRUNES = new RegExp(`^${PRUNE_TRAILER}: *yes\\s*$`, 'im');

export async function judgeHead(snapshot: Snapshot, loaded: Loaded, context: GateContext): Promise<Verdict> {
  const { revision, enforced, digest } = loaded;
  const { applied, signers } = context;
  const since = applied.current?.commit ?? undefined;
  const saysSo = async (words: RegExp): Promise<boolean> =>
    snapshot.kind === 'commit' && words.test(await messagesSince(snapshot, since));

  const signing = signers && snapshot.kind === 'commit' ? await signers.judge(snapshot, since) : undefined;
  if (signing?.isHeadUnsigned) return { kind: 'rejected', findings: [unsigned(signing.reason)] };
  if (!revision) return { kind: 'rejected', findings: loaded.findings };
  // A rollback of one task makes a config that never ran, in which a waiver may have expired too.
  if (enforced && !applied.hadDigest(digest) && !(enforced.wereAllWaived && (await saysSo(UNDOES))))
    return { kind: 'rejected', findings: enforced.findings };

  const removal = massRemoval(context.running, revision.tasks);
  const isAccident = removal !== undefined && !applied.hadTasks(revision.tasks) && !(await saysSo(PRUNES));
  const reasons = [signing?.reason, isAccident && removal].filter(Boolean);
  return reasons.length > 0
    ? { kind: 'held', revision, reason: reasons.join(', and ') }
    : { kind: 'accepted', revision };
}

function massRemoval(running: readonly Definition[], wanted: Definition[]): string | undefined {
  const [before, after] = [new Set(running.map(({ id }) => id)), new Set(wanted.map(({ id }) => id))];
  const removed = [...before].filter((id) => !after.has(id));
  if (!isMassRemoval(removed.length, before.size)) return undefined;
  const lost = lostIds(removed, wanted.filter(({ id }) => !before.has(id)).map(specOf));
  if (!isMassRemoval(lost.length, before.size)) return undefined;
  return `it removes ${lost.length} of ${plural(before.size, 'task')} (${someOf(lost)})`;
}

function unsigned(message: string): Finding {
  return { rule: 'revision/signature', severity: 'error', message, file: '.', line: 1, column: 1 };
}
