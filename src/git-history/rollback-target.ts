import { hasErrors } from '../config/finding.ts';
import { gitAnswer } from '../source/git.ts';
import { UsageError } from '../text/errors.ts';
import { shortCommit } from '../text/words.ts';
import { configCommits, subjectOf, type ConfigCommit } from './commits.ts';
import type { ConfigHistory } from './last-valid.ts';
import { scriptsAtHead, taskLog } from './task-log.ts';

export const ROLLBACK_TRAILER = 'Watchbill-Rollback';

export function rollbackSubject(target: string, task: string | undefined): string {
  return `Roll ${task ?? 'the config'} back to ${shortCommit(target)}`;
}

export const UNDOES = new RegExp(`^(${ROLLBACK_TRAILER}: |This reverts commit [0-9a-f]{7,}|Revert ")`, 'm');

/**
 * The revision before the last change of the config, or of one task, on this branch. A merge is one change. It refuses
 * when that change was a rollback: a second person in the same incident would otherwise bring the fault back.
 */
export async function defaultTarget(history: ConfigHistory, task: string | undefined, head = 'HEAD'): Promise<string> {
  const last = await lastChange(history, task, head);
  const subject = task === undefined ? 'the config' : task;
  if (!last?.before) throw new UsageError(`${subject} has no earlier version on this branch, or none in this clone`);
  const merged = await configCommits(
    history.directory,
    history.prefix,
    ['--no-merges', '-1', `${last.commit}^..${last.commit}`],
    await scriptsAtHead(history),
  );
  if ([last, ...merged].some(({ message }) => UNDOES.test(message))) {
    const which = `${shortCommit(last.commit)} (${subjectOf(last)})`;
    throw new UsageError(
      `the last change to ${subject}, ${which}, was itself a rollback: name the revision to go to, from "watchbill log"`,
    );
  }
  return last.before;
}

async function lastChange(
  history: ConfigHistory,
  task: string | undefined,
  head: string,
): Promise<(Pick<ConfigCommit, 'commit' | 'message'> & { before: string | null | undefined }) | undefined> {
  const selection = ['--first-parent', head];
  if (task !== undefined && !hasErrors((await history.at('HEAD')).findings)) {
    for await (const entry of taskLog(history, task, selection)) return { ...entry, before: entry.base };
    throw new UsageError(`no commit on this branch has a task with the id ${task}`);
  }
  const [last] = await configCommits(
    history.directory,
    history.prefix,
    ['-100', ...selection],
    await scriptsAtHead(history),
  );
  return last && { ...last, before: await gitAnswer(history.directory, ['rev-parse', '--verify', `${last.commit}^`]) };
}
