import type { Logger } from 'pino';
import type { Notices } from '../../alerts/notices.ts';
import type { TaskDiff } from '../../config/diff.ts';
import { findingText, type Finding } from '../../config/finding.ts';
import type { Revision } from '../../config/revision.ts';
import type { CommitStatuses } from '../../source/commit-statuses.ts';
import type { AppliedRevision, Pin } from '../../store/revisions.ts';
import { plural, shortCommit } from '../../text/words.ts';
import type { Events } from '../events.ts';
import type { Refusals } from './refusals.ts';

export interface ReporterOptions {
  log: Logger;
  events: Pick<Events, 'add'>;
  notices: Pick<Notices, 'raise' | 'clear'>;
  refusals: Pick<Refusals, 'add'>;
  statuses: Pick<CommitStatuses, 'post'> | undefined;
}

interface Head {
  /** The commit, or the digest of files on disk. */
  id: string;
  commit: string | null;
}

const MOST_LOGGED_FINDINGS = 20;

/** Tells the log, the engine's receivers and the forge what became of each revision. */
export class RevisionReporter {
  readonly #options: ReporterOptions;

  constructor(options: ReporterOptions) {
    this.#options = options;
  }

  applied(commit: string | null, { tasks }: Revision, { added, changed, removed }: TaskDiff, ms: number): void {
    const { log, events, statuses } = this.#options;
    const summary = `${plural(tasks.length, 'task')} (${added.length} added, ${changed.length} changed, ${removed.length} removed)`;
    const fields = { commit, tasks: tasks.length, ms };
    events.add({ kind: 'revision.applied', text: `applied ${nameOf(commit)}: ${summary}` }, 'info', fields);
    if (tasks.length === 0)
      log.warn('there are no tasks: they go in YAML files under tasks/ in the config directory (see --path)');
    statuses?.post(commit, 'applied', `Applied: ${summary}`);
  }

  rejected({ id, commit }: Head, findings: Finding[], running: AppliedRevision | undefined): void {
    const { log, events, notices, refusals, statuses } = this.#options;
    refusals.add(commit, { verdict: 'rejected', findings });
    const text = `rejected ${nameOf(commit)} with ${plural(findings.length, 'problem')}; ${meanwhile(running)}`;
    events.add({ kind: 'revision.rejected', text }, 'error', { commit });
    const lines = findings
      .slice(0, MOST_LOGGED_FINDINGS)
      .map((finding) => findingText(finding) + (finding.help ? ` (${finding.help})` : ''));
    for (const [i, line] of lines.entries()) log.error({ commit, rule: findings[i]?.rule }, line);
    notices.raise('revision', `Watchbill ${text}. ${lines[0]}`, `rejected ${id}`);
    statuses?.post(commit, 'rejected', `Rejected: ${lines[0]}`);
  }

  held({ id, commit }: Head, reason: string, running: AppliedRevision | undefined): void {
    const { events, notices, refusals, statuses } = this.#options;
    refusals.add(commit, { verdict: 'held', reason });
    const text = `held ${nameOf(commit)}: ${reason}; ${meanwhile(running)} until "watchbill approve"`;
    events.add({ kind: 'revision.held', text }, 'warn', { commit });
    notices.raise('revision', `Watchbill ${text}`, `held ${id}`);
    statuses?.post(commit, 'waiting', `Held until "watchbill approve": ${reason}`);
  }

  /** Nothing is wrong with the head, so the next trouble is news. */
  accepted(): void {
    this.#options.notices.clear('revision');
  }

  passedOver(commit: string | null, pin: Pin): void {
    if (commit === pin.commit) return;
    const reason = `the runtime is pinned to ${shortCommit(pin.commit)}`;
    this.#options.log.warn({ commit }, `${nameOf(commit)} is not applied: ${reason}`);
    this.#options.statuses?.post(commit, 'waiting', `Not applied: ${reason}`);
  }

  rewritten(from: string, to: string): void {
    const text = `history was rewritten: ${shortCommit(to)} does not follow from ${shortCommit(from)}`;
    this.#options.events.add({ kind: 'revision.rewritten', text }, 'warn', { from, to });
  }

  pinned({ commit, reason, actor }: Pin): void {
    const text = `pinned to ${shortCommit(commit)}${reason === null ? '' : `: ${reason}`}`;
    this.#options.events.add({ kind: 'action.pin', text, actor }, 'warn', { commit });
  }

  unpinned(actor: string): void {
    this.#options.events.add({ kind: 'action.unpin', text: 'unpinned', actor }, 'info');
  }

  approved(id: string, actor: string): void {
    this.#options.events.add({ kind: 'action.approve', text: `approved ${shortCommit(id)}`, actor }, 'info');
  }
}

function nameOf(commit: string | null): string {
  return commit === null ? 'the files on disk' : shortCommit(commit);
}

function meanwhile(running: AppliedRevision | undefined): string {
  if (!running) return 'nothing is running';
  return `${running.commit ? shortCommit(running.commit) : 'the last good config'} keeps running`;
}
