import type { ClusterView, ConflictView } from '../../../server/cluster.ts';
import { listed } from '../../../text/words.ts';
import { SECOND } from '../../../time/duration.ts';
import { milliseconds, number } from '../../data/format.ts';
import { usePaged } from '../../data/paged.ts';
import { Empty, PagedList, Table } from '../../ui/layout.tsx';
import { TaskLink, WorkerLink } from '../../ui/links.tsx';
import { Lasting, Moment } from '../../ui/time.tsx';
import { Verdict } from '../../ui/verdict.tsx';

export function Rebalances({ rebalances }: ClusterView) {
  return (
    <>
      <p class="muted">When a worker joins, leaves or is lost, some tasks move. The others go on running.</p>
      <div class="card">
        {rebalances.length === 0 ? (
          <Empty>There has been no rebalance.</Empty>
        ) : (
          <Table
            items={rebalances}
            columns={[
              { title: 'Began', cell: ({ startedAt }) => <Moment at={startedAt} /> },
              { title: 'Generation', look: 'figure', cell: ({ generation }) => number(generation) },
              {
                title: 'Took',
                look: 'figure',
                cell: ({ ms, startedAt }) =>
                  ms === null ? (
                    <Verdict of="degraded">
                      <Lasting since={startedAt} /> so far
                    </Verdict>
                  ) : (
                    milliseconds(ms)
                  ),
              },
              { title: 'Tasks moved', look: 'figure', cell: ({ moved }) => number(moved) },
              { title: 'Groups', cell: ({ groups }) => groups.toSorted().join(', ') },
              { title: 'Why', look: 'wide', cell: ({ reasons }) => listed(reasons, 'and') },
            ]}
          />
        )}
      </div>
    </>
  );
}

export function Conflicts() {
  const list = usePaged<ConflictView>('cluster/conflicts', {}, 5 * SECOND);
  return (
    <>
      <p class="muted">A worker that is frozen or cut off can go on running a task that another has taken over.</p>
      <div class="card">
        <PagedList list={list} empty="No task has been run by two workers at once.">
          {(items) => (
            <Table
              items={items}
              keyOf={({ task, execution }) => `${task} ${execution}`}
              columns={[
                { title: 'Task', cell: ({ task }) => <TaskLink id={task} /> },
                { title: 'Went on running on', cell: ({ workers: [name = ''] }) => <WorkerLink name={name} /> },
                { title: 'Taken over by', cell: ({ workers: [, name = ''] }) => <WorkerLink name={name} /> },
                { title: 'From', cell: ({ from }) => <Moment at={from} /> },
                { title: 'To', cell: ({ to }) => <Moment at={to} /> },
                {
                  title: 'For',
                  look: 'figure',
                  cell: ({ from, to }) => milliseconds(Date.parse(to) - Date.parse(from)),
                },
              ]}
            />
          )}
        </PagedList>
      </div>
    </>
  );
}
