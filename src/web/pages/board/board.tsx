import { CONDITIONS, isWrong, type Counts } from '../../../board/condition.ts';
import type { BoardView } from '../../../server/board.ts';
import { listed, plural } from '../../../text/words.ts';
import { may } from '../../data/api.ts';
import { number } from '../../data/format.ts';
import { useLive } from '../../data/live.ts';
import { href, usePlace, withQuery, type Query } from '../../data/paths.ts';
import { Icon } from '../../ui/icon.tsx';
import { Choices, Code, Loaded, PageHead } from '../../ui/layout.tsx';
import { Verdict } from '../../ui/verdict.tsx';
import { BulkBar } from './bulk-bar.tsx';
import { Filters } from './filters.tsx';
import { useSelection } from './selection.ts';
import { TaskTable } from './task-table.tsx';

const EXAMPLE = '# tasks/website.yaml\nid: website\nevery: 30s\nhttp:\n  url: https://example.com/';

export function BoardPage() {
  const place = usePlace();
  const narrowing = {
    search: place.get('search'),
    tag: place.all('tag'),
    owner: place.get('owner'),
    alert: place.get('alert'),
  };
  const filter: Query = { ...narrowing, show: place.get('show') };
  const board = useLive<BoardView>(
    withQuery('board', { ...filter, group: place.get('group'), page: place.get('page') }),
  );
  const selection = useSelection(withQuery('', filter));
  const isNarrowed = withQuery('', narrowing) !== '';
  const counts = board.data?.counts;
  if (counts && totalOf(counts) === 0 && !isNarrowed && !board.isChanging) return <NoTasks />;
  return (
    <>
      <PageHead title={counts ? <Headline counts={counts} isNarrowed={isNarrowed} /> : 'Board'}>
        {may('operator') && <NewTask />}
      </PageHead>
      <div class="toolbar">
        <ConditionChoices counts={counts} />
        <Filters />
      </div>
      <Loaded live={board}>
        {(data) => (
          <>
            <div class="card">
              {data.total > 0 ? (
                <TaskTable board={data} selection={selection} />
              ) : (
                <p class="empty">
                  No task matches. <a href={href('')}>Show all</a>
                </p>
              )}
            </div>
            <Pager {...data} />
            <BulkBar selection={selection} filter={filter} total={data.total} />
          </>
        )}
      </Loaded>
    </>
  );
}

function totalOf(counts: Counts): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0);
}

/** It says that all is well only when every task that should run is known to be up. */
function Headline({ counts, isNarrowed }: { counts: Counts; isNarrowed: boolean }) {
  const present = CONDITIONS.filter((condition) => counts[condition] > 0 && condition !== 'disabled');
  const wrong = present.filter(isWrong);
  const among = isNarrowed && <span class="muted among">among those that match</span>;
  const [worst = 'unknown'] = wrong.length > 0 ? wrong : present;
  const words = listed(
    (wrong.length > 0 ? wrong : present.toReversed()).map((each) => `${number(counts[each])} ${each}`),
    'and',
  );
  const allUp = counts.up === 1 ? '1 task is up' : `All ${plural(counts.up, 'task')} are up`;
  return (
    <>
      <Verdict of={worst}>{worst === 'up' ? allUp : words || 'Nothing is checked'}</Verdict> {among}
    </>
  );
}

function ConditionChoices({ counts }: { counts: Counts | undefined }) {
  const place = usePlace();
  const shown = place.get('show');
  const choice = (show: string | undefined) => ({
    href: place.hrefWith({ show, page: null }),
    isCurrent: show === shown,
  });
  const present = CONDITIONS.filter((condition) => counts?.[condition] || condition === shown);
  return (
    <Choices
      label="Show by health"
      look="chips"
      choices={[
        {
          ...choice(undefined),
          label: (
            <>
              All <b>{number(counts && totalOf(counts))}</b>
            </>
          ),
        },
        ...present.map((each) => ({
          ...choice(each),
          label: (
            <>
              <Verdict of={each} /> <b>{number(counts?.[each])}</b>
            </>
          ),
        })),
      ]}
    />
  );
}

function Pager({ page, pages }: BoardView) {
  const place = usePlace();
  if (pages === 1) return null;
  const link = (to: number, label: string) =>
    to >= 1 &&
    to <= pages && (
      <a class="button" href={place.hrefWith({ page: to })} onClick={() => scrollTo(0, 0)}>
        {label}
      </a>
    );
  return (
    <nav class="pager" aria-label="Pages">
      {link(page - 1, 'Previous')}
      <span class="muted">
        Page {number(page)} of {number(pages)}
      </span>
      {link(page + 1, 'Next')}
    </nav>
  );
}

function NewTask({ look = 'button' }: { look?: string }) {
  return (
    <a class={`${look} new-task`} href={href('edit')} aria-label="New task">
      <Icon name="plus" />
      <span>New task</span>
    </a>
  );
}

function NoTasks() {
  return (
    <div class="card welcome">
      <h1>No tasks yet</h1>
      <p class="muted">A task is a few lines of YAML in the config repository. It runs the moment it is committed.</p>
      <Code label="An example task">{EXAMPLE}</Code>
      {may('operator') && <NewTask look="button primary" />}
    </div>
  );
}
