import { existsSync, realpathSync, statSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { checkedOutBranch, LocalSource } from '../source/local.ts';
import { realDirectory, repositoryAround } from '../source/read-directory.ts';
import { isGitUrl, RemoteSource, withoutCredentials } from '../source/remote.ts';
import { openRepository, treePrefix } from '../source/repository.ts';
import { objectOf } from '../source/revisions.ts';
import { Signers } from '../source/signers.ts';
import type { Source } from '../source/source.ts';
import { WorktreeSource } from '../source/worktree.ts';
import { UsageError } from '../text/errors.ts';
import { defaultDataDirectory, MIRROR_FOLDER } from './data-directory.ts';

export interface SourceOptions {
  /** A directory or a git URL. */
  target: string;
  branch?: string | undefined;
  path?: string | undefined;
  worktree?: boolean | undefined;
  signers?: string | undefined;
  /** Several of a cluster's nodes may share a machine. */
  database?: string | undefined;
  name?: string | undefined;
}

export interface ChosenSource {
  defaultData: string;
  /** The directory, or the URL without its credentials. */
  location: string;
  open(dataDirectory: string, followedBefore: string | undefined): Promise<Source>;
}

function isRemote(target: string): boolean {
  return isGitUrl(target) && !existsSync(target);
}

/** Where a runtime on this source keeps its data, unless it is told otherwise. */
export function defaultDataOf({ target, branch = '', path = '', database, name = '' }: SourceOptions): string {
  const node = database === undefined ? [] : ['node', name];
  return isRemote(target)
    ? defaultDataDirectory(withoutCredentials(target).replace(/(\.git)?\/*$/, ''), treePrefix(path), branch, ...node)
    : defaultDataDirectory(resolve(realDirectory(target), treePrefix(path)), branch, ...node);
}

/** Checks the options, so that a slip is refused before anything is written. */
export async function chooseSource(options: SourceOptions): Promise<ChosenSource> {
  const { target, branch, path = '', worktree } = options;
  if (worktree && branch !== undefined) throw new UsageError('--worktree follows files, so it takes no --branch');
  const defaultData = defaultDataOf(options);
  if (isRemote(target)) {
    if (worktree) throw new UsageError('--worktree needs a directory, not a URL');
    const prefix = treePrefix(path);
    return {
      defaultData,
      location: withoutCredentials(target),
      open: (data) =>
        Promise.resolve(new RemoteSource({ url: target, branch, prefix, mirror: join(data, MIRROR_FOLDER) })),
    };
  }

  const directory = realDirectory(target);
  if (worktree) {
    realDirectory(resolve(directory, treePrefix(path)));
    // Not the real path: git-sync and the like publish a new revision by moving a link.
    return {
      defaultData,
      location: directory,
      open: () => Promise.resolve(new WorktreeSource(resolve(target, treePrefix(path)))),
    };
  }
  const repository = await openRepository(
    directory,
    ': run git init and commit, or pass --worktree to follow the files',
  );
  const prefix = treePrefix(repository.prefix, path);
  const exists = async (name: string): Promise<boolean> =>
    (await objectOf(directory, `refs/heads/${name}`, 'commit')) !== undefined;
  const checkedOut = await checkedOutBranch(repository);
  if (branch !== undefined && branch !== checkedOut && !(await exists(branch)))
    throw new UsageError(`${directory} has no branch ${branch}`);
  return {
    defaultData,
    location: directory,
    async open(_, followedBefore) {
      const remembered = followedBefore !== undefined && (await exists(followedBefore)) ? followedBefore : undefined;
      return new LocalSource(repository, branch ?? remembered ?? checkedOut, prefix);
    },
  };
}

export function chooseSigners({ signers, worktree, target }: SourceOptions): Signers | undefined {
  if (signers === undefined) return undefined;
  if (worktree) throw new UsageError('--worktree follows files, which have no signatures, so it takes no --signers');
  if (!statSync(signers, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`--signers: ${signers} is not a file`);
  const repository = existsSync(target) ? repositoryAround(realDirectory(target)) : undefined;
  if (repository !== undefined && realpathSync(signers).startsWith(join(repository, sep)))
    throw new UsageError('--signers must be outside the repository, or a commit could add its own key');
  return new Signers(resolve(signers));
}
