import { spawn } from 'node:child_process';
import { codeOf } from '../text/errors.ts';
import { formatDuration } from '../time/duration.ts';
import { gitComplaint, GitFailure } from './git.ts';

/** These say which repository to work on. All else in the environment is the operator's way to reach the remote. */
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE)$/;

export interface NetworkLimits {
  /** Gives up when git has written nothing for this long. */
  idleMs: number;
  signal?: AbortSignal;
  /** Hears the end of what git and the remote had to say, once the command is over. */
  onMessages?: (text: string) => void;
}

/**
 * Runs a git command that talks to a remote, with the operator's own credentials and no prompt. It is not run through
 * simple-git, which can stop only git itself and so leaves ssh or git-remote-http behind with its socket open. A
 * session of its own makes them one process group, and gives ssh no terminal to ask on.
 */
export function gitNetwork(
  directory: string,
  args: string[],
  { idleMs, signal, onMessages }: NetworkLimits,
): Promise<string> {
  signal?.throwIfAborted();
  const inherited = Object.entries(process.env).filter(
    ([name]) => !REPOSITORY_VARIABLES.test(name) && !name.startsWith('WATCHBILL_'),
  );
  const env = { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: '0' };
  return new Promise((resolve, reject) => {
    const child = spawn('git', args, { cwd: directory, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    const output: Buffer[] = [];
    let errors = '';
    const finish = (error?: Error): void => {
      clearTimeout(idle);
      signal?.removeEventListener('abort', onAbort);
      onMessages?.(errors);
      if (error) reject(error);
      else resolve(Buffer.concat(output).toString());
    };
    const stop = (reason: string): void => {
      try {
        if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
      } catch (error) {
        if (codeOf(error) !== 'ESRCH') child.kill('SIGKILL');
      }
      finish(new GitFailure(reason));
    };
    const onAbort = (): void => stop('stopped');
    const idle = setTimeout(stop, idleMs, `the remote did not answer within ${formatDuration(idleMs)}`);
    signal?.addEventListener('abort', onAbort);
    child.on('error', (error) => finish(new GitFailure(gitComplaint(error.message))));
    if (child.pid === undefined) return;
    child.stdout.on('data', (chunk: Buffer) => output.push(chunk));
    child.stderr.on('data', (chunk: Buffer) => {
      idle.refresh();
      errors = (errors + chunk.toString()).replace(/^.*(objects|deltas|Total).*[\r\n]/gm, '').slice(-8000);
    });
    child.on('close', (code) =>
      finish(code === 0 ? undefined : new GitFailure(gitComplaint(errors) || `git ended with status ${code}`)),
    );
  });
}
