import type { Condition } from '../../../board/condition.ts';
import { HOW_TO_GROW, offsetText, restartsText } from '../../../board/workers.ts';
import type { GroupState } from '../../../cluster/crew.ts';
import type { ClusterView, WorkerView } from '../../../server/cluster.ts';
import { plural } from '../../../text/words.ts';
import { may } from '../../data/api.ts';
import { NOTHING, number } from '../../data/format.ts';
import { href } from '../../data/paths.ts';
import { Card, Facts, Table, type Column } from '../../ui/layout.tsx';
import { WorkerLink } from '../../ui/links.tsx';
import { Ago } from '../../ui/time.tsx';
import { Flag, Verdict } from '../../ui/verdict.tsx';
import { ForgetButton, Revision, TaskCount, WorkerVerdict } from './parts.tsx';

const STATES: Record<GroupState, [look: Condition, meaning: string]> = {
  Stable: ['up', ''],
  PreparingRebalance: ['degraded', 'Workers are letting go of the tasks that move'],
  AwaitingSync: ['degraded', 'Workers are starting the tasks that they were given'],
  Empty: ['down', 'Tasks ask for it, and it has no worker'],
  Dead: ['disabled', 'It has no worker, and no task asks for it'],
};

export function StateVerdict({ state }: { state: GroupState }) {
  return <Verdict of={STATES[state][0]}>{state}</Verdict>;
}

export function Overview(view: ClusterView) {
  const { isCluster, generation, manager, workers, absent, unassigned } = view;
  const lost = absent.filter((worker) => worker.state === 'lost').length;
  return (
    <>
      {!isCluster && <p class="muted">{HOW_TO_GROW}</p>}
      <Facts
        look="tiles"
        facts={[
          ['Manager', <WorkerLink name={manager} />],
          ['Generation', number(generation)],
          ['Workers', number(workers.length)],
          ['Lost', lost > 0 ? <Verdict of="down">{number(lost)}</Verdict> : '0'],
          ['Assigned', number(workers.reduce((sum, { tasks }) => sum + tasks, 0))],
          [
            'Unassigned',
            unassigned > 0 ? (
              <a href={href('cluster/assignments', { unassigned: true })}>
                <Verdict of="down">{number(unassigned)}</Verdict>
              </a>
            ) : (
              '0'
            ),
          ],
        ]}
      />
      {absent.length > 0 && <Absent workers={absent} />}
      <Workers {...view} />
      <Groups {...view} />
    </>
  );
}

function firstColumns(manager?: string): Column<WorkerView>[] {
  return [
    {
      title: 'Worker',
      cell: ({ name }) => (
        <>
          <strong>
            <WorkerLink name={name} />
          </strong>{' '}
          {name === manager && <Flag tone="info">manager</Flag>}
        </>
      ),
    },
    { title: 'State', cell: (worker) => <WorkerVerdict {...worker} /> },
    { title: 'Group', cell: ({ location }) => location },
  ];
}

function Workers({ isCluster, workers, manager }: ClusterView) {
  return (
    <Card title="Workers" count={workers.length}>
      <Table
        items={workers}
        keyOf={({ name }) => name}
        columns={[
          ...firstColumns(isCluster ? manager : undefined),
          { title: 'Tasks', look: 'figure', cell: (worker) => <TaskCount {...worker} /> },
          { title: 'Started', cell: ({ startedAt }) => <Ago at={startedAt} never={NOTHING} /> },
          { title: 'Restarts', cell: (worker) => restartsText(worker) ?? NOTHING },
          { title: 'Version', cell: ({ version }) => version ?? NOTHING },
          { title: 'Revision', cell: (worker) => <Revision {...worker} /> },
          isCluster && {
            title: 'Clock offset',
            look: 'figure',
            cell: ({ clockOffset }) => (clockOffset === null ? NOTHING : offsetText(clockOffset)),
          },
        ]}
      />
    </Card>
  );
}

function Absent({ workers }: { workers: WorkerView[] }) {
  return (
    <Card
      title="Absent workers"
      count={workers.length}
      tools={<span class="muted small">Each is forgotten after a day</span>}
    >
      <Table
        items={workers}
        keyOf={({ name }) => name}
        columns={[
          ...firstColumns(),
          { title: 'Since', cell: ({ since }) => <Ago at={since} /> },
          may('operator') && {
            title: '',
            cell: (worker) => (
              <div class="tools">
                <ForgetButton {...worker} />
              </div>
            ),
          },
        ]}
      />
    </Card>
  );
}

function Groups({ groups, workers }: ClusterView) {
  return (
    <Card title="Groups" count={groups.length}>
      <Table
        items={groups}
        keyOf={({ name }) => name}
        columns={[
          { title: 'Group', cell: ({ name }) => <strong>{name}</strong> },
          { title: 'State', cell: (group) => <StateVerdict {...group} /> },
          { title: 'Generation', look: 'figure', cell: ({ generation }) => number(generation) },
          {
            title: 'Now',
            look: 'wide',
            cell({ name, state }) {
              const own = workers.filter(({ location }) => location === name);
              const tasks = own.reduce((sum, worker) => sum + worker.tasks, 0);
              return STATES[state][1] || `${plural(tasks, 'task')} on ${plural(own.length, 'worker')}`;
            },
          },
        ]}
      />
    </Card>
  );
}
