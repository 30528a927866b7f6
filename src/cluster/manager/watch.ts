import type { Post as Monitor } from '../../monitors/announcer.ts';
import type { Monitors } from '../../monitors/monitors.ts';
import { Patience } from '../../monitors/patience.ts';
import type { Core } from '../../runtime/core.ts';
import type { Conflict } from '../../store/cluster/charge.ts';
import type { WorkerRow } from '../../store/cluster/leases.ts';
import { listed, plural, someOf } from '../../text/words.ts';
import { rfc3339 } from '../../time/clock.ts';
import { disagreements } from '../skew.ts';
import type { Coordinator } from './coordinator.ts';
import type { Member } from './membership.ts';
import type { Posts } from './posts.ts';

/** Feeds the built-in monitors what only a cluster can have wrong. */
export class ClusterWatch {
  readonly #given: Pick<Core, 'clock' | 'events'>;
  readonly #monitors: Monitors;
  readonly #patience: Patience;
  /** The executions whose conflict has been told of. Each further run of theirs only makes it longer. */
  readonly #told = new Set<string>();

  constructor(given: Pick<Core, 'clock' | 'events'>, monitors: Monitors) {
    this.#given = given;
    this.#monitors = monitors;
    this.#patience = new Patience(given.clock, monitors.ledger);
  }

  onLost({ name }: Member, reason: string): void {
    const advice = `If it is gone for good, "watchbill cluster forget ${name}" ends this alert`;
    this.#monitors.ledger.report({ name: 'lost', worker: name }, `${reason}. ${advice}`);
  }

  onConflicts(conflicts: Conflict[]): void {
    const news = conflicts.filter(({ task, execution }) => !this.#told.has(`${task} ${execution}`));
    const [first] = news;
    if (!first) return;
    for (const { task, execution, worker, successor, at } of news) {
      this.#told.add(`${task} ${execution}`);
      const text = `${task} was run by both ${worker} and ${successor}, which took it over at ${rfc3339(at)}`;
      this.#given.events.add({ kind: 'cluster.conflict', task, text }, 'debug');
    }
    const [workers, successors] = [news.map(({ worker }) => worker), news.map(({ successor }) => successor)];
    const words = `ran on ${listed([...new Set(workers)], 'and')} as well as on ${listed([...new Set(successors)], 'or')}, around ${rfc3339(first.at)}`;
    this.#monitors.onConflicts([...new Set(news.map(({ task }) => task))], words);
  }

  /** `members` are oldest first. */
  seeWorkers(members: Member[], rows: ReadonlyMap<string, WorkerRow>): void {
    const { ledger } = this.#monitors;
    const active = members.flatMap(({ name, state }) => (state === 'active' && rows.get(name)) || []);
    const statuses = active.map(({ status }) => status);
    for (const { name: worker, status } of active) {
      ledger.clear({ name: 'lost', worker });
      this.#monitors.onVitals(worker, status.vitals);
      this.#judge(
        { name: 'skew', worker },
        disagreements(status, statuses, ledger.rules.of('skew').threshold).join('; '),
      );
    }
  }

  seePosts({ vacant }: Posts): void {
    const ids = [...new Set(Array.from(vacant, ({ task }) => task))].toSorted();
    const groups = [...new Set(Array.from(vacant, ({ seat }) => seat || 'any group'))].toSorted();
    const reason = `no worker of ${listed(groups, 'or')} is there for ${plural(ids.length, 'task')}: ${someOf(ids)}`;
    this.#judge({ name: 'unassigned' }, ids.length > 0 ? reason : '');
  }

  seeRebalance(coordinator: Coordinator): void {
    const { current, phase } = coordinator;
    const reason =
      current &&
      `it began at ${rfc3339(current.startedAt)}, and in ${phase} it waits for ${someOf(coordinator.awaited())}`;
    this.#judge({ name: 'rebalance' }, reason ?? '');
  }

  /** An empty reason says that all is well. */
  #judge(monitor: Monitor, reason: string): void {
    if (this.#patience.lasts(monitor, reason !== '')) this.#monitors.ledger.report(monitor, reason);
    else if (reason === '') this.#monitors.ledger.clear(monitor);
  }
}
