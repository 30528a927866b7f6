import { markFault } from '../lifecycle.ts';
import type { Holding, Owners } from '../owners.ts';
import type { Roster } from '../roster.ts';
import { isOwned } from '../task.ts';

/** Ids of the tasks that an audit has confirmed, and is mending. Either list may be empty. */
export interface Findings {
  mismatched: string[];
  heldTwice: string[];
}

/** Compares each task's target state with what its owner is really doing, and mends the difference. */
export class Audit {
  readonly #roster: Roster;
  readonly #owners: Pick<Owners, 'holdings'>;
  readonly #onFindings: (findings: Findings) => void;
  /** A task that differs only once may have changed while the owners were answering. */
  #suspects = new Set<string>();
  #isRunning = false;

  constructor(roster: Roster, owners: Pick<Owners, 'holdings'>, onFindings: (findings: Findings) => void) {
    this.#roster = roster;
    this.#owners = owners;
    this.#onFindings = onFindings;
  }

  async run(): Promise<void> {
    if (this.#isRunning) return;
    this.#isRunning = true;
    const holdings = await this.#owners.holdings().finally(() => (this.#isRunning = false));
    const roster = this.#roster;
    const [held, doubled] = [new Map<string, Holding>(), new Set<string>()];
    for (const holding of holdings) {
      if (held.has(holding[0])) doubled.add(holding[0]);
      held.set(holding[0], holding);
    }
    const differing = roster.tasks().flatMap((task) => {
      const [, execution, isScheduled] = held.get(task.record.id) ?? [];
      if (!isOwned(task)) return [];
      held.delete(task.record.id);
      return task.fault || (execution === task.execution && isScheduled === !task.life.pause) ? [] : task.record.id;
    });
    const seen = [...new Set([...differing, ...held.keys(), ...doubled])];
    const confirmed = seen.filter((id) => this.#suspects.has(id));
    this.#suspects = new Set(seen.filter((id) => !this.#suspects.has(id)));
    if (confirmed.length === 0) return;

    for (const task of confirmed.flatMap((id) => roster.task(id) ?? []).filter(isOwned)) {
      const reason = doubled.has(task.record.id)
        ? 'two owners held it'
        : 'its owner was not doing with it what it should';
      markFault(roster, task, { state: 'failed', reason });
    }
    // Every owner drops one that is held twice, and the right one then gets it back.
    roster.assign(
      [],
      'now',
      confirmed.filter((id) => held.has(id) || doubled.has(id)),
    );
    this.#onFindings({
      mismatched: confirmed.filter((id) => !doubled.has(id)),
      heldTwice: confirmed.filter((id) => doubled.has(id)),
    });
  }
}
