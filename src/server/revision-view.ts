/** One revision of the timeline, and what became of it. */
import type { Finding } from '../config/finding.ts';
import type { Summary } from '../engine/revisions/history-thread.ts';
import type { SyncStatus } from '../engine/revisions/reconciler.ts';
import type { Refusal } from '../engine/revisions/refusals.ts';
import type { Caption } from '../git-history/branch.ts';
import { cutFindings, SUMMARY, type CutChanges } from '../plan/cut.ts';
import type { Cut } from '../text/cut.ts';
import { rfc3339OrNull } from '../time/clock.ts';

export type RevisionStatus = 'running' | 'applied' | 'rejected' | 'held' | 'waiting' | 'skipped';

export interface TimelineEntryView {
  /** What `compare` takes: the commit, or `r12` for the twelfth revision where there is none. */
  id: string;
  /** These are null for files on disk, and all but `commit` where git has lost it. */
  commit: string | null;
  author: string | null;
  time: string | null;
  subject: string | null;
  status: RevisionStatus;
  /** It is the config of the branch's head. Only then can a held one be approved. */
  isHead: boolean;
  /** False for a running revision that a force-push or a pin has put beside the branch. */
  isOnBranch: boolean;
  /** When it last began to run. */
  appliedAt: string | null;
  /** Why it was rejected. */
  findings: Cut<Finding>;
  heldBecause: string | null;
  /** The id of the revision that `changes` starts from. */
  base: string | null;
  /** Null when it is not valid. */
  changes: CutChanges | null;
}

/** What the store and the branch say of a revision. */
export interface Standing extends Pick<TimelineEntryView, 'id' | 'commit' | 'isHead' | 'isOnBranch'> {
  caption: Caption | undefined;
  isRunning: boolean;
  /** It is newer than the one that runs. */
  isAhead: boolean;
  appliedAt: number | undefined;
  refusal: Refusal | undefined;
}

export function entryView(standing: Standing, summary: Summary, sync: SyncStatus): TimelineEntryView {
  const { id, commit, caption, isHead, isOnBranch, appliedAt, refusal } = standing;
  const status = statusOf(standing, summary, sync);
  const findings = summary.changes === null || !refusal ? summary.findings : refusal.findings;
  return {
    id,
    commit,
    author: caption?.author ?? null,
    time: caption?.time ?? null,
    subject: caption?.subject ?? null,
    status,
    isHead,
    isOnBranch,
    appliedAt: rfc3339OrNull(appliedAt),
    findings: status === 'rejected' ? findings : cutFindings([], SUMMARY),
    heldBecause: status === 'held' ? (refusal?.reason ?? null) : null,
    base: summary.base,
    changes: summary.changes,
  };
}

function statusOf(standing: Standing, { changes }: Summary, { findings, held, pinned }: SyncStatus): RevisionStatus {
  const { isRunning, isHead, isAhead, appliedAt, refusal } = standing;
  if (isRunning) return 'running';
  // What keeps the head from running now matters more than that it once ran.
  if (isHead && findings.length > 0) return 'rejected';
  if (isHead && held) return 'held';
  if (isHead && pinned && changes) return 'waiting';
  if (appliedAt !== undefined) return 'applied';
  if (!changes) return 'rejected';
  return refusal?.verdict ?? (pinned && isAhead ? 'waiting' : 'skipped');
}

export function storedId(sequence: number): string {
  return `r${sequence}`;
}

export function sequenceIn(id: string): number | undefined {
  return /^r[1-9]\d{0,8}$/.test(id) ? Number(id.slice(1)) : undefined;
}
