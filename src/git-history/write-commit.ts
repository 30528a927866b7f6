import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CONFIG_ROOTS, isYamlName } from '../config/files.ts';
import { gitNetwork } from '../source/git-network.ts';
import { git, gitAnswer } from '../source/git.ts';
import { checkedOutBranch, uncommittedFiles } from '../source/local.ts';
import { withoutCredentials } from '../source/remote.ts';
import type { Repository } from '../source/repository.ts';
import { messageOf, UsageError } from '../text/errors.ts';
import { someOf } from '../text/words.ts';
import { MINUTE } from '../time/duration.ts';

const NETWORK = { idleMs: MINUTE };
const UNFINISHED = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
};

export async function refuseUnfinishedWork({ directory, gitDir, prefix }: Repository): Promise<void> {
  const [, operation] = Object.entries(UNFINISHED).find(([name]) => existsSync(join(gitDir, name))) ?? [];
  if (operation) throw new UsageError(`a ${operation} is under way: finish or abort it first`);
  const files = await uncommittedFiles(directory, prefix);
  if (files.length > 0)
    throw new UsageError(`there are uncommitted edits to ${someOf(files)}: commit or stash them first`);
}

async function refuseUnsafeWrites(directory: string, changes: Map<string, Uint8Array | null>): Promise<void> {
  const scripts = [...changes.keys()].filter(
    (path) => !isYamlName(path) || !CONFIG_ROOTS.includes(path.replace(/\/.*/s, '')),
  );
  const status = ['--literal-pathspecs', 'status', '--porcelain', '--ignored', '--', ...scripts];
  if (scripts.length > 0 && (await git(directory, status)) !== '')
    throw new UsageError(`there are uncommitted edits among ${someOf(scripts)}: commit or stash them first`);
  // `git status` is silent about edits to a file that is marked assume-unchanged or skip-worktree.
  const unwatched = (
    await git(directory, ['--literal-pathspecs', 'ls-files', '-v', '-z', '--', ...CONFIG_ROOTS, ...scripts])
  )
    .split('\0')
    .filter((entry) => !entry.startsWith('H '))
    .map((entry) => entry.slice('H '.length))
    .filter((path) => changes.has(path));
  if (unwatched.length > 0)
    throw new UsageError(
      `git is told to ignore edits to ${someOf(unwatched)} (assume-unchanged or skip-worktree), so some could be lost`,
    );
  for (const [path, bytes] of changes) {
    // Deleting a link leaves its target alone.
    let reached = join(directory, bytes ? path : dirname(path));
    while (!lstatSync(reached, { throwIfNoEntry: false })) reached = dirname(reached);
    if (!existsSync(reached) || realpathSync(reached) !== reached)
      throw new UsageError(`${path} is reached through a link: roll its target back with git revert`);
  }
}

/** Commits these files alone. Whatever else is staged stays staged, and a failure leaves all as it was. */
export async function commitFiles(
  repository: Repository,
  changes: Map<string, Uint8Array | null>,
  message: string,
): Promise<string> {
  const { directory } = repository;
  await refuseUnfinishedWork(repository);
  await refuseUnsafeWrites(directory, changes);
  const withPaths = (args: string[], paths = [...changes.keys()]): Promise<string> =>
    git(directory, ['--literal-pathspecs', ...args, '--pathspec-from-file=-', '--pathspec-file-nul'], paths.join('\0'));
  const created = new Set(
    [...changes.keys()].filter((path) => !lstatSync(join(directory, path), { throwIfNoEntry: false })),
  );
  const existing = [...changes.keys()].filter((path) => !created.has(path));
  // The index is tried first, since it is what another git process would have locked.
  await git(directory, ['update-index', '--force-write-index']).catch((error: unknown) => {
    throw new UsageError(messageOf(error));
  });
  try {
    for (const [path, bytes] of changes) {
      mkdirSync(dirname(join(directory, path)), { recursive: true });
      if (bytes)
        writeFileSync(join(directory, path), bytes, { mode: Buffer.from(bytes).indexOf('#!') === 0 ? 0o777 : 0o666 });
      else rmSync(join(directory, path));
    }
    await withPaths(['add', '--force']);
    // As with git revert, no pre-commit hook runs: a waiver that has since expired must not stand in a rollback's way.
    await withPaths(['commit', '--only', '--no-verify', '--message', message]);
  } catch (error) {
    const undo = async (): Promise<string> => {
      for (const path of created) rmSync(join(directory, path), { force: true });
      await withPaths(['reset', '--quiet']);
      // One path that git does not know would make it restore none.
      if (existing.length > 0) await withPaths(['restore'], existing);
      return 'Nothing was changed';
    };
    const state = await undo().catch(() => 'Some files could not be put back: see "git status"');
    throw new UsageError(`could not commit: ${messageOf(error)}\n${state}.`);
  }
  return (await git(directory, ['rev-parse', 'HEAD'])).trim();
}

export interface Upstream {
  remote: string;
  ref: string;
}

/** Refuses a clone that differs: its last change is not the runtime's, and a push would publish more than the rollback. */
export async function currentUpstream(repository: Repository): Promise<Upstream> {
  const { directory } = repository;
  const branch = await checkedOutBranch(repository);
  if (branch === null) throw new UsageError('--push needs a branch to be checked out');
  const remote = (await gitAnswer(directory, ['config', '--get', `branch.${branch}.remote`])) ?? 'origin';
  const ref = (await gitAnswer(directory, ['config', '--get', `branch.${branch}.merge`])) ?? `refs/heads/${branch}`;
  const listing = await gitNetwork(directory, ['ls-remote', '--', remote, ref], NETWORK).catch((error: unknown) => {
    throw new UsageError(withoutCredentials(`cannot reach ${remote}: ${messageOf(error)}`));
  });
  const tip = listing
    .split('\n')
    .find((line) => line.endsWith(`\t${ref}`))
    ?.split('\t')[0];
  if (tip !== undefined && (await gitAnswer(directory, ['merge-base', tip, 'HEAD'])) !== tip) {
    throw new UsageError(withoutCredentials(`${remote} has commits that this clone lacks: pull first`));
  }
  if (tip !== undefined && tip !== (await gitAnswer(directory, ['rev-parse', 'HEAD']))) {
    throw new UsageError(
      withoutCredentials(
        `${branch} has commits that ${remote} lacks, which --push would publish too: push them first, or leave --push out`,
      ),
    );
  }
  return { remote, ref };
}

/** A refspec with no plus sign is never forced, whatever the configuration says. */
export async function push({ directory }: Repository, { remote, ref }: Upstream, commit: string): Promise<void> {
  await gitNetwork(
    directory,
    ['push', '--progress', '--no-follow-tags', '--', remote, `${commit}:${ref}`],
    NETWORK,
  ).catch((error: unknown) => {
    throw new UsageError(withoutCredentials(`the rollback is committed here, but not pushed: ${messageOf(error)}`));
  });
}
