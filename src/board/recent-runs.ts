import { LRUCache } from 'lru-cache';
import type { Outcome, Run } from '../engine/run.ts';
import { idsOf, type Task } from '../engine/task.ts';
import type { History } from '../history/history.ts';

export interface RecentRun {
  scheduledAt: number;
  execution: string;
  outcome: Outcome;
  ms: number;
}

interface Entry {
  ids: string;
  /** Oldest first. */
  runs: RecentRun[];
  loaded: Promise<void>;
}

export const RECENT_RUNS = 30;
const MOST_TASKS = 2000;

/** The last runs of the tasks that somebody looks at. Each is read from the store once, and then kept up as it runs. */
export class RecentRuns {
  readonly #history: Pick<History, 'latest'>;
  readonly #stored: () => Promise<void>;
  readonly #entries = new LRUCache<string, Entry>({ max: MOST_TASKS });

  /** `stored` resolves once the runs so far can be read from the history. */
  constructor(history: Pick<History, 'latest'>, stored: () => Promise<void>) {
    this.#history = history;
    this.#stored = stored;
  }

  see(run: Run): void {
    const entry = this.#entries.peek(run.task);
    if (entry) add(entry, [run]);
  }

  async load(tasks: Task[]): Promise<void> {
    let stored: Promise<void> | undefined;
    const loading = tasks.map((task) => {
      const [{ id }, ids] = [task.record, idsOf(task)];
      const known = this.#entries.get(id);
      if (known?.ids === ids.join(' ')) return known.loaded;
      const loaded = (stored ??= this.#stored())
        .then(async () => add(entry, await this.#history.latest(ids, RECENT_RUNS)))
        .catch(() => void this.#entries.delete(id));
      const entry: Entry = { ids: ids.join(' '), runs: [], loaded };
      this.#entries.set(id, entry);
      return loaded;
    });
    await Promise.all(loading);
  }

  of({ record }: Task): RecentRun[] {
    return this.#entries.peek(record.id)?.runs ?? [];
  }
}

/** A run that ends while the store is read comes both ways. */
function add(entry: Entry, runs: Run[]): void {
  const isNew = (run: Run): boolean =>
    !entry.runs.some(({ scheduledAt, execution }) => scheduledAt === run.scheduledAt && execution === run.execution);
  const added = runs
    .filter(isNew)
    .map(({ scheduledAt, execution, outcome, ms }) => ({ scheduledAt, execution, outcome, ms }));
  entry.runs = [...entry.runs, ...added].toSorted((a, b) => a.scheduledAt - b.scheduledAt).slice(-RECENT_RUNS);
}
