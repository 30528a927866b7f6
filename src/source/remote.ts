import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../text/errors.ts';
import { MINUTE, SECOND } from '../time/duration.ts';
import { gitNetwork } from './git-network.ts';
import { git, gitAnswer, GitFailure } from './git.ts';
import { findOnBranch } from './revisions.ts';
import type { CommitSnapshot, Published, Snapshot, Source, Tip } from './source.ts';

const MIRRORED_REF = 'refs/watchbill/head';

/** `https://…`, `ssh://…`, `file://…` or scp's `user@host:path`. */
export function isGitUrl(target: string): boolean {
  return /^[a-z][a-z+]*:\/\//i.test(target) || /^[^/:]{2,}:/.test(target);
}

/** A user name can be a token too, except in ssh. */
export function withoutCredentials(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s]*@/gi, '$1').replace(/(:\/\/[^/:@\s]*):[^/\s]*@/g, '$1@');
}

export interface RemoteOptions {
  url: string;
  /** The remote's default branch when left out. */
  branch: string | undefined;
  prefix: string;
  /** A directory that is ours alone. */
  mirror: string;
  answerWithinMs?: number;
}

/** Follows one branch of a remote through a private mirror. The URL is never written to disk. */
export class RemoteSource implements Source {
  readonly location: string;
  branch: string | null;
  readonly #options: RemoteOptions;
  readonly #stop = new AbortController();

  constructor(options: RemoteOptions) {
    this.location = withoutCredentials(options.url);
    this.branch = options.branch ?? null;
    this.#options = options;
  }

  async head(): Promise<Snapshot> {
    const { mirror, prefix } = this.#options;
    try {
      const { ref, commit: remote } = await this.#askRemote();
      const commit = (await mirroredCommit(mirror)) === remote ? remote : await this.#update(ref);
      return { kind: 'commit', repository: mirror, commit, prefix };
    } catch (error) {
      throw new GitFailure(withoutCredentials(messageOf(error)));
    }
  }

  async find(name: string): Promise<CommitSnapshot | undefined> {
    const { mirror, prefix } = this.#options;
    if (!(await mirroredCommit(mirror))) return undefined;
    return findOnBranch({ repository: mirror, prefix }, { ref: MIRRORED_REF, branch: this.branch }, name);
  }

  get tip(): Tip {
    const { mirror, prefix } = this.#options;
    return { kind: 'ref', repository: mirror, prefix, ref: MIRRORED_REF, branch: this.branch };
  }

  async publish(commit: string, branch: string): Promise<Published> {
    const { mirror, url } = this.#options;
    const { pushBranch } = await import('./push-branch.ts');
    const from = { directory: dirname(mirror), gitDir: mirror, remote: url, url, signal: this.#stop.signal };
    return pushBranch(from, { commit, branch, target: this.branch });
  }

  async #askRemote(): Promise<{ ref: string; commit: string }> {
    const { url, branch, mirror, answerWithinMs = 30 * SECOND } = this.#options;
    const ref = branch === undefined ? 'HEAD' : `refs/heads/${branch}`;
    const limits = { idleMs: answerWithinMs, signal: this.#stop.signal };
    const lines = (await gitNetwork(dirname(mirror), ['ls-remote', '--symref', '--', url, ref], limits)).split('\n');
    const answers = lines.filter((line) => line.endsWith(`\t${ref}`)).map((line) => line.slice(0, line.indexOf('\t')));
    const commit = answers.find((answer) => !answer.startsWith('ref: '));
    if (!commit)
      throw new GitFailure(
        branch === undefined
          ? 'the remote has no default branch with commits (see --branch)'
          : `the remote has no branch ${branch}`,
      );
    this.branch =
      branch ?? answers.find((answer) => answer.startsWith('ref: '))?.replace('ref: refs/heads/', '') ?? null;
    return { ref, commit };
  }

  /**
   * The remote has just answered, so a fetch that fails points at the mirror: a stale lock, half a clone, a damaged
   * object. One cure fits them all, and the old mirror stays until the new one is whole.
   */
  async #update(ref: string): Promise<string> {
    const { mirror } = this.#options;
    try {
      return await this.#fetch(mirror, ref);
    } catch {
      const fresh = `${mirror}.new`;
      await rm(fresh, { recursive: true, force: true });
      await mkdir(fresh, { recursive: true });
      await git(fresh, ['init', '--bare']);
      const commit = await this.#fetch(fresh, ref);
      await rm(mirror, { recursive: true, force: true });
      await rename(fresh, mirror);
      return commit;
    }
  }

  async #fetch(repository: string, ref: string): Promise<string> {
    // Naming the git directory keeps a half-made mirror from being taken for part of a repository around it.
    const args = [
      `--git-dir=${repository}`,
      '-c',
      'gc.autoDetach=false',
      'fetch',
      '--progress',
      '--no-tags',
      '--no-write-fetch-head',
    ];
    const limits = { idleMs: 2 * MINUTE, signal: this.#stop.signal };
    await gitNetwork(dirname(repository), [...args, '--', this.#options.url, `+${ref}:${MIRRORED_REF}`], limits);
    const commit = await mirroredCommit(repository);
    if (!commit) throw new GitFailure('the fetch brought no commit');
    return commit;
  }

  /** Makes the next {@link head} fetch everything anew, for when the mirror's objects could not be read. */
  async distrust(): Promise<void> {
    await rm(join(this.#options.mirror, 'HEAD'), { force: true });
  }

  watch(): Promise<void> {
    return Promise.resolve();
  }

  unapplied(): Promise<string[]> {
    return Promise.resolve([]);
  }

  close(): Promise<void> {
    this.#stop.abort();
    return Promise.resolve();
  }
}

function mirroredCommit(mirror: string): Promise<string | undefined> {
  return gitAnswer(mirror, ['--bare', 'rev-parse', '--verify', `${MIRRORED_REF}^{commit}`]);
}
