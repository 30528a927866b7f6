/** The workers as the API asks about them. A runtime that is alone is a crew of one. */
import type { Task } from '../engine/task.ts';
import type { Tenure } from '../runtime/tenure.ts';
import type { Conflict, ConflictQuery } from '../store/cluster/charge.ts';
import type { Phase } from './manager/coordinator.ts';
import type { Member, Rebalance } from './manager/membership.ts';
import type { WorkerStatus } from './status.ts';

/** The group of workers that were given no `--location`. */
export const DEFAULT_GROUP = 'default';

export type GroupState = Phase | 'Empty' | 'Dead';

export interface Group {
  name: string;
  state: GroupState;
  generation: number;
}

export interface CrewMember extends Pick<Member, 'name' | 'location' | 'state' | 'since' | 'allowsExec'> {
  tasks: number;
  tenure: Tenure | undefined;
  status: Omit<WorkerStatus, 'busy' | 'isLeaving' | 'source'> | undefined;
}

export interface Roll {
  state: GroupState;
  generation: number;
  manager: string;
  groups: Group[];
  workers: CrewMember[];
  /** Places from which a task should run, and that have no worker. */
  unassigned: number;
  /** Newest first. */
  rebalances: readonly Rebalance[];
}

/** One place from which a task runs. */
export interface Seat {
  /** Null where any will do. */
  location: string | null;
  worker: string | null;
  execution: string | null;
  since: number | null;
}

export interface Crew {
  readonly isCluster: boolean;
  /** Whether the canaries blame the network of any worker. */
  readonly isNetworkDown: boolean;
  roll(): Roll;
  /** None for a task that no worker should run. */
  seatsOf(task: Task): Seat[];
  conflicts(query: ConflictQuery): Promise<Conflict[]>;
  /** Takes a worker that has left, or is lost, off the roll. */
  forget(name: string): void;
}
