import type { MonitorView } from '../../monitors/views.ts';
import { listed } from '../../text/words.ts';
import { NOTHING, sentence } from '../data/format.ts';
import { Table } from './layout.tsx';
import { Verdict } from './verdict.tsx';

export function MonitorTable({ items }: { items: MonitorView[] }) {
  return (
    <Table
      items={items}
      columns={[
        { title: 'Monitor', cell: ({ name }) => <strong>{name}</strong> },
        { title: 'Now', cell: standing },
        {
          title: 'Threshold',
          cell: ({ threshold, for: lasting }) =>
            `${threshold ?? NOTHING}${lasting && lasting !== '0s' ? ` for ${lasting}` : ''}`,
        },
        { title: 'Interval', cell: ({ interval }) => interval },
        { title: 'Severity', cell: ({ severity }) => severity },
        { title: 'Hours', cell: ({ activeHours }) => (activeHours.length > 0 ? 'limited' : 'always') },
        { title: 'Goes to', cell: ({ receivers }) => listed(receivers, 'and') || 'nobody' },
        {
          title: 'Set by',
          look: 'wide',
          cell: ({ from }) => <span class="muted">{[...new Set(Object.values(from))].join(', ')}</span>,
        },
      ]}
    />
  );
}

function standing({ enabled, firing }: MonitorView) {
  if (!firing) return <Verdict of={enabled ? 'up' : 'disabled'}>{enabled ? 'Quiet' : 'Off'}</Verdict>;
  return (
    <span title={sentence(firing.reason)}>
      <Verdict of={firing.severity === 'critical' ? 'down' : 'degraded'}>Firing</Verdict>
    </span>
  );
}
