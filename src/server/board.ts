import type { FastifyInstance } from 'fastify';
import { arrange, conditionOfTask, grouped, inNameOrder, type Filter, type Group } from '../board/arrange.ts';
import { CONDITIONS } from '../board/condition.ts';
import { facetsOf } from '../board/facets.ts';
import { RecentRuns } from '../board/recent-runs.ts';
import { isActive, type Task } from '../engine/task.ts';
import { probes } from '../probes/registry.ts';
import { shorten } from '../text/words.ts';
import { waitAtMost } from '../time/clock.ts';
import { gzipReply } from './gzip.ts';
import { PATIENCE_MS, stored, type Parts } from './parts.ts';
import { taskViews, type TaskView } from './task-view.ts';

interface BoardQuery extends Filter {
  group?: string;
  page: number;
  limit: number;
}

const GROUPS_A_PAGE = 20;
const LONGEST_REASON = 400;

const FILTER = {
  search: { type: 'string', maxLength: 200 },
  tag: { type: 'array', maxItems: 50, items: { type: 'string', pattern: '^[^=]+=' } },
  owner: { type: 'string' },
  alert: { enum: ['firing', 'held'] },
  show: { enum: [...CONDITIONS, 'wrong'] },
};

const LAYOUT = {
  group: { type: 'string', pattern: '^(owner|tag:.+)$' },
  page: { type: 'integer', minimum: 1, default: 1 },
  limit: { type: 'integer', minimum: 1, maximum: 200, default: 100 },
};

export function boardRoutes(api: FastifyInstance, parts: Parts): void {
  const { roster, recorder } = parts.engine;
  const recent = new RecentRuns(parts.history, () => stored(parts.journal));
  const listed = inNameOrder(roster);
  recorder.observers.push((run) => recent.see(run));
  const taking = (summary: string, properties: object = {}) => ({
    summary,
    querystring: { type: 'object', properties },
  });

  api.get<{ Querystring: BoardQuery }>(
    '/v1/board',
    {
      schema: taking('Give a page of the board, with what is wrong first', { ...FILTER, ...LAYOUT }),
      onSend: gzipReply,
    },
    ({ query }) => boardView(listed(), query, recent, parts),
  );
  api.get<{ Querystring: Filter }>(
    '/v1/board/ids',
    { schema: taking('List the ids of the tasks that a filter of the board finds', FILTER), onSend: gzipReply },
    ({ query }) => idsView(arrange(listed(), query).tasks),
  );
  api.get('/v1/board/facets', { schema: taking('List the owners and tags that tasks have') }, () =>
    facetsOf(roster.tasks()),
  );
}

/** Actions refuse a disabled task, so those are kept apart. */
function idsView(tasks: Task[]) {
  const idsOf = (active: boolean): string[] =>
    tasks.filter((task) => isActive(task) === active).map(({ record }) => record.id);
  return { active: idsOf(true), disabled: idsOf(false) };
}

export type BoardIds = ReturnType<typeof idsView>;

async function boardView(all: readonly Task[], query: BoardQuery, recent: RecentRuns, parts: Parts) {
  const { counts, tasks } = arrange(all, query);
  const { page, pages, groups } =
    query.group === undefined
      ? pageOfTasks({ value: null, counts, tasks }, query)
      : pageOfGroups(grouped(tasks, query.group), query);
  const shown = groups.flatMap((group) => group.shown);
  await waitAtMost(parts.clock, PATIENCE_MS, recent.load(shown));
  const views = new Map((await taskViews(shown, parts)).map((view) => [view.id, view]));
  const rowsOf = (task: Task): BoardRow[] => {
    const view = views.get(task.record.id);
    return view ? [rowView(task, view, recent)] : [];
  };
  return {
    total: tasks.length,
    counts,
    page,
    pages,
    groups: groups.map((group) => ({
      value: group.value,
      total: group.tasks.length,
      counts: group.counts,
      items: group.shown.flatMap(rowsOf),
    })),
  };
}

export type BoardView = Awaited<ReturnType<typeof boardView>>;

/** A page past the end is the last, since the list shrinks as tasks recover. */
function pageOf<Item>(all: Item[], size: number, asked: number) {
  const pages = Math.max(1, Math.ceil(all.length / size));
  const page = Math.min(asked, pages);
  return { page, pages, items: all.slice((page - 1) * size, page * size) };
}

function pageOfTasks(all: Group, { page, limit }: BoardQuery) {
  const { items, ...place } = pageOf(all.tasks, limit, page);
  return { ...place, groups: [{ ...all, shown: items }] };
}

/** Each group shows its worst, so that a large one cannot push another's trouble off the page. */
function pageOfGroups(all: Group[], { page, limit }: BoardQuery) {
  const { items, ...place } = pageOf(all, GROUPS_A_PAGE, page);
  const rowsWith = (most: number): number => items.reduce((sum, { tasks }) => sum + Math.min(most, tasks.length), 0);
  let most = limit;
  while (most > 1 && rowsWith(most) > limit) most--;
  return { ...place, groups: items.map((group) => ({ ...group, shown: group.tasks.slice(0, most) })) };
}

function rowView(task: Task, view: TaskView, recent: RecentRuns) {
  const { id, name, state, health, lastRun, lastSuccessAt, nextRunAt, owner, tags, alert, pause, fault } = view;
  const reason = fault?.reason ?? (pause?.by === 'person' ? pause.reason : (lastRun?.reason ?? alert?.reason));
  return {
    id,
    name,
    kind: probes.chosenBy(task.spec).name,
    condition: conditionOfTask(task),
    state,
    health,
    reason: reason ? shorten(reason, LONGEST_REASON) : null,
    ms: lastRun && lastRun.attempts > 0 ? lastRun.ms : null,
    lastSuccessAt,
    nextRunAt,
    owner: owner?.primary ?? null,
    tags,
    alert: alert && { ...alert, reason: shorten(alert.reason, LONGEST_REASON) },
    quiet: view.quiet,
    drill: view.drill,
    reachesNobody: view.reachesNobody,
    recent: recent.of(task).map(({ outcome, ms }) => [outcome, ms] as const),
  };
}

export type BoardRow = ReturnType<typeof rowView>;
