import type { CrewMember, GroupState, Roll } from '../../cluster/crew.ts';
/** The series of a cluster, as its manager has them. */
import { isPresent } from '../../cluster/manager/membership.ts';
import { family, seconds, type Labelled, type Value } from './exposition.ts';

const GROUP_STATES: GroupState[] = ['Empty', 'PreparingRebalance', 'AwaitingSync', 'Stable', 'Dead'];
const WORKER_STATES: CrewMember['state'][] = ['active', 'leaving', 'left', 'lost'];

type WorkerFamily = [name: string, help: string, valueOf: (worker: CrewMember) => Value];

/** Only for workers that are there: the last word of one that is gone would pass for a reading. */
const WORKER_FAMILIES: WorkerFamily[] = [
  ['tasks', 'Tasks that are assigned to a worker.', ({ tasks }) => tasks],
  ['runs_in_flight', 'Its runs under way.', ({ status }) => status?.load.inFlight],
  ['start_time_seconds', 'When its process started.', ({ tenure }) => seconds(tenure?.startedAt)],
  ['restarts_total', 'Its earlier starts.', ({ tenure }) => tenure?.restarts],
  [
    'clock_offset_seconds',
    "How far its clock is ahead of the database's.",
    ({ status }) => seconds(status?.clock?.offset),
  ],
  ['heap_used_bytes', 'The old generation of its fullest thread.', ({ status }) => status?.vitals?.heap.used],
  ['heap_limit_bytes', 'The most that this can hold.', ({ status }) => status?.vitals?.heap.limit],
  ['disk_free_bytes', 'Space left for its data directory.', ({ status }) => status?.vitals?.disk?.free],
  ['disk_size_bytes', 'The size of that file system.', ({ status }) => status?.vitals?.disk?.size],
];

export function clusterMetrics({
  manager,
  state,
  generation,
  groups,
  workers,
  unassigned,
  rebalances,
}: Roll): string[] {
  const last = rebalances.find(({ ms }) => ms !== undefined);
  return [
    family('watchbill_cluster_manager_info', 'The worker that is the manager.', [[{ worker: manager }, 1]]),
    family('watchbill_cluster_generation', 'It rises when a worker joins, leaves or is lost.', generation),
    family('watchbill_cluster_state', '1 for the state that the cluster is in.', statesOf(state)),
    family(
      'watchbill_cluster_group_state',
      '1 for the state that a group is in.',
      groups.flatMap((group) => statesOf(group.state, { location: group.name })),
    ),
    family(
      'watchbill_cluster_workers',
      'Workers by state.',
      WORKER_STATES.map((each) => [{ state: each }, workers.filter((worker) => worker.state === each).length]),
    ),
    family('watchbill_cluster_unassigned', 'Tasks with no worker, once for each location that lacks one.', unassigned),
    family(
      'watchbill_cluster_last_rebalance_duration_seconds',
      'How long the last whole rebalance took.',
      seconds(last?.ms),
    ),
    family('watchbill_cluster_last_rebalance_moved_tasks', 'How many tasks it moved.', last?.moved),
    ...workerMetrics(workers),
  ];
}

function statesOf(current: GroupState, labels = {}): Labelled[] {
  return GROUP_STATES.map((state) => [{ ...labels, state }, state === current]);
}

function workerMetrics(workers: CrewMember[]): string[] {
  const present = workers.filter(isPresent);
  return [
    family(
      'watchbill_worker_up',
      '1 if a worker holds its lease and its scheduler ticks, 0 if it is lost or stalled. Absent once it has left.',
      workers
        .filter(({ state }) => state !== 'left')
        .map((worker) => [labelsOf(worker), worker.state !== 'lost' && worker.status?.isTicking !== false]),
    ),
    family(
      'watchbill_worker_info',
      'The version and the commit that it runs.',
      present.map((worker) => [
        { ...labelsOf(worker), version: worker.status?.version ?? '', commit: worker.status?.commit ?? '' },
        1,
      ]),
    ),
    ...WORKER_FAMILIES.map(([name, help, valueOf]) =>
      family(
        `watchbill_worker_${name}`,
        help,
        present.map((worker) => [labelsOf(worker), valueOf(worker)]),
      ),
    ),
  ];
}

function labelsOf({ name, location }: CrewMember): Record<string, string> {
  return { worker: name, location };
}
