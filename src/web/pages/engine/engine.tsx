import type { EventView } from '../../../server/events.ts';
import type { MonitorOverview } from '../../../server/monitors.ts';
import type { StatusView } from '../../../server/status.ts';
import { SECOND } from '../../../time/duration.ts';
import { RangePicker } from '../../charts/range.tsx';
import { milliseconds, number } from '../../data/format.ts';
import { SLOWLY, useLive } from '../../data/live.ts';
import { usePaged } from '../../data/paged.ts';
import { href, usePlace } from '../../data/paths.ts';
import { status } from '../../data/runtime.ts';
import { EventTable } from '../../ui/events.tsx';
import { Card, Choices, Facts, Loaded, PagedList, PageHead, Table } from '../../ui/layout.tsx';
import { WorkerLink } from '../../ui/links.tsx';
import { MonitorTable } from '../../ui/monitors.tsx';
import { Ago, Lasting } from '../../ui/time.tsx';
import { Verdict } from '../../ui/verdict.tsx';
import { EngineCharts } from './charts.tsx';

const LOGS = [
  { kind: 'action', label: 'Actions' },
  { kind: 'revision', label: 'Revisions' },
  { kind: 'engine', label: 'Engine troubles' },
  { kind: 'cluster', label: 'Cluster' },
  { kind: 'all', label: 'Everything' },
];

export function EnginePage({ tab }: { tab: string | undefined }) {
  const choices = [
    { label: 'Health', href: href('engine'), isCurrent: tab === undefined },
    { label: 'Audit log', href: href('engine/audit'), isCurrent: tab === 'audit' },
  ];
  return (
    <>
      <PageHead title="Engine" />
      <Choices label="About the engine" look="tabs" choices={choices} />
      {tab === 'audit' ? <AuditLog /> : status.value && <Health {...status.value} />}
    </>
  );
}

function Health({ healthy, version, startedAt, runs, outbox, source, jobs, results, cluster }: StatusView) {
  const monitors = useLive<MonitorOverview>('monitors', SLOWLY);
  return (
    <>
      <div class="toolbar">
        <p class="muted">
          Watchbill {version}, following {source.location}
          {source.branch && ` on ${source.branch}`}
          {cluster && (
            <>
              . The charts are of the manager, <WorkerLink name={cluster.manager} />
            </>
          )}
        </p>
        <RangePicker />
      </div>
      <Facts
        look="tiles"
        facts={[
          ['Scheduler', <Verdict of={healthy ? 'up' : 'down'}>{healthy ? 'Ticking' : 'Stalled'}</Verdict>],
          ['Up for', <Lasting since={startedAt} />],
          ['Runs in flight', number(runs.inFlight)],
          ['Runs waiting', number(runs.waiting)],
          ['Messages waiting', number(outbox.reduce((sum, { pending }) => sum + pending, 0))],
          ['Config read', <Ago at={source.syncedAt} />],
        ]}
      />
      <EngineCharts />
      <Card title={cluster ? 'Monitors of the cluster and its workers' : 'Monitors of this worker'}>
        <Loaded live={monitors}>{({ items }) => <MonitorTable items={items} />}</Loaded>
      </Card>
      <Card title="Background jobs">
        <Table
          items={jobs}
          columns={[
            {
              title: 'Job',
              cell: ({ name, error, lastRunAt }) => (
                <Verdict of={error ? 'down' : lastRunAt ? 'up' : 'unknown'}>{name}</Verdict>
              ),
            },
            {
              title: 'Last success',
              cell: ({ isRunning, lastSuccessAt }) =>
                isRunning ? 'running now' : <Ago at={lastSuccessAt} never="not since the start" />,
            },
            { title: 'Took', look: 'figure', cell: ({ ms }) => milliseconds(ms) },
            { title: 'Error', look: 'wide', cell: ({ error }) => error },
          ]}
        />
      </Card>
      {results.length > 0 && (
        <Card title="Result sinks">
          <Table
            items={results}
            columns={[
              { title: 'Sink', cell: ({ name, error }) => <Verdict of={error ? 'down' : 'up'}>{name}</Verdict> },
              { title: 'Behind', look: 'figure', cell: ({ behind }) => number(behind) },
              { title: 'Lost', look: 'figure', cell: ({ lost }) => number(lost) },
              { title: 'Error', look: 'wide', cell: ({ error }) => error },
            ]}
          />
        </Card>
      )}
    </>
  );
}

function AuditLog() {
  const place = usePlace();
  const kind = place.get('kind') ?? 'action';
  const list = usePaged<EventView>('events', { kind: kind === 'all' ? null : kind }, 5 * SECOND);
  const choices = LOGS.filter((log) => log.kind !== 'cluster' || status.value?.cluster).map((log) => ({
    label: log.label,
    href: place.hrefWith({ kind: log.kind, cursor: null }),
    isCurrent: log.kind === kind,
  }));
  return (
    <>
      <div class="toolbar">
        <Choices label="Events to show" choices={choices} />
      </div>
      <div class="card">
        <PagedList list={list} empty="Nothing of this kind has happened.">
          {(items) => <EventTable items={items} />}
        </PagedList>
      </div>
    </>
  );
}
