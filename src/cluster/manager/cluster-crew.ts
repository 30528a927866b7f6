import type { Task } from '../../engine/task.ts';
import { own } from '../../schema/data.ts';
import type { Charge, Conflict, ConflictQuery } from '../../store/cluster/charge.ts';
import { UsageError } from '../../text/errors.ts';
import type { Crew, Group, Roll, Seat } from '../crew.ts';
import type { Manager } from './manager.ts';
import { isPresent } from './membership.ts';
import { ANYWHERE, ON_WORKER } from './posts.ts';

export class ClusterCrew implements Crew {
  readonly isCluster = true;
  readonly #name: string;
  readonly #manager: Manager;
  readonly #charge: Pick<Charge, 'conflicts'>;

  constructor(name: string, manager: Manager, charge: Pick<Charge, 'conflicts'>) {
    this.#name = name;
    this.#manager = manager;
    this.#charge = charge;
  }

  get isNetworkDown(): boolean {
    return this.#manager.intake.isNetworkDown;
  }

  roll(): Roll {
    const { members, rows, coordinator, placement } = this.#manager;
    const workers = Array.from(members.values(), ({ name, location, state, since, allowsExec }) => {
      const { tenure, status } = rows.get(name) ?? {};
      return { name, location, state, since, allowsExec, tasks: placement.posts.countOf(name), tenure, status };
    });
    return {
      state: [...members.values()].some(isPresent) ? coordinator.phase : 'Empty',
      generation: coordinator.facts.generation,
      manager: this.#name,
      groups: this.#groups(),
      workers: workers.toSorted((a, b) => (a.name < b.name ? -1 : 1)),
      unassigned: placement.posts.vacant.size,
      rebalances: coordinator.facts.rebalances,
    };
  }

  seatsOf({ record }: Task): Seat[] {
    return this.#manager.placement.posts.of(record.id).map(({ seat, worker, execution, since }) => ({
      location: seat === ANYWHERE || seat.startsWith(ON_WORKER) ? null : seat,
      ...(worker === null ? { worker, execution: null, since: null } : { worker, execution, since }),
    }));
  }

  conflicts(query: ConflictQuery): Promise<Conflict[]> {
    return this.#charge.conflicts(query);
  }

  forget(name: string): void {
    const member = this.#manager.members.get(name);
    if (!member) throw new UsageError(`the cluster has no worker ${name}`);
    if (isPresent(member)) throw new UsageError(`${name} is still running: stop it first`);
    this.#manager.coordinator.forget(member);
  }

  /** One with no worker is `Empty` while a task asks for it, and else `Dead` until its last worker is forgotten. */
  #groups(): Group[] {
    const { members, coordinator, placement } = this.#manager;
    const wanted = new Set(Array.from(placement.posts.vacant, ({ seat }) => seat));
    wanted.delete(ANYWHERE);
    const all = [...members.values()];
    return [...new Set([...all.map(({ location }) => location), ...wanted])].toSorted().map((name): Group => {
      const isManned = all.some((member) => member.location === name && isPresent(member));
      const phase = coordinator.current?.groups.includes(name) ? coordinator.phase : 'Stable';
      const state = isManned ? phase : wanted.has(name) ? 'Empty' : 'Dead';
      return { name, state, generation: own(coordinator.facts.generations, name) ?? 0 };
    });
  }
}
