import type { Finding } from '../../config/finding.ts';
import type { Waiver } from '../../engine/revisions/compliance-report.ts';
import type { ComplianceView } from '../../server/compliance.ts';
import type { Cut } from '../../text/cut.ts';
import { plural } from '../../text/words.ts';
import { HOUR, MINUTE } from '../../time/duration.ts';
import { number, uptime } from '../data/format.ts';
import { useLive } from '../data/live.ts';
import { usePaged } from '../data/paged.ts';
import { href, usePlace } from '../data/paths.ts';
import { Findings } from '../ui/findings.tsx';
import { Card, Empty, Facts, Loaded, PagedList, PageHead, Table, type Column } from '../ui/layout.tsx';
import { TaskLink } from '../ui/links.tsx';
import { SeverityVerdict, Verdict } from '../ui/verdict.tsx';

const SOON_DAYS = 30;

export function CompliancePage() {
  const place = usePlace();
  const [rule, owner] = [place.get('rule'), place.get('owner')];
  return (rule ?? owner) === undefined ? <Summary /> : <FindingList rule={rule} owner={owner} />;
}

function Summary() {
  const live = useLive<ComplianceView>('compliance', MINUTE);
  return (
    <>
      <PageHead title="Compliance" />
      <Loaded live={live}>
        {({ totals: { tasks, tasksWithFindings, errors, warnings }, rules, owners, waivers }) => (
          <>
            <Facts
              look="tiles"
              facts={[
                [
                  'Tasks with no finding',
                  <>
                    {uptime(tasks > 0 ? 1 - tasksWithFindings / tasks : null)}{' '}
                    <small>
                      {number(tasks - tasksWithFindings)} of {number(tasks)}
                    </small>
                  </>,
                ],
                ['Errors', number(errors)],
                ['Warnings', number(warnings)],
                [
                  'Waivers',
                  <>
                    {number(waivers.total)} {waivers.expired > 0 && <small>{number(waivers.expired)} expired</small>}
                  </>,
                ],
              ]}
            />
            <List
              title="Findings by rule"
              list={rules}
              empty="The applied revision meets every rule."
              columns={[
                { title: 'Severity', cell: ({ severity }) => <SeverityVerdict of={severity} /> },
                { title: 'Rule', cell: ({ rule }) => <a href={href('compliance', { rule })}>{rule}</a> },
                { title: 'Asks', look: 'wide', cell: ({ description }) => description.replaceAll('`', '') },
                { title: 'Findings', look: 'figure', cell: ({ findings }) => number(findings) },
              ]}
            />
            <List
              title="Waivers, the soonest to expire first"
              list={waivers}
              empty="No task has a waiver."
              columns={[
                { title: 'Expires', cell: expiry },
                { title: 'Task', cell: ({ task }) => <TaskLink id={task} /> },
                { title: 'Rule', cell: ({ rule }) => rule },
                { title: 'Reason', look: 'wide', cell: ({ reason }) => reason },
                { title: 'Owner', cell: ({ owner }) => owner },
              ]}
            />
            <List
              title="Findings by owner"
              list={owners}
              empty="There are no tasks."
              columns={[
                {
                  title: 'Owner',
                  look: 'wide',
                  cell: ({ owner }) => <a href={href('compliance', { owner: owner ?? '' })}>{owner ?? 'No owner'}</a>,
                },
                { title: 'Tasks', look: 'figure', cell: (tally) => number(tally.tasks) },
                { title: 'With findings', look: 'figure', cell: (tally) => number(tally.tasksWithFindings) },
                { title: 'Errors', look: 'figure', cell: (tally) => number(tally.errors) },
                { title: 'Warnings', look: 'figure', cell: (tally) => number(tally.warnings) },
              ]}
            />
          </>
        )}
      </Loaded>
    </>
  );
}

function expiry({ daysLeft, expires }: Waiver) {
  if (daysLeft < 0) return <Verdict of="down">Expired {expires}</Verdict>;
  if (daysLeft > SOON_DAYS) return expires;
  return (
    <span title={expires}>
      <Verdict of="degraded">{daysLeft === 0 ? 'Today' : `In ${plural(daysLeft, 'day')}`}</Verdict>
    </span>
  );
}

function List<Item>({
  title,
  list: { items, total },
  empty,
  columns,
}: {
  title: string;
  list: Cut<Item>;
  empty: string;
  columns: Column<Item>[];
}) {
  return (
    <Card
      title={title}
      tools={
        total > items.length && (
          <span class="muted small">
            The first {number(items.length)} of {number(total)}
          </span>
        )
      }
    >
      {total > 0 ? <Table items={items} columns={columns} /> : <Empty>{empty}</Empty>}
    </Card>
  );
}

function FindingList({ rule, owner }: { rule: string | undefined; owner: string | undefined }) {
  // Each question lints again, and the answer changes only with the revision, which refreshes every view.
  const list = usePaged<Finding>('findings', { rule, owner }, HOUR);
  return (
    <>
      <PageHead title={`Findings of ${rule ?? (owner || 'tasks with no owner')}`}>
        <a class="button" href={href('compliance')}>
          All of compliance
        </a>
      </PageHead>
      <div class="card">
        <PagedList list={list} empty="There are none.">
          {(items) => <Findings findings={items} linksTasks />}
        </PagedList>
      </div>
    </>
  );
}
