import type { FastifyInstance } from 'fastify';
import type { CrewMember, Seat } from '../cluster/crew.ts';
import { isPresent, type Rebalance } from '../cluster/manager/membership.ts';
import type { Conflict } from '../store/cluster/charge.ts';
import { NAME_PATTERN } from '../text/names.ts';
import { rfc3339, rfc3339OrNull } from '../time/clock.ts';
import { actionSchema, actorOf, REASON, type ActionBody } from './actor.ts';
import { pageOf, pageParameters, type PageQuery } from './paging.ts';
import { stored, type Parts } from './parts.ts';

interface AssignmentQuery extends PageQuery {
  worker?: string;
  unassigned: boolean;
}

export function clusterRoutes(api: FastifyInstance, parts: Parts): void {
  const { crew, engine, events, journal } = parts;
  const taking = (summary: string, cursor: string, more: object) => ({
    schema: {
      summary,
      querystring: { type: 'object', properties: { ...pageParameters(cursor), ...more }, additionalProperties: false },
    },
  });

  api.get(
    '/v1/cluster',
    { schema: { summary: 'Give the manager, the groups, the workers and the last rebalances' } },
    () => clusterView(parts),
  );

  const filters = {
    worker: { type: 'string', pattern: NAME_PATTERN },
    unassigned: { type: 'boolean', default: false },
  };
  const assignments = taking('List tasks by id, with the workers that run them', '^[a-z0-9._-]+$', filters);
  api.get<{ Querystring: AssignmentQuery }>('/v1/cluster/assignments', assignments, ({ query }) => {
    const { limit, cursor = '', worker, unassigned } = query;
    const isWanted = (seat: Seat): boolean =>
      unassigned ? seat.worker === null : (worker ?? seat.worker) === seat.worker;
    const found: AssignmentView[] = [];
    for (const task of engine.roster.tasks()) {
      if (found.length > limit) break;
      const seats = task.record.id > cursor ? crew.seatsOf(task) : [];
      if (seats.some(isWanted)) found.push({ task: task.record.id, seats: seats.map(seatView) });
    }
    return pageOf(found, limit, ({ task }) => task);
  });

  const conflicts = taking('List the times that two workers ran one task', '^\\d{1,15}:[a-z0-9._-]+:[a-z0-9]+$', {
    task: { type: 'string' },
  });
  api.get<{ Querystring: PageQuery & { task?: string } }>('/v1/cluster/conflicts', conflicts, async ({ query }) => {
    const [at, task = '', execution = ''] = query.cursor?.split(':') ?? [];
    const before = at === undefined ? undefined : { at: Number(at), task, execution };
    const found = await crew.conflicts({ task: query.task, before, limit: query.limit + 1 });
    const { items, next } = pageOf(found, query.limit, (last) => `${last.at}:${last.task}:${last.execution}`);
    return { items: items.map(conflictView), next };
  });

  const schema = {
    summary: 'Forget a worker that has left or is lost, and end its alerts',
    ...actionSchema({ reason: REASON }),
  };
  api.post<{ Params: { name: string }; Body: ActionBody }>(
    '/v1/cluster/workers/:name/forget',
    { schema },
    async (request) => {
      const [{ name }, { reason }] = [request.params, request.body];
      crew.forget(name);
      const text = `forgot the worker ${name}${reason ? `: ${reason}` : ''}`;
      events.add({ kind: 'action.forget', text, actor: actorOf(request) }, 'info');
      await stored(journal);
      return clusterView(parts);
    },
  );
}

function clusterView({ crew }: Parts) {
  const { workers, rebalances, ...roll } = crew.roll();
  return {
    isCluster: crew.isCluster,
    ...roll,
    workers: workers.filter(isPresent).map(workerView),
    /** Those that have left or are lost, until they are forgotten. */
    absent: workers.filter((worker) => !isPresent(worker)).map(workerView),
    rebalances: rebalances.map(rebalanceView),
  };
}

export type ClusterView = ReturnType<typeof clusterView>;

/** What the status says of a cluster. Null for a runtime that is alone. */
export function clusterSummary({ crew, engine }: Parts) {
  if (!crew.isCluster) return null;
  const { manager, state, generation, groups, workers, unassigned: vacancies } = crew.roll();
  const present = workers.filter(isPresent);
  const tasks = { unassigned: 0, partlyAssigned: 0 };
  for (const task of vacancies > 0 ? engine.roster.tasks() : []) {
    const seats = crew.seatsOf(task);
    const vacant = seats.filter(({ worker }) => worker === null).length;
    if (vacant > 0) tasks[vacant === seats.length ? 'unassigned' : 'partlyAssigned']++;
  }
  return {
    manager,
    state,
    generation,
    workers: present.length,
    lost: namesOf(workers.filter((worker) => worker.state === 'lost')),
    stalled: namesOf(present.filter(({ status }) => status?.isTicking === false)),
    versions: [...new Set(present.flatMap(({ status }) => status?.version ?? []))].toSorted(),
    emptyGroups: namesOf(groups.filter((group) => group.state === 'Empty')),
    ...tasks,
  };
}

export type ClusterSummary = NonNullable<ReturnType<typeof clusterSummary>>;

function namesOf(items: { name: string }[]): string[] {
  return items.map(({ name }) => name);
}

function workerView({ since, tenure, status, ...worker }: CrewMember) {
  return {
    ...worker,
    since: rfc3339(since),
    startedAt: rfc3339OrNull(tenure?.startedAt),
    restarts: tenure?.restarts ?? null,
    crashes: tenure?.crashes ?? null,
    version: status?.version ?? null,
    commit: status?.commit ?? null,
    healthy: status?.isTicking ?? null,
    clockOffset: status?.clock?.offset ?? null,
    zones: status?.zones ?? null,
    inFlight: status?.load.inFlight ?? null,
    waiting: status?.load.waiting ?? null,
  };
}

export type WorkerView = ReturnType<typeof workerView>;

function rebalanceView({ startedAt, ms, ...rebalance }: Rebalance) {
  return { ...rebalance, startedAt: rfc3339(startedAt), ms: ms ?? null };
}

export function seatView({ since, ...seat }: Seat) {
  return { ...seat, since: rfc3339OrNull(since) };
}

export type SeatView = ReturnType<typeof seatView>;

export interface AssignmentView {
  task: string;
  seats: SeatView[];
}

function conflictView({ task, execution, worker, successor, at, from, to }: Conflict) {
  return {
    task,
    execution,
    workers: [worker, successor],
    takenOverAt: rfc3339(at),
    from: rfc3339(from),
    to: rfc3339(to),
  };
}

export type ConflictView = ReturnType<typeof conflictView>;
