import { OnDemandThread } from '../../threads/on-demand.ts';
import type { LoadApi } from './load-thread.ts';

export type Loader = Pick<ThreadedLoader, 'call'>;

/** The load thread, started anew after a revision has run it out of memory. */
export class ThreadedLoader extends OnDemandThread<LoadApi> {
  constructor() {
    super('engine/revisions/load-thread', { name: 'load' });
  }
}
