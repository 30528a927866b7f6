import type { EventView } from '../../server/events.ts';
import { sentence } from '../data/format.ts';
import { Table } from './layout.tsx';
import { TaskLink } from './links.tsx';
import { Moment } from './time.tsx';
import { Verdict } from './verdict.tsx';

const TROUBLE = /^(delivery\.(failed|lost)|engine\.|revision\.rejected|cluster\.(lost|conflict))/;

export function EventTable({ items, withTask = true }: { items: EventView[]; withTask?: boolean }) {
  return (
    <Table
      items={items}
      columns={[
        { title: 'When', cell: ({ at }) => <Moment at={at} /> },
        {
          title: 'Event',
          cell: ({ kind }) =>
            TROUBLE.test(kind) ? <Verdict of="down">{kind}</Verdict> : <span class="muted">{kind}</span>,
        },
        withTask &&
          items.some(({ task }) => task) && { title: 'Task', cell: ({ task }) => task && <TaskLink id={task} /> },
        {
          title: 'What',
          look: 'wide',
          cell: ({ text, task }) => (task && text.startsWith(task) ? text : sentence(text)),
        },
        items.some(({ actor }) => actor) && { title: 'By', cell: ({ actor }) => actor },
      ]}
    />
  );
}
