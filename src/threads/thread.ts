import { parentPort, Worker, type MessagePort, type WorkerOptions } from 'node:worker_threads';
import { createBirpc, type BirpcReturn } from 'birpc';
import { PACKAGE_ROOT } from '../package-root.ts';
import { takeReading, watchCollector, type Reading } from './meter.ts';
import { recordProfile, type CpuProfile } from './profile.ts';

/** What every thread answers besides its own calls. */
export interface Insight {
  takeReading(): Promise<Reading>;
  recordProfile(ms: number): Promise<CpuProfile>;
}

export const OWN_INSIGHT: Insight = { takeReading: () => Promise.resolve(takeReading()), recordProfile };

const named = new Map<string, Insight>();

/** The living threads that this one started with a name. */
export const namedThreads: ReadonlyMap<string, Insight> = named;

export interface Thread<Remote extends object, Local extends object> {
  call: BirpcReturn<Remote, Local>;
  stop(): Promise<void>;
}

export interface ThreadOptions extends Pick<WorkerOptions, 'workerData' | 'resourceLimits'> {
  /** Under which it is measured. It takes the name from any thread that has it. */
  name?: string;
  /** Called when the thread ends by itself. Calls under way reject with the same error. */
  onCrash?: (error: Error) => void;
}

/** Starts `dist/<entry>.js` on its own event loop, with typed calls in both directions. */
export function startThread<Remote extends object, Local extends object = object>(
  entry: string,
  local: Local,
  { name, onCrash, ...options }: ThreadOptions = {},
): Thread<Remote, Local> {
  // Node would go on tracking a descriptor that a socket has closed, and close its number again when the thread ends.
  const worker = new Worker(new URL(`dist/${entry}.js`, PACKAGE_ROOT), {
    ...options,
    trackUnmanagedFds: false,
  });
  const call = connect<Remote, Local>(worker, local);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- serveParent adds these calls
  const insight = call as unknown as Insight;
  if (name) named.set(name, insight);
  let stopping = false;
  let failure: Error | undefined;
  worker.on('error', (error) => (failure = error));
  worker.on('exit', (code) => {
    const error = failure ?? new Error(`the ${entry} thread ended with status ${code}`);
    call.$close(error);
    if (name && named.get(name) === insight) named.delete(name);
    if (!stopping) onCrash?.(error);
  });
  return {
    call,
    async stop() {
      stopping = true;
      await worker.terminate();
    },
  };
}

/** The thread's side of {@link startThread}. */
export function serveParent<Local extends object, Remote extends object = object>(
  local: Local,
): BirpcReturn<Remote, Local> {
  if (!parentPort) throw new Error('this module runs only as a worker thread');
  watchCollector();
  return connect<Remote, Local>(parentPort, Object.assign(local, OWN_INSIGHT));
}

function connect<Remote extends object, Local extends object>(
  port: Worker | MessagePort,
  local: Local,
): BirpcReturn<Remote, Local> {
  return createBirpc<Remote, Local>(local, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on('message', listener),
    bind: 'functions',
    timeout: -1,
  });
}
