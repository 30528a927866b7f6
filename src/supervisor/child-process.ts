/** Joins the supervisor to real processes. It must load none of the runtime's code, whose faults it has to outlive. */
import { fork } from 'node:child_process';
import { constants } from 'node:os';
import { text } from 'node:stream/consumers';
import type { Logger } from 'pino';
import { send } from '../net/send.ts';
import { groupOf } from '../processes/group.ts';
import { createLog } from '../runtime/log.ts';
import { parseOwnJson } from '../schema/data.ts';
import { messageOf } from '../text/errors.ts';
import { systemClock as clock } from '../time/clock.ts';
import { CHILD_VARIABLE, type Report } from './link.ts';
import { Supervisor, type Child, type Ending } from './supervisor.ts';
import type { AskHealth } from './vigil.ts';

interface Options {
  logLevel: string;
  format?: 'text' | 'json';
  hungAfter: number;
}

/** Runs this process's own command line as a child, until the signal. Gives the exit status. */
export async function superviseThisCommand(
  { logLevel, format, hungAfter }: Options,
  signalled: Promise<NodeJS.Signals>,
): Promise<number> {
  const { log, endLog } = await createLog(logLevel, format);
  const supervisor = new Supervisor({
    clock,
    log,
    hungAfter,
    start(onListening) {
      try {
        // A question that was lost leaves time for another.
        return startChild(log, (url) => onListening(healthAt(url, Math.ceil(hungAfter / 2))));
      } catch (error) {
        return { ended: Promise.resolve(unstarted(error)), signal() {} };
      }
    },
  });
  void signalled.then((signal) => supervisor.stop(signal));
  return supervisor.run().finally(endLog);
}

export function healthAt(url: string, timeout: number): AskHealth {
  return async () => {
    const response = await send(new URL('/healthz', url), { method: 'GET', headers: {}, body: undefined, timeout });
    const answer = await text(response);
    return response.statusCode === 200 ? undefined : parseOwnJson<{ error: string }>(answer).error;
  };
}

/** A process that cannot start is reported by a throw for some causes, and by an event for others. */
function startChild(log: Logger, onListening: (url: string) => void): Child {
  const [, program = '', ...args] = process.argv;
  const child = fork(program, args, {
    env: { ...process.env, [CHILD_VARIABLE]: '1' },
    // In a group of its own, it gets a Ctrl-C only through us, and takes its own children with it.
    detached: true,
    // Nothing is written to its input, whose end tells its guard that we are gone.
    stdio: ['pipe', 'inherit', 'inherit', 'ipc'],
  });
  groupOf(child);
  const running = new Set<number>();
  child.on('spawn', () =>
    log.info({ event: 'supervisor.start', pid: child.pid }, `supervising the runtime as process ${child.pid}`),
  );
  child.on('message', (report: Report) => {
    if ('url' in report) onListening(report.url);
    else if ('began' in report) running.add(report.began);
    else running.delete(report.ended);
  });
  const ended = new Promise<Ending>((resolve) => {
    child.on('error', (error) => child.pid === undefined && resolve(unstarted(error)));
    // Unlike `exit`, this comes after its last report.
    child.on('close', (code, signal) => {
      for (const leader of running) killGroup(leader);
      if (signal) resolve({ status: 128 + constants.signals[signal], how: `was ended by ${signal}` });
      else resolve({ status: code ?? 1, how: `ended with status ${code}` });
    });
  });
  return { ended, signal: (name) => void child.kill(name) };
}

function unstarted(error: unknown): Ending {
  return { status: 126, how: `could not be started (${messageOf(error)})` };
}

function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // It has ended, or was in the runtime's own group.
  }
}
