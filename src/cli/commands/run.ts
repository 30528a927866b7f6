import { setFlagsFromString } from 'node:v8';
import { timeToStop } from '../../runtime/stop-times.ts';
import { joinSupervisor } from '../../supervisor/link.ts';
import { SECOND } from '../../time/duration.ts';
import type { ServeOptions } from '../serve.ts';

interface Options extends Omit<ServeOptions, 'target'> {
  directory: string;
  supervise?: boolean;
  hungAfter?: number;
}

/** The supervisor and the runtime each load only their own code. */
export default async function run(options: Options, target = options.directory): Promise<never> {
  const { hungAfter = 30 * SECOND } = options;
  const link = joinSupervisor(timeToStop(hungAfter));
  // Listening starts first, so that a signal during the start is not lost. Repeats are ignored: npm passes on a Ctrl-C
  // that the terminal has already sent.
  const signalled = new Promise<NodeJS.Signals>((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, resolve);
  });
  if (options.supervise && !link) {
    const { superviseThisCommand } = await import('../../supervisor/child-process.ts');
    process.exit(await superviseThisCommand({ ...options, hungAfter }, signalled));
  }
  // V8 would optimise the HTTP parser after a few requests. Only a busy runtime repays the time and memory.
  setFlagsFromString('--wasm-tiering-budget=1000000000');
  const { serve } = await import('../serve.ts');
  return serve({ ...options, target }, link ? Promise.race([signalled, link.lost]) : signalled, link?.onListening);
}
