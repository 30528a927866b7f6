import { TASKS_DIRECTORY } from '../../config/files.ts';
import { OnDemandThread } from '../../threads/on-demand.ts';
import type { LoadApi, Loaded } from './load-thread.ts';

export type Loader = Pick<ThreadedLoader, 'call'>;

export const TOO_LARGE_FOR_THE_HEAP: Loaded = {
  digest: 'out-of-memory',
  revision: undefined,
  enforced: undefined,
  findings: [
    {
      rule: 'config/limit',
      severity: 'error',
      message: "the config does not fit in the limit on the runtime's heap",
      help: 'split large files, or raise --max-old-space-size in NODE_OPTIONS',
      file: TASKS_DIRECTORY,
      line: 1,
      column: 1,
    },
  ],
};

/** The load thread, started anew after a revision has run it out of memory. */
export class ThreadedLoader extends OnDemandThread<LoadApi> {
  constructor() {
    super('engine/revisions/load-thread', { name: 'load' });
  }
}
