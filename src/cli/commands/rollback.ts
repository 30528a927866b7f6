import { createInterface } from 'node:readline/promises';
import { hasErrors } from '../../config/finding.ts';
import { lastValid } from '../../git-history/last-valid.ts';
import { defaultTarget, ROLLBACK_TRAILER, rollbackSubject } from '../../git-history/rollback-target.ts';
import { rollbackAll, rollbackTask } from '../../git-history/rollback.ts';
import { commitFiles, currentUpstream, push, refuseUnfinishedWork } from '../../git-history/write-commit.ts';
import { planOf } from '../../plan/plan.ts';
import { openRepository } from '../../source/repository.ts';
import { resolveRevision } from '../../source/revisions.ts';
import { shortCommit } from '../../text/words.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson } from '../output.ts';
import { planText } from '../plan-report.ts';
import { runningBase } from '../running-base.ts';
import { Workspace } from '../workspace.ts';

interface Options extends CommonOptions {
  task?: string;
  push?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

export default async function rollback(options: Options, revision: string | undefined): Promise<number> {
  const workspace = new Workspace(options.directory);
  const repository = await openRepository(workspace.directory);
  await resolveRevision(workspace.directory, 'HEAD');
  if (!options.dryRun) await refuseUnfinishedWork(repository);
  const upstream = options.push ? await currentUpstream(repository) : undefined;
  const target =
    revision === undefined
      ? await defaultTarget(workspace, options.task)
      : await resolveRevision(workspace.directory, revision);
  const { before, after, changes } = await (options.task === undefined
    ? rollbackAll(workspace, target)
    : rollbackTask(workspace, target, options.task));

  const planned = planOf(await runningBase(workspace, 'HEAD', before), after);
  const isText = options.format === 'text';
  if (isText) print(planText(planned), '');
  const finish = (status: number, words: string, commit: string | null = null, pushed = false): number => {
    if (isText) print(words);
    else printJson({ target, commit, pushed, ...planned.plan });
    return status;
  };
  const subject = options.task ?? 'the config';
  if (hasErrors(after.findings)) {
    const valid = await lastValid(workspace, target);
    const advice = valid ? ` The last revision before it that is valid is ${shortCommit(valid.commit)}.` : '';
    return finish(1, `Nothing was written: ${shortCommit(target)} is not valid.${advice}`);
  }
  if (changes.size === 0) return finish(0, `Nothing was written: ${subject} is already as at ${shortCommit(target)}.`);
  if (options.dryRun)
    return finish(0, `This would roll ${subject} back to ${shortCommit(target)}. Nothing was written.`);
  if (isText && !options.yes && !(await isConfirmed(`Roll ${subject} back to ${shortCommit(target)}?`)))
    return finish(1, 'Nothing was written.');

  const commit = await commitFiles(
    repository,
    changes,
    `${rollbackSubject(target, options.task)}\n\n${ROLLBACK_TRAILER}: ${target}`,
  );
  if (upstream) await push(repository, upstream, commit);
  const next = upstream ? ' and pushed it.' : '. A runtime that follows a remote applies it once you push.';
  return finish(
    0,
    `Rolled ${subject} back to ${shortCommit(target)} in commit ${shortCommit(commit)}${next}`,
    commit,
    upstream !== undefined,
  );
}

async function isConfirmed(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
