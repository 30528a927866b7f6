import { hasTags } from '../alerts/routing.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { fields, listOf, mapOf, matching, text, withDefault, type Infer } from '../schema/fields.ts';
import type { Path, Problem } from '../schema/problem.ts';

export const MOST_SHOWN = 200;

const words = (description: string) => matching(description, '\\S', 'must not be empty');

export const statusPageField = fields(
  'A page at `/status` and badges, which anyone can read. Without this there are none.',
  {
    title: withDefault(words('Its heading.'), 'Service status'),
    description: text('Plain text under the heading.'),
    groups: {
      ...listOf(
        `The tasks that it shows, ${MOST_SHOWN} at most.`,
        fields('A group, for one of `tasks` and `tags`.', {
          title: words('Its heading.'),
          tasks: { ...listOf('The ids of its tasks, in the order in which they are shown.', text()), minItems: 1 },
          tags: mapOf('Tags that its tasks all have.', text()),
        }),
      ),
      minItems: 1,
    },
    labels: mapOf('What the page calls a task in place of its name, by id.', words('A label.')),
  },
  ['groups'],
);

export type StatusPageSpec = Infer<typeof statusPageField>;

/** A group that names nothing chooses nothing. */
export function chosenBy<T extends { spec: TaskSpec }>(
  { tasks: ids, tags = {} }: StatusPageSpec['groups'][number],
  byId: ReadonlyMap<string, T>,
): T[] {
  if (ids) return [...new Set(ids)].flatMap((id) => byId.get(id) ?? []);
  return Object.keys(tags).length === 0 ? [] : [...byId.values()].filter(({ spec }) => hasTags(spec, tags));
}

/** `checkId` gives the problem with an id, if there is one. */
export function statusPageProblems(
  page: Partial<StatusPageSpec> | undefined,
  byId: ReadonlyMap<string, { spec: TaskSpec }>,
  checkId: (id: string, path: Path) => Problem[],
): Problem[] {
  const { groups = [], labels = {} } = page ?? {};
  const problems = groups.flatMap(({ tasks, tags }, i): Problem[] => {
    const path = ['statusPage', 'groups', i];
    if (tasks && !tags) return tasks.flatMap((id, j) => checkId(id, [...path, 'tasks', j]));
    if (!tasks && Object.keys(tags ?? {}).length > 0) return [];
    return [{ rule: 'config/value', path, message: 'a group needs exactly one of tasks and tags, and not empty' }];
  });
  problems.push(...Object.keys(labels).flatMap((id) => checkId(id, ['statusPage', 'labels', id])));
  let shown = 0;
  if (groups.some((group) => (shown += chosenBy(group, byId).length) > MOST_SHOWN)) {
    const message = `the groups choose more than ${MOST_SHOWN} tasks, which is the limit of the status page`;
    problems.push({ rule: 'config/value', path: ['statusPage', 'groups'], message });
  }
  return problems;
}
