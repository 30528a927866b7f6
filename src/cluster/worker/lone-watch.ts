/** What a worker goes by while it alerts alone. It is kept on disk, so that a restart in an outage goes on from it. */
import type { Pending } from '../../alerts/delivery.ts';
import type { Facts } from '../../store/store.ts';
import type { Brief, Handback } from '../letters.ts';
import type { HeldDuty } from './duties.ts';

export interface LoneWatch {
  since: number;
  /** The first process that left it by stopping in good order. */
  leftBy?: string;
  brief: Brief;
  duties: HeldDuty[];
  /** By task, for those whose state it has changed: the key of the alert that was open before. */
  changed: Record<string, { knownKey: string | undefined }>;
  unsent: Pending[];
  facts: Partial<Facts>;
}

export function handbackOf({ since, duties, changed, unsent }: LoneWatch): Handback {
  const tasks = duties.flatMap(({ assignment: { id }, basis, state, verdictAt }) =>
    Object.hasOwn(changed, id) ? { id, basis, state, verdictAt, knownKey: changed[id]?.knownKey } : [],
  );
  return { since, tasks, unsent };
}
