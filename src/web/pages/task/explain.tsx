import type { EventView } from '../../../server/events.ts';
import type { Explanation } from '../../../server/explain.ts';
import { plural } from '../../../text/words.ts';
import { milliseconds, sentence } from '../../data/format.ts';
import { EventTable } from '../../ui/events.tsx';
import { Card, Empty } from '../../ui/layout.tsx';

export function Explain({ whyRuns, whyAlerts, decisions, changes, timeout }: Explanation) {
  const advice = timeout?.suggested
    ? `; the P99 of ${plural(timeout.runs, 'passing run')} is ${milliseconds(timeout.p99)}, which suggests ${timeout.suggested}`
    : '';
  const aboutTimeout = timeout
    ? [`its timeout is ${timeout.current}${advice}${timeout.caution ? `, but ${timeout.caution}` : ''}`]
    : [];
  return (
    <>
      <div class="columns">
        <Reasons title="Why it runs, or does not" reasons={[...whyRuns, ...aboutTimeout]} />
        <Reasons title="Why anyone is paged, or is not" reasons={whyAlerts} />
      </div>
      <Events title="Alert decisions" items={decisions} />
      <Events title="Changes of state" items={changes} />
    </>
  );
}

function Reasons({ title, reasons }: { title: string; reasons: string[] }) {
  return (
    <Card title={title}>
      <ul class="reasons">
        {reasons.map((reason) => (
          <li>{sentence(reason)}</li>
        ))}
      </ul>
    </Card>
  );
}

function Events({ title, items }: { title: string; items: EventView[] }) {
  return (
    <Card title={title}>
      {items.length > 0 ? <EventTable items={items} withTask={false} /> : <Empty>None yet.</Empty>}
    </Card>
  );
}
