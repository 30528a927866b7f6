/** The followed branch as a runtime sees it: one line of first parents, on which a merge is one change. */
import { MISNAMED_SETTINGS_FILE, SETTINGS_FILE, TASKS_DIRECTORY } from '../config/files.ts';
import { git, gitAnswer } from '../source/git.ts';
import type { CommitSnapshot } from '../source/source.ts';
import { shorten } from '../text/words.ts';
import { rfc3339 } from '../time/clock.ts';
import { FIRST_PARENT, subjectOf, type ConfigCommit } from './commits.ts';

export interface Caption {
  commit: string;
  author: string;
  /** Null when git's date is no date. */
  time: string | null;
  subject: string;
}

export interface BranchCommit extends Caption {
  /** The commits after it that touched no config file, newest first, and then itself: any of them applies it. */
  heads: string[];
}

const LONGEST_CAPTION = 200;

function captionOf({ commit, author, time, message }: Omit<ConfigCommit, 'parents' | 'files'>): Caption {
  const at = Date.parse(time);
  return {
    commit,
    author: shorten(author.name, LONGEST_CAPTION),
    time: Number.isNaN(at) ? null : rfc3339(at),
    subject: shorten(subjectOf({ message }), LONGEST_CAPTION),
  };
}

/** `commits` are the config commits from `start` back, with none left out. */
export async function withHeads(start: CommitSnapshot, commits: ConfigCommit[]): Promise<BranchCommit[]> {
  const oldest = commits.at(-1)?.commit;
  if (oldest === undefined) return [];
  const newer = await git(start.repository, ['rev-list', FIRST_PARENT, `${oldest}..${start.commit}`, '--']);
  const line = [...newer.split('\n').filter(Boolean), oldest];
  let at = 0;
  return commits.map((each) => ({
    ...captionOf(each),
    heads: line.slice(at, (at = line.indexOf(each.commit, at) + 1)),
  }));
}

/** The commits of the branch that `commit` lacks, and whether it is itself one of the line. */
export async function commitsAhead(
  head: CommitSnapshot,
  commit: string,
): Promise<{ ahead: string[]; isOnBranch: boolean }> {
  if (commit === head.commit) return { ahead: [], isOnBranch: true };
  const output = await gitAnswer(head.repository, [
    'rev-list',
    FIRST_PARENT,
    '--parents',
    `${commit}..${head.commit}`,
    '--',
  ]);
  const lines = output ? output.split('\n').map((line) => line.split(' ')) : [];
  return { ahead: lines.map(([id = '']) => id), isOnBranch: lines.at(-1)?.[1] === commit };
}

/** Of those commits that git still has. With `scripts`, only of those that changed one of them or the config. */
export async function captionsOf(head: CommitSnapshot, commits: string[], scripts?: string[]): Promise<Caption[]> {
  if (commits.length === 0) return [];
  const paths = scripts ? exactPathspecs(head.prefix, scripts) : [];
  return await captionsIn(head.repository, ['--no-walk', '--ignore-missing', ...commits], paths);
}

/** Of the last commit up to this one that changed the config. */
export async function lastChangeIn(snapshot: CommitSnapshot, scripts: string[]): Promise<Caption | undefined> {
  return (await captionsIn(snapshot.repository, ['-1', snapshot.commit], exactPathspecs(snapshot.prefix, scripts)))[0];
}

async function captionsIn(repository: string, selection: string[], paths: string[]): Promise<Caption[]> {
  const shape = ['--no-show-signature', '-z', '--format=%H%n%an%n%aI%n%B'];
  const output = await git(repository, ['log', FIRST_PARENT, ...shape, ...selection, '--', ...paths]);
  return output.split('\0').flatMap((entry) => {
    const [commit, name = '', time = '', ...lines] = entry.split('\n');
    return commit ? captionOf({ commit, author: { name, email: '' }, time, message: lines.join('\n') }) : [];
  });
}

/** git picks out the config files itself, so that the main thread need not read a list of thousands. */
function exactPathspecs(prefix: string, scripts: string[]): string[] {
  const tasks = prefix.replaceAll(/[*?[\\]/g, '\\$&') + TASKS_DIRECTORY;
  return [
    ...[SETTINGS_FILE, MISNAMED_SETTINGS_FILE, ...scripts].map((name) => `:(top,literal)${prefix}${name}`),
    ...['[yY][aA][mM][lL]', '[yY][mM][lL]'].map((extension) => `:(top,glob)${tasks}/**/[!.]*.${extension}`),
  ];
}
