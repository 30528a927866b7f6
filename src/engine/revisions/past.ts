import pLimit from 'p-limit';
import type { Definition } from '../../config/revision.ts';
import type { CommitSnapshot } from '../../source/source.ts';
import type { RevisionArchive } from '../../store/revisions.ts';
import { OnDemandThread } from '../../threads/on-demand.ts';
import { MINUTE } from '../../time/duration.ts';
import { Answers } from './answers.ts';
import type { HistoryApi, Summary } from './history-thread.ts';

type Calls = OnDemandThread<HistoryApi>['call'];

/** The server replies with its status. */
export class TooBusy extends Error {
  readonly statusCode = 503;
}

const IDLE_MS = MINUTE;
const MOST_WAITING = 16;
const MOST_SUMMARIES = 1000;

/** The way to the history thread. Summaries are kept on this side, so they outlive it. */
export class PastRevisions {
  readonly #archive: RevisionArchive;
  readonly #thread = new OnDemandThread<HistoryApi>('engine/revisions/history-thread', {
    name: 'history',
    idleMs: IDLE_MS,
  });
  readonly #inTurn = pLimit(1);
  readonly #summaries = new Answers<Summary>(MOST_SUMMARIES);

  constructor(archive: RevisionArchive) {
    this.#archive = archive;
  }

  /** One piece of work at a time. Throws at once when too many wait. */
  read<Result>(work: (call: Calls) => Promise<Result>): Promise<Result> {
    if (this.#inTurn.pendingCount >= MOST_WAITING)
      throw new TooBusy(`${MOST_WAITING} questions about past revisions are waiting already: try again shortly`);
    return this.#inTurn(() => this.#thread.use(work));
  }

  summary(snapshot: CommitSnapshot): Promise<Summary> {
    return this.#summaries.to(snapshot.commit, () => this.read((call) => call.summary(snapshot)));
  }

  /** What an applied revision did to the one before it. With `tasks`, to those alone. */
  storedSummary(sequence: number, tasks?: string[]): Promise<Summary> {
    const work = async (call: Calls): Promise<Summary> => {
      const pairs = await this.#archive.versionPairs([sequence], tasks);
      const side = async (name: 'before' | 'after', at: number) => ({
        settings: tasks ? {} : await this.#archive.settingsAt(at),
        tasks: pairs.flatMap(({ id, file, [name]: json }): Definition[] => (json === null ? [] : [{ id, file, json }])),
      });
      return call.storedSummary(await side('before', sequence - 1), await side('after', sequence));
    };
    return this.#summaries.to([sequence, tasks], () => this.read(work));
  }

  stop(): Promise<void> {
    return this.#thread.stop();
  }
}
