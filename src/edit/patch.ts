/** Diffs and patches are made in a scratch repository that holds only the changed files, so the source is never written. */
import { isUtf8 } from 'node:buffer';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { importCommits, type NewCommit } from '../git-history/import-commit.ts';
import { git } from '../source/git.ts';
import type { TreeChange } from './tree-changes.ts';

export type About = Omit<NewCommit, 'files'>;

const NOBODY = { name: '', email: '' };
const SHA256_LENGTH = 64;

export function filesOf(changes: TreeChange[], side: 'before' | 'after'): NewCommit['files'] {
  return new Map(changes.map(({ path, mode, [side]: bytes }) => [path, bytes && { mode, bytes }]));
}

/** To read. */
export async function diffOf(changes: TreeChange[]): Promise<string> {
  if (changes.length === 0) return '';
  const about = { author: NOBODY, committer: NOBODY, time: 0, message: '' };
  return await inScratch(changes, about, { attributes: '* !diff\n', shape: ['--no-commit-id'] });
}

/** To apply. `base` shows which hash the repository uses. */
export function patchOf(changes: TreeChange[], about: About, base: string | null): Promise<string> {
  // `git am` drops carriage returns, and JSON carries only Unicode. A binary patch keeps every byte.
  const isFragile = (bytes: Uint8Array | null): boolean => bytes !== null && (bytes.includes(13) || !isUtf8(bytes));
  const binary = changes.filter(({ before, after }) => isFragile(before) || isFragile(after));
  const patterns = binary.map(
    ({ path }) => `/${path.replace(/[^\w./-]/gu, (char) => '?'.repeat(Buffer.byteLength(char)))} -diff\n`,
  );
  // git would take such a line of the message for a header, or for the start of the patch.
  const message = about.message.replace(/(?<=\n)(?=---|\+\+\+ |@@ |diff -|Index: |From[ :]|Subject:|Date:)/gi, ' ');
  return inScratch(
    changes,
    { ...about, message },
    {
      attributes: `* !diff\n${patterns.join('')}`,
      shape: ['--pretty=email', '--encoding=UTF-8', '--stat', '--binary'],
      format: base?.length === SHA256_LENGTH ? 'sha256' : 'sha1',
    },
  );
}

async function inScratch(
  changes: TreeChange[],
  about: About,
  { attributes, shape, format = 'sha1' }: { attributes: string; shape: string[]; format?: string },
): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'watchbill-edit-'));
  try {
    await git(directory, ['init', `--object-format=${format}`]);
    await mkdir(join(directory, '.git/info'), { recursive: true });
    await writeFile(join(directory, '.git/info/attributes'), attributes);
    const sides = (['before', 'after'] as const).map((side) => ({ ...about, files: filesOf(changes, side) }));
    const commit = await importCommits(directory, null, sides);
    return await git(directory, ['diff-tree', '--patch', ...shape, commit]);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
