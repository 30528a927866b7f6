import type { Firing } from '../../monitors/views.ts';
import type { BoardRow, BoardView } from '../../server/board.ts';
import type { EventView } from '../../server/events.ts';
import type { MonitorOverview } from '../../server/monitors.ts';
import type { SilenceView } from '../../server/silences.ts';
import { listed, plural, someOf } from '../../text/words.ts';
import { SECOND } from '../../time/duration.ts';
import { call, may } from '../data/api.ts';
import { number, sentence } from '../data/format.ts';
import { QUICKLY, useLive } from '../data/live.ts';
import { usePaged } from '../data/paged.ts';
import { href, usePlace } from '../data/paths.ts';
import { status } from '../data/runtime.ts';
import { act } from '../ui/dialog.tsx';
import { EventTable } from '../ui/events.tsx';
import { Card, Choices, Empty, Loaded, PagedList, PageHead, Table, type Column } from '../ui/layout.tsx';
import { TaskLink, WorkerLink } from '../ui/links.tsx';
import { ActionButton } from '../ui/task-actions.tsx';
import { Lasting, Until } from '../ui/time.tsx';
import { SeverityVerdict, Verdict } from '../ui/verdict.tsx';

type Open = BoardRow & { alert: NonNullable<BoardRow['alert']> };

const SHOWN = 25;

export function AlertsPage() {
  return (
    <>
      <PageHead title="Alerts" />
      <OpenAlerts
        title="Firing"
        alert="firing"
        empty="No task's alert is firing."
        last={{ title: 'Sent to', cell: sentTo }}
      />
      <FiringMonitors />
      <OpenAlerts
        title="Held back"
        alert="held"
        empty="No alert is held back."
        last={{ title: 'Why it is held', look: 'wide', cell: ({ alert }) => sentence(alert.held?.why ?? '') }}
      />
      <Silences />
      <Deliveries />
    </>
  );
}

function sentTo({ alert: { channels, isEscalated, ack } }: Open) {
  return (
    <>
      {listed(channels, 'and') || <Verdict of="degraded">nobody</Verdict>}
      {isEscalated && ', escalated'}
      {ack && <p class="muted small">Acknowledged by {ack.actor}</p>}
    </>
  );
}

function OpenAlerts({
  title,
  alert,
  empty,
  last,
}: {
  title: string;
  alert: 'firing' | 'held';
  empty: string;
  last: Column<Open>;
}) {
  const live = useLive<BoardView>(`board?alert=${alert}&limit=${SHOWN}`);
  const total = live.data?.total ?? 0;
  const columns: (Column<Open> | false)[] = [
    { title: 'Severity', cell: (row) => <SeverityVerdict of={row.alert.severity} /> },
    { title: 'Task', cell: ({ id, name }) => <TaskLink id={id} name={name} /> },
    { title: 'For', cell: (row) => <Lasting since={row.alert.since} /> },
    { title: 'Reason', look: 'wide', cell: (row) => <span class="said">{row.alert.reason}</span> },
    last,
    alert === 'firing' &&
      may('operator') && {
        title: '',
        cell: (row) => (
          <div class="tools">
            {!row.alert.ack && <ActionButton name="ack" ids={[row.id]} />}
            <ActionButton name="silence" ids={[row.id]} />
          </div>
        ),
      },
  ];
  return (
    <Card
      title={title}
      count={total}
      tools={total > 1 && <a href={href('', { alert })}>See all {number(total)} on the board</a>}
    >
      <Loaded live={live}>
        {({ groups }) => {
          const items = groups.flatMap((group) => group.items).filter((row): row is Open => row.alert !== null);
          return items.length > 0 ? (
            <Table items={items} columns={columns} keyOf={({ id }) => id} />
          ) : (
            <Empty>{empty}</Empty>
          );
        }}
      </Loaded>
    </Card>
  );
}

