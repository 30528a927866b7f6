import { messageOf } from '../text/errors.ts';
import { SECOND } from '../time/duration.ts';
import { gitNetwork } from './git-network.ts';
import { git, gitAnswer, GitFailure } from './git.ts';
import { pullRequestUrl } from './pull-request.ts';
import { withoutCredentials } from './remote.ts';
import type { Repository } from './repository.ts';
import type { Published } from './source.ts';

export interface NewBranch {
  commit: string;
  branch: string;
  /** The branch that it is to be merged into. */
  target: string | null;
}

interface Pusher {
  directory: string;
  /** Of a bare mirror, which is not found from the directory. */
  gitDir?: string;
  /** A name or a URL, as git takes it. */
  remote: string;
  url: string;
  signal: AbortSignal;
}

const IDLE_MS = 30 * SECOND;

export async function pushBranch(from: Pusher, { commit, branch, target }: NewBranch): Promise<Published> {
  const ref = `refs/heads/${branch}`;
  const args = [
    ...(from.gitDir === undefined ? [] : [`--git-dir=${from.gitDir}`]),
    'push',
    '--progress',
    '--no-follow-tags',
    '--recurse-submodules=no',
    // An empty lease means that the branch must not exist, so not even a fast-forward moves one that does.
    `--force-with-lease=${ref}:`,
  ];
  let said = '';
  const limits = { idleMs: IDLE_MS, signal: from.signal, onMessages: (text: string) => void (said = text) };
  await gitNetwork(from.directory, [...args, '--', from.remote, `${commit}:${ref}`], limits).catch((error: unknown) => {
    throw new GitFailure(withoutCredentials(messageOf(error)));
  });
  return { remote: withoutCredentials(from.url), pullRequestUrl: pullRequestUrl(from.url, branch, target, said) };
}

/** To the remote of the followed branch, or in the clone itself if it has none. */
export async function publishFromClone(
  { directory }: Repository,
  { commit, branch, target }: NewBranch,
  signal: AbortSignal,
): Promise<Published> {
  const setting = async (name: string): Promise<string | undefined> =>
    target === null ? undefined : gitAnswer(directory, ['config', '--get', `branch.${target}.${name}`]);
  const remotes = (await git(directory, ['remote'])).split('\n').filter(Boolean);
  const upstream = await setting('remote');
  const remote = [upstream, 'origin', remotes.length === 1 ? remotes[0] : undefined].find(
    (name) => name !== undefined && remotes.includes(name),
  );
  if (remote === undefined) {
    await git(directory, ['update-ref', `refs/heads/${branch}`, commit, '']);
    return { remote: null, pullRequestUrl: null };
  }
  if ((await git(directory, ['rev-list', '-1', `${commit}^`, '--not', `--remotes=${remote}`])) !== '')
    throw new GitFailure(`${target ?? 'HEAD'} has commits that ${remote} lacks, which a push would publish too`);
  const url = (await git(directory, ['remote', 'get-url', '--push', '--', remote])).trim();
  const merged = remote === upstream ? (await setting('merge'))?.replace(/^refs\/heads\//, '') : undefined;
  return pushBranch({ directory, remote, url, signal }, { commit, branch, target: merged ?? target });
}
