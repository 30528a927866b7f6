import { isHidden, isYamlName } from '../config/files.ts';
import { git } from '../source/git.ts';
import { configPathspecs } from '../source/local.ts';
import type { CommitSnapshot } from '../source/source.ts';

export interface ConfigCommit {
  commit: string;
  /** The nearest commits before it that touched the config directory. */
  parents: string[];
  author: { name: string; email: string };
  time: string;
  message: string;
  /** The config files that differ from its first parent, with their blobs before and after. */
  files: { path: string; blobs: string[] }[];
}

export const FIRST_PARENT = '--first-parent';

const FORMAT = ['%H', '%P', '%an', '%ae', '%aI', '%B'].join('%x00');

/** The commits that changed a config file, newest first. `selection` is revisions and options, as `git log` takes them. */
export async function configCommits(
  directory: string,
  prefix: string,
  selection: string[],
  scripts: string[] = [],
): Promise<ConfigCommit[]> {
  return withFiles(await commitsInRoots(directory, prefix, selection, scripts));
}

/** The newest few along first parents. It reads no more of the history than that takes. */
export async function latestConfigCommits(
  { repository, prefix, commit }: CommitSnapshot,
  count: number,
  scripts: string[] = [],
): Promise<ConfigCommit[]> {
  let [all, found]: [ConfigCommit[], ConfigCommit[]] = [[], []];
  // git also counts the commits to a README among the tasks, so one look may come up short.
  for (let [start, most]: [string | undefined, number] = [commit, count]; start && found.length < count; most *= 4) {
    const some = await commitsInRoots(repository, prefix, [FIRST_PARENT, `-${most}`, start], scripts);
    all = all.concat(some);
    [found, start] = [withFiles(all), some.at(-1)?.parents[0]];
  }
  return found.slice(0, count);
}

/** Leaves out the commits that changed no config file, and joins up the others. */
function withFiles(commits: ConfigCommit[]): ConfigCommit[] {
  const standIns = new Map<string, string[]>();
  const joined = (parents: string[]): string[] => parents.flatMap((parent) => standIns.get(parent) ?? parent);
  for (const { commit, parents, files } of commits.toReversed())
    if (files.length === 0) standIns.set(commit, joined(parents.slice(0, 1)));
  return commits.flatMap((each) => (standIns.has(each.commit) ? [] : { ...each, parents: joined(each.parents) }));
}

async function commitsInRoots(
  directory: string,
  prefix: string,
  selection: string[],
  scripts: string[],
): Promise<ConfigCommit[]> {
  const shape = [
    '-z',
    '--raw',
    '--no-abbrev',
    '--no-renames',
    '--no-relative',
    '--root',
    '--diff-merges=first-parent',
    '--no-show-signature',
  ];
  const output = await git(directory, [
    'log',
    '--parents',
    // To sort, git reads the whole history first. One line of commits needs no sorting.
    ...(selection.includes(FIRST_PARENT) ? [] : ['--topo-order']),
    ...shape,
    `--format=${FORMAT}`,
    ...selection,
    '--',
    ...configPathspecs(prefix, scripts),
  ]);
  const words = output.split('\0');
  const commits: ConfigCommit[] = [];
  for (let at = 0; at + 5 < words.length;) {
    const [commit = '', parents = '', name = '', email = '', time = '', message = ''] = words.slice(at, (at += 6));
    const files: ConfigCommit['files'] = [];
    for (; words[at]?.trimStart().startsWith(':'); at += 2) {
      const path = words[at + 1]?.slice(prefix.length) ?? '';
      const [oldMode, newMode, ...blobs] = (words[at] ?? '').trim().slice(1).split(' ', 4);
      const present = blobs.filter((_, i) => /^1[02]/.test([oldMode, newMode][i] ?? ''));
      if ((isYamlName(path) && !isHidden(path)) || scripts.includes(path)) files.push({ path, blobs: present });
    }
    commits.push({
      commit,
      parents: parents.split(' ').filter(Boolean),
      author: { name, email },
      time,
      message,
      files,
    });
  }
  return commits;
}

export function subjectOf({ message }: Pick<ConfigCommit, 'message'>): string {
  return message.trim().split('\n', 1)[0] ?? '';
}
