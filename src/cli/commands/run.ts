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

/** V8's defaults suit a page in a browser. The runtime holds a steady heap, and makes much that lives for milliseconds. */
const V8_FLAGS = [
  // It would optimise the HTTP parser after a few requests. Only a busy runtime repays the time and memory.
  '--wasm-tiering-budget=1000000000',
  // The first runs of many tasks teach it that what a run makes lives long, and it never unlearns that.
  '--no-allocation-site-pretenuring',
  // It would let each heap grow to four times what is in use.
  '--heap-growing-percent=30',
  // So little survives a scavenge that waking helper threads costs more than they save.
  '--no-parallel-scavenge',
];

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
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  const { serve } = await import('../serve.ts');
  return serve({ ...options, target }, link ? Promise.race([signalled, link.lost]) : signalled, link?.onListening);
}
