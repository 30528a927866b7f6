/** Changes to config files as git needs them: from the repository's root, with modes, and never through a link. */
import { lstatSync, readFileSync, realpathSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { isYamlName } from '../config/files.ts';
import { git, readBlobs } from '../source/git.ts';
import { repositoryAround } from '../source/read-directory.ts';
import type { CommitSnapshot, Snapshot } from '../source/source.ts';
import { codeOf } from '../text/errors.ts';
import type { Checkout } from './checkout.ts';
import type { Draft } from './draft.ts';
import { EditRefusal } from './refusal.ts';

export interface TreeChange {
  path: string;
  mode: string;
  /** Null where the file does not exist. */
  before: Uint8Array | null;
  after: Uint8Array | null;
}

const [FILE, PROGRAM, DIRECTORY, LINK] = ['100644', '100755', '040000', '120000'];
/** Keeps a command line short. */
const PATHS_PER_LISTING = 200;

export async function treeChanges(head: Checkout, changes: Draft['changes']): Promise<TreeChange[]> {
  const { snapshot } = head;
  const paths = [...new Set([...changes.keys()].flatMap((path) => [...parentsOf(path), path]))];
  const modes =
    snapshot.kind === 'commit' ? await modesInCommit(snapshot, paths) : modesOnDisk(snapshot.directory, paths);
  const prefix = prefixOf(snapshot);
  const result: TreeChange[] = [];
  for (const [path, after] of changes) {
    const obstacle = parentsOf(path).find(
      (each) => (modes.get(each) ?? DIRECTORY) !== DIRECTORY && changes.get(each) !== null,
    );
    const mode = modes.get(path);
    if (mode === LINK || (obstacle !== undefined && modes.get(obstacle) === LINK))
      throw new EditRefusal(409, `${path} is reached through a link: change its target in a clone`);
    if (obstacle !== undefined) throw new EditRefusal(409, `${obstacle} is not a directory`);
    if (mode !== undefined && mode !== FILE && mode !== PROGRAM) throw new EditRefusal(409, `${path} is not a file`);
    const known = head.files.get(path);
    const loaded = known && 'bytes' in known ? known.bytes : undefined;
    const before = mode === undefined ? null : (loaded ?? (await readAt(snapshot, path)));
    const newMode =
      after && Buffer.from(after.subarray(0, 2)).toString() === '#!' && !isYamlName(path) ? PROGRAM : FILE;
    result.push({ path: prefix + path, mode: mode ?? newMode, before, after });
  }
  return result;
}

function parentsOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

function prefixOf(snapshot: Snapshot): string {
  if (snapshot.kind === 'commit') return snapshot.prefix;
  const directory = realpathSync(snapshot.directory);
  const inside = relative(repositoryAround(directory) ?? directory, directory);
  return inside === '' ? '' : `${inside.replaceAll(sep, '/')}/`;
}

/** For a script, or a file that the loader refused. */
async function readAt(snapshot: Snapshot, path: string): Promise<Uint8Array | null> {
  if (snapshot.kind === 'directory') return readFileSync(join(snapshot.directory, path));
  const [bytes = null] = await readBlobs(snapshot.repository, [`${snapshot.commit}:${snapshot.prefix}${path}`]);
  return bytes;
}

async function modesInCommit(
  { repository, commit, prefix }: CommitSnapshot,
  paths: string[],
): Promise<Map<string, string>> {
  const modes = new Map<string, string>();
  for (let i = 0; i < paths.length; i += PATHS_PER_LISTING) {
    const some = paths.slice(i, i + PATHS_PER_LISTING).map((path) => prefix + path);
    const listing = await git(repository, [
      '--literal-pathspecs',
      'ls-tree',
      '-t',
      '-z',
      '--full-tree',
      commit,
      '--',
      ...some,
    ]);
    for (const [, mode = '', name = ''] of listing.matchAll(/(\d+) \w+ \w+\t([^\0]*)\0/g))
      if (name.startsWith(prefix)) modes.set(name.slice(prefix.length), mode);
  }
  return modes;
}

function modesOnDisk(directory: string, paths: string[]): Map<string, string> {
  const modes = new Map<string, string>();
  // In a ConfigMap every name is a link into `..data`. Its files are kept elsewhere, where they are no links.
  const root = lstatSync(join(directory, '..data'), { throwIfNoEntry: false }) ? join(directory, '..data') : directory;
  for (const path of paths) {
    try {
      const stats = lstatSync(join(root, path));
      const asFile = stats.mode & 0o100 ? PROGRAM : FILE;
      modes.set(path, stats.isSymbolicLink() ? LINK : stats.isDirectory() ? DIRECTORY : asFile);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') throw error;
    }
  }
  return modes;
}
