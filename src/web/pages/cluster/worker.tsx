import { offsetText } from '../../../board/workers.ts';
import { isPresent } from '../../../cluster/manager/membership.ts';
import type { ClusterView, WorkerView } from '../../../server/cluster.ts';
import { RangePicker } from '../../charts/range.tsx';
import { may } from '../../data/api.ts';
import { number } from '../../data/format.ts';
import { useLive } from '../../data/live.ts';
import { href } from '../../data/paths.ts';
import { Empty, Facts, Loaded, PageHead } from '../../ui/layout.tsx';
import { Ago, Lasting, Moment } from '../../ui/time.tsx';
import { Flag } from '../../ui/verdict.tsx';
import { EngineCharts } from '../engine/charts.tsx';
import { ForgetButton, Revision, TaskCount, WorkerVerdict } from './parts.tsx';

export function WorkerPage({ name }: { name: string }) {
  const live = useLive<ClusterView>('cluster');
  return (
    <Loaded live={live}>
      {({ isCluster, manager, workers, absent }) => {
        const worker = [...workers, ...absent].find((each) => each.name === name);
        return worker ? (
          <Worker worker={worker} isManager={isCluster && name === manager} />
        ) : (
          <Empty>
            The cluster has no worker {name}. <a href={href('cluster')}>See those that it has</a>
          </Empty>
        );
      }}
    </Loaded>
  );
}

function Worker({ worker, isManager }: { worker: WorkerView; isManager: boolean }) {
  const { name, location, since, startedAt, version, zones, allowsExec } = worker;
  const isHere = isPresent(worker);
  return (
    <>
      <div class="task-head">
        <PageHead title={`Worker ${name}`}>{!isHere && may('operator') && <ForgetButton {...worker} />}</PageHead>
        <div class="tools">
          <WorkerVerdict {...worker} />
          {!isHere && <Ago at={since} />}
          {isManager && <Flag tone="info">manager</Flag>}
          {allowsExec && <Flag>runs programs</Flag>}
          <span class="tag">group {location}</span>
        </div>
      </div>
      <div class="toolbar">
        <p class="muted">
          {version && (
            <>
              Watchbill {version}, started at <Moment at={startedAt} />, with time-zone data {zones}
            </>
          )}
        </p>
        <RangePicker />
      </div>
      {isHere && <Figures {...worker} />}
      <EngineCharts worker={name} />
    </>
  );
}

function Figures(worker: WorkerView) {
  const { startedAt, restarts, crashes, inFlight, waiting, clockOffset } = worker;
  return (
    <Facts
      look="tiles"
      facts={[
        ['Tasks', <TaskCount {...worker} />],
        [
          'Runs in flight',
          <>
            {number(inFlight)} {Boolean(waiting) && <small>{number(waiting)} waiting</small>}
          </>,
        ],
        ['Up for', startedAt && <Lasting since={startedAt} />],
        [
          'Restarts',
          <>
            {number(restarts)} {Boolean(crashes) && <small>{crashes} after a crash</small>}
          </>,
        ],
        ['Revision', <Revision {...worker} />],
        ['Clock offset', clockOffset !== null && offsetText(clockOffset)],
      ]}
    />
  );
}