function FiringMonitors() {
  const count = status.value?.monitors.firing ?? 0;
  const { data } = useLive<MonitorOverview>('monitors', 5 * SECOND, count);
  const items = data ? [...data.firing, ...data.tasks.firing] : [];
  if (items.length === 0) return null;
  return (
    <Card title="Built-in monitors" count={count}>
      <Table
        items={items}
        columns={[
          { title: 'Severity', cell: ({ severity }) => <SeverityVerdict of={severity} /> },
          {
            title: 'Monitor',
            cell: (firing) => (
              <>
                {firing.monitor} of <Subject {...firing} />
              </>
            ),
          },
          { title: 'For', cell: ({ since }) => <Lasting since={since} /> },
          {
            title: 'Reason',
            look: 'wide',
            cell: ({ reason, wellSince }) =>
              `${sentence(reason)}${wellSince ? '. It is well again, and about to end' : ''}`,
          },
          {
            title: 'Sent to',
            look: 'wide',
            cell: ({ told, held }) => (held ? `Held back: ${held.why}` : listed(told, 'and') || 'nobody'),
          },
        ]}
      />
    </Card>
  );
}

function Subject({ task, worker, isOfMember }: Firing) {
  if (task) return <TaskLink id={task} />;
  if (worker && isOfMember)
    return (
      <>
        worker <WorkerLink name={worker} />
      </>
    );
  return status.value?.cluster ? (
    <a href={href('cluster')}>the cluster</a>
  ) : (
    <a href={href('engine')}>worker {worker}</a>
  );
}

function Silences() {
  const list = usePaged<SilenceView>('silences', {}, QUICKLY, 'silences');
  const end = ({ id }: SilenceView): void =>
    act(call('POST', `silences/${id}/end`, { body: {} }).then(() => 'the silence has ended'));
  return (
    <Card title="Silences" count={status.value?.silences}>
      <PagedList list={list} empty="Nothing is silenced.">
        {(items) => (
          <Table
            items={items}
            keyOf={({ id }) => id}
            columns={[
              {
                title: 'Covers',
                look: 'wide',
                cell: ({ ids, tags }) =>
                  [someOf(ids), ...Object.entries(tags).map((tag) => tag.join('='))].filter(Boolean).join(', '),
              },
              { title: 'Reason', look: 'wide', cell: ({ reason }) => reason },
              { title: 'By', cell: ({ actor }) => actor },
              { title: 'Ends', cell: ({ until }) => <Until at={until} /> },
              may('operator') && { title: '', cell: (silence) => <button onClick={() => end(silence)}>End</button> },
            ]}
          />
        )}
      </PagedList>
    </Card>
  );
}

function Deliveries() {
  const place = usePlace();
  const only = place.get('deliveries');
  const list = usePaged<EventView>(
    'events',
    { kind: only ? ['delivery.failed', 'delivery.lost', 'delivery.flawed'] : 'delivery' },
    5 * SECOND,
  );
  const backlog = status.value?.outbox ?? [];
  const choices = [undefined, 'failures'].map((each) => ({
    label: sentence(each ?? 'all'),
    href: place.hrefWith({ deliveries: each, cursor: null }),
    isCurrent: each === only,
  }));
  return (
    <Card title="Deliveries" tools={<Choices label="Deliveries to show" choices={choices} />}>
      {backlog.length > 0 && (
        <Table
          items={backlog}
          columns={[
            {
              title: 'Channel',
              cell: ({ channel, lastError }) => <Verdict of={lastError ? 'down' : 'unknown'}>{channel}</Verdict>,
            },
            { title: 'Waiting', cell: ({ pending }) => plural(pending, 'message') },
            { title: 'Last error', look: 'wide', cell: ({ lastError }) => <span class="said">{lastError}</span> },
          ]}
        />
      )}
      <PagedList list={list} empty={only ? 'No delivery has failed.' : 'Nothing has been sent yet.'}>
        {(items) => <EventTable items={items} />}
      </PagedList>
    </Card>
  );
}
