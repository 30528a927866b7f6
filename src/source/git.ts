import { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { simpleGit, type SimpleGit } from 'simple-git';
import { messageOf, UsageError } from '../text/errors.ts';

/** simple-git drops every other GIT_ variable, which also keeps a hook's GIT_DIR from pointing us elsewhere. */
const OPERATOR_SETTINGS =
  /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)|(AUTHOR|COMMITTER)_\w+|CEILING_DIRECTORIES)$/;

export class GitFailure extends UsageError {}

const NOT_STARTED = 'git cannot be started, since the runtime is out of file descriptors';

// Out of descriptors, a child has no pipes. simple-git trips over that before it listens for the child's error, which
// would then end the process.
subscribe('child_process', (message) => {
  const child = message instanceof Object && 'process' in message ? message.process : undefined;
  if (child instanceof ChildProcess) child.on('error', () => undefined);
});

/** For commands that stay on this machine. See `git-network.ts` for the others. */
function open(directory: string, input?: string | Buffer): SimpleGit {
  return simpleGit({
    baseDir: directory,
    allowEnvironment: Object.keys(process.env).filter((name) => OPERATOR_SETTINGS.test(name)),
    allowConfig: ['*'],
    // By default a command counts as over 50 ms after it exits, even with output still unread.
    completion: { onClose: true, onExit: false },
    input: () => input,
    // By default a command that fails in silence, or is killed, counts as a success.
    errors: (error, { exitCode, stdErr }) =>
      exitCode === 0
        ? error
        : new GitFailure(gitComplaint(Buffer.concat(stdErr).toString()) || `git ended with status ${exitCode}`),
  });
}

/** simple-git wraps each error in a class of its own. */
function rethrow(error: unknown): never {
  throw new GitFailure(gitComplaint(messageOf(error).replace(/^Error: /, '')));
}

export async function git(directory: string, args: string[], input?: string | Buffer): Promise<string> {
  return await open(directory, input).raw(args).catch(rethrow);
}

/** For questions that git answers with a line, or with a failure for "no". A git that never ran has not said no. */
export function gitAnswer(directory: string, args: string[]): Promise<string | undefined> {
  return git(directory, args).then(
    (output) => output.trim(),
    (error: unknown) => {
      if (messageOf(error) === NOT_STARTED) throw error;
      return undefined;
    },
  );
}

/** The contents of blobs, in the order asked for. */
export async function readBlobs(directory: string, ids: string[]): Promise<Buffer[]> {
  // With no input, git would wait for some.
  if (ids.length === 0) return [];
  const output: unknown = await open(directory, `${ids.join('\n')}\n`)
    .binaryCatFile(['--batch'])
    .catch(rethrow);
  if (!Buffer.isBuffer(output)) throw new GitFailure('git cat-file gave no output');
  let at = 0;
  return ids.map((id) => {
    const start = output.indexOf('\n', at) + 1;
    const [, type, size] = output.toString('latin1', at, start).trim().split(' ');
    if (type !== 'blob') throw new GitFailure(`the repository lacks the object ${id}`);
    at = start + Number(size) + 1;
    return output.subarray(start, at - 1);
  });
}

/** git's error output as one line, without its advice. */
export function gitComplaint(stderr: string): string {
  if (/spawn git ENOENT/.test(stderr)) return 'git is not installed, or not on the PATH';
  if (/spawn git E[MN]FILE|^TypeError: .*\(reading 'on'\)/.test(stderr)) return NOT_STARTED;
  const lines = stderr.split(/[\r\n]+/).filter((line) => line.trim() !== '' && !/^(hint|warning):/i.test(line));
  return lines
    .slice(0, 3)
    .map((line) => line.replace(/^(fatal|error): /, '').trim())
    .join(' ');
}
