import type { ExceptionView } from '../../../history/exceptions.ts';
import type { Explanation } from '../../../server/explain.ts';
import type { IncidentView } from '../../../server/history.ts';
import { plural } from '../../../text/words.ts';
import { SECOND } from '../../../time/duration.ts';
import { span } from '../../data/format.ts';
import { usePaged } from '../../data/paged.ts';
import { href, taskPath, usePlace } from '../../data/paths.ts';
import { Code, PagedList, Table } from '../../ui/layout.tsx';
import { CommitLink } from '../../ui/links.tsx';
import { Search } from '../../ui/search.tsx';
import { Lasting, Moment } from '../../ui/time.tsx';
import { Verdict } from '../../ui/verdict.tsx';

const EVERY = 5 * SECOND;

export function Incidents({ task }: Explanation) {
  const list = usePaged<IncidentView>(taskPath(task.id, 'incidents'), {}, EVERY);
  return (
    <div class="card">
      <PagedList list={list} empty="It has had no incident.">
        {(items) => (
          <Table
            items={items}
            keyOf={({ start }) => start}
            columns={[
              { title: 'Kind', cell: ({ kind }) => <Verdict of={kind} /> },
              { title: 'Began', cell: ({ start }) => <Moment at={start} /> },
              {
                title: 'Lasted',
                cell: ({ start, end, ms }) =>
                  end ? (
                    span(ms)
                  ) : (
                    <strong>
                      <Lasting since={start} />, ongoing
                    </strong>
                  ),
              },
              { title: 'Cause', look: 'wide', cell: ({ cause }) => <span class="said">{cause?.reason}</span> },
              { title: 'Revision', cell: ({ cause }) => cause?.commit && <CommitLink commit={cause.commit} /> },
              {
                title: 'Runs',
                cell: ({ start, end, runs }) => (
                  <a href={href(taskPath(task.id, 'runs'), { from: start, to: end })}>{plural(runs, 'run')}</a>
                ),
              },
            ]}
          />
        )}
      </PagedList>
    </div>
  );
}

export function Exceptions({ task }: Explanation) {
  const search = usePlace().get('search');
  const list = usePaged<ExceptionView>('exceptions', { task: task.id, search }, EVERY);
  return (
    <>
      <div class="toolbar">
        <Search label="Search exceptions" resets={{ cursor: null }} />
      </div>
      <div class="card">
        <PagedList list={list} empty={search ? 'No exception matches.' : 'It has reported no exception.'}>
          {(items) =>
            items.map(({ run, at, type, message, stack }) => (
              <details class="run exception" key={`${run} ${type} ${message}`}>
                <summary>
                  <Moment at={at} />
                  <span class="gist">
                    <strong>{type}</strong> <span class="said">{message}</span>
                  </span>
                </summary>
                <div class="run-details">
                  <Code label="Stack">{`${type}: ${message}\n${stack}`}</Code>
                </div>
              </details>
            ))
          }
        </PagedList>
      </div>
    </>
  );
}
