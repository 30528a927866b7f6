import type { AssignmentView, ClusterView } from '../../../server/cluster.ts';
import { NOTHING, number } from '../../data/format.ts';
import { QUICKLY } from '../../data/live.ts';
import { usePaged } from '../../data/paged.ts';
import { href, usePlace, type Query } from '../../data/paths.ts';
import { Choices, PagedList, Table } from '../../ui/layout.tsx';
import { TaskLink } from '../../ui/links.tsx';
import { Seats } from '../../ui/seats.tsx';
import { Ago } from '../../ui/time.tsx';

export function Assignments({ isCluster, workers, unassigned: vacancies }: ClusterView) {
  const place = usePlace();
  const unassigned = place.get('unassigned') === 'true';
  const worker = unassigned ? undefined : place.get('worker');
  const list = usePaged<AssignmentView>('cluster/assignments', { worker, unassigned }, QUICKLY);
  const choices = [
    choice('All', undefined, {}, !worker && !unassigned),
    choice('Unassigned', vacancies, { unassigned: true }, unassigned),
    ...workers.map(({ name, tasks }) => choice(name, tasks, { worker: name }, name === worker)),
  ];
  const empty = unassigned ? 'Every task has its workers.' : worker ? `${worker} runs no task.` : 'No task is running.';
  return (
    <>
      <Choices label="Assignments to show" look="chips" choices={choices} />
      <div class="card">
        <PagedList list={list} empty={empty}>
          {(items) => (
            <Table
              items={items}
              keyOf={({ task }) => task}
              columns={[
                { title: 'Task', cell: ({ task }) => <TaskLink id={task} /> },
                { title: 'Runs on', look: 'wide', cell: ({ seats }) => <Seats seats={seats} /> },
                isCluster && {
                  title: 'Last assigned',
                  cell: (item) => <Ago at={lastAssignedAt(item)} never={NOTHING} />,
                },
              ]}
            />
          )}
        </PagedList>
      </div>
    </>
  );
}

function choice(name: string, count: number | undefined, query: Query, isCurrent: boolean) {
  const label = (
    <>
      {name} {count !== undefined && <b>{number(count)}</b>}
    </>
  );
  return { label, href: href('cluster/assignments', query), isCurrent };
}

function lastAssignedAt({ seats }: AssignmentView): string | undefined {
  return seats
    .flatMap(({ since }) => since ?? [])
    .toSorted()
    .at(-1);
}
