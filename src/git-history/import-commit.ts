/** Writes commits as objects alone: no work tree, index, HEAD or other ref is touched, and no hook or filter runs. */
import { git } from '../source/git.ts';

export interface Person {
  name: string;
  email: string;
}

export interface NewCommit {
  author: Person;
  committer: Person;
  /** Epoch milliseconds. */
  time: number;
  message: string;
  /** By path from the repository's root. Null deletes. */
  files: Map<string, { mode: string; bytes: Uint8Array } | null>;
}

export const NO_EMAIL = 'noreply@watchbill.invalid';

const REF = 'refs/watchbill/import';

/** Each is the parent of the next. Gives the id of the last. */
export async function importCommits(directory: string, parent: string | null, commits: NewCommit[]): Promise<string> {
  const stream: (string | Uint8Array)[] = [];
  const data = (bytes: Uint8Array): void => void stream.push(`data ${bytes.length}\n`, bytes, '\n');
  for (const [i, { author, committer, time, message, files }] of commits.entries()) {
    stream.push(`commit ${REF}\nmark :1\nauthor ${identity(author, time)}\ncommitter ${identity(committer, time)}\n`);
    data(Buffer.from(message));
    if (i === 0 && parent !== null) stream.push(`from ${parent}\n`);
    // Deletions go first, in case a file gives way to a directory of its name.
    for (const [path, file] of files) if (!file) stream.push(`D ${quoted(path)}\n`);
    for (const [path, file] of files) {
      if (!file) continue;
      stream.push(`M ${file.mode} inline ${quoted(path)}\n`);
      data(file.bytes);
    }
  }
  // A ref that is reset to nothing is never written.
  stream.push(`\nget-mark :1\nreset ${REF}\n\ndone\n`);
  const input = Buffer.concat(stream.map((part) => (typeof part === 'string' ? Buffer.from(part) : part)));
  return (await git(directory, ['fast-import', '--quiet', '--done'], input)).trim();
}

function identity({ name, email }: Person, time: number): string {
  const [cleanName, cleanEmail] = [name, email].map((text) => text.replace(/[<>\p{Cc}]/gu, '').trim());
  return `${cleanName || 'someone'} <${cleanEmail}> ${Math.floor(time / 1000)} +0000`;
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
