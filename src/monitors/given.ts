import type { Core } from '../runtime/core.ts';

/** What the monitors need of the runtime. */
export interface Given extends Pick<Core, 'clock' | 'engine' | 'tenure' | 'worker'> {
  facts: Pick<Core['facts'], 'monitors' | 'workerMonitors' | 'aliveAt'>;
  journal: Pick<Core['journal'], 'putFacts'>;
  events: Pick<Core['events'], 'add'>;
  outbox: Pick<Core['outbox'], 'post' | 'gather' | 'owesRefresh'>;
  pool: Pick<Core['pool'], 'onBug' | 'isTicking'>;
  jobs: Pick<Core['jobs'], 'all'>;
}
