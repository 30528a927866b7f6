import { basename, join, sep } from 'node:path';
import type { FSWatcher } from 'chokidar';
import { CONFIG_ROOTS, isHidden, isYamlName } from '../config/files.ts';
import { someOf } from '../text/words.ts';
import { git, gitAnswer, GitFailure } from './git.ts';
import type { Repository } from './repository.ts';
import { findOnBranch, objectOf } from './revisions.ts';
import type { CommitSnapshot, Published, Snapshot, Source, Tip } from './source.ts';
import { watchPaths } from './watch.ts';

/** Limits a git command to the config files. */
export function configPathspecs(prefix: string, scripts: string[] = []): string[] {
  return [...CONFIG_ROOTS, ...scripts].map((name) => `:(top,literal)${prefix}${name}`);
}

/** Config files that differ from HEAD, staged or not, or that git does not track. */
export async function uncommittedFiles(directory: string, prefix: string): Promise<string[]> {
  // A status that refreshed the index could make the user's own git command fail on the lock.
  const args = [
    '--no-optional-locks',
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
    '--ignored',
  ];
  const entries = (await git(directory, [...args, '--', ...configPathspecs(prefix)])).split('\0');
  return entries
    .map((entry) => entry.slice('XY '.length + prefix.length))
    .filter((path) => isYamlName(path) && !isHidden(path));
}

export async function checkedOutBranch({ directory }: Repository): Promise<string | null> {
  return (await gitAnswer(directory, ['symbolic-ref', '--quiet', 'HEAD']))?.replace(/^refs\/heads\//, '') ?? null;
}

/** Follows one branch of a repository on this machine, and writes to it only to publish a new one. */
export class LocalSource implements Source {
  readonly location: string;
  readonly branch: string | null;
  readonly #repository: Repository;
  readonly #prefix: string;
  readonly #ref: string;
  readonly #stop = new AbortController();
  #watcher: FSWatcher | undefined;

  /** With no branch it follows a detached HEAD. */
  constructor(repository: Repository, branch: string | null, prefix: string) {
    this.location = repository.directory;
    this.branch = branch;
    this.#repository = repository;
    this.#prefix = prefix;
    this.#ref = branch === null ? 'HEAD' : `refs/heads/${branch}`;
  }

  async head(): Promise<Snapshot> {
    const commit = await objectOf(this.location, this.#ref, 'commit');
    if (!commit) throw new GitFailure(`the branch ${this.branch} has no commits, or cannot be read`);
    return { kind: 'commit', repository: this.location, commit, prefix: this.#prefix };
  }

  find(name: string): Promise<CommitSnapshot | undefined> {
    return findOnBranch(
      { repository: this.location, prefix: this.#prefix },
      { ref: this.#ref, branch: this.branch },
      name,
    );
  }

  get tip(): Tip {
    return { kind: 'ref', repository: this.location, prefix: this.#prefix, ref: this.#ref, branch: this.branch };
  }

  async publish(commit: string, branch: string): Promise<Published> {
    const { publishFromClone } = await import('./push-branch.ts');
    return publishFromClone(this.#repository, { commit, branch, target: this.branch }, this.#stop.signal);
  }

  async watch(onHint: () => void): Promise<void> {
    const root = this.branch === null ? this.#repository.gitDir : this.#repository.commonDir;
    const targets = [this.#ref, 'packed-refs', 'reftable/tables.list'].map((name) => join(root, name));
    const names = new Set(targets.map((target) => basename(target)));
    const leadsToTarget = (path: string): boolean => targets.some((target) => (target + sep).startsWith(path + sep));
    this.#watcher = await watchPaths(root, leadsToTarget, (name) => {
      if (names.has(basename(name))) onHint();
    });
  }

  async unapplied(): Promise<string[]> {
    if (this.#repository.isBare) return [];
    const checkedOut = await checkedOutBranch(this.#repository);
    if (this.branch !== null && checkedOut !== this.branch) {
      return [
        `${checkedOut ?? 'a detached HEAD'} is checked out, but only commits on ${this.branch} are applied (see --branch)`,
      ];
    }
    const files = await uncommittedFiles(this.location, this.#prefix);
    if (files.length === 0) return [];
    return [`uncommitted edits to ${someOf(files)} are not applied: commit them, or run with --worktree`];
  }

  async close(): Promise<void> {
    this.#stop.abort();
    await this.#watcher?.close();
  }
}
