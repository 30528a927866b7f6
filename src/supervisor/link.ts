/** The runtime's side of `--supervise`. */
import { spawn, type ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { SECOND } from '../time/duration.ts';

/** What a runtime tells its supervisor: where it listens, and the ids of the processes that its main thread runs. */
export type Report = { url: string } | { began: number } | { ended: number };

export interface Link {
  /** Resolves, to words for the log, when the supervisor is gone. */
  lost: Promise<string>;
  onListening: (url: string) => void;
}

/** Set for the child, which gets the supervisor's own command line. */
export const CHILD_VARIABLE = 'WATCHBILL_SUPERVISED';

/** Reads a pipe that only the supervisor holds. A runtime that hangs could not notice its end, and would keep the lock. */
const GUARD = 'read -r _; sleep "$1"; kill -KILL 0';

/** Gives undefined in a process that no supervisor started. */
export function joinSupervisor(stopWithinMs: number): Link | undefined {
  if (!process.send || process.env[CHILD_VARIABLE] === undefined) return undefined;
  const seconds = String(Math.ceil(stopWithinMs / SECOND));
  const env = { PATH: process.env['PATH'] };
  spawn('/bin/sh', ['-c', GUARD, 'sh', seconds], { cwd: '/', env, stdio: ['inherit', 'ignore', 'ignore'] })
    // Monitoring matters more than its guard.
    .on('error', () => undefined)
    .unref();

  // A git that talks to a remote leads a process group of its own, and would wait on a silent one for ever.
  subscribe('child_process', (message) => {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- as Node documents this channel
    const { process: child } = message as { process: ChildProcess };
    child.once('spawn', () => {
      const { pid } = child;
      if (pid === undefined) return;
      report({ began: pid });
      child.once('exit', () => report({ ended: pid }));
    });
  });
  const gone = new Promise<void>((resolve) => (process.connected ? process.once('disconnect', resolve) : resolve()));
  return { lost: gone.then(() => 'the end of its supervisor'), onListening: (url) => report({ url }) };
}

function report(message: Report): void {
  // With no callback, a closed channel would be an uncaught error.
  process.send?.(message, () => undefined);
}
