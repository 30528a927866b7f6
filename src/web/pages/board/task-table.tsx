import { CONDITIONS, isWrong } from '../../../board/condition.ts';
import type { BoardRow, BoardView } from '../../../server/board.ts';
import { may } from '../../data/api.ts';
import { milliseconds, NOTHING, number } from '../../data/format.ts';
import { usePlace } from '../../data/paths.ts';
import { AlertFlags } from '../../ui/alert-flags.tsx';
import { TaskLink } from '../../ui/links.tsx';
import { Ago, Until } from '../../ui/time.tsx';
import { TONES, Verdict } from '../../ui/verdict.tsx';
import { RunBars } from './run-bars.tsx';
import type { Selection } from './selection.ts';

type Group = BoardView['groups'][number];

const COLUMNS = {
  health: 'Health',
  task: 'Task',
  runs: 'Recent runs',
  latency: 'Latency',
  success: 'Last success',
  state: 'State',
  next: 'Next run',
  owner: 'Owner',
};

export function TaskTable({ board: { groups }, selection }: { board: BoardView; selection: Selection }) {
  const by = usePlace().get('group');
  const canAct = may('operator');
  const rows = groups.flatMap(({ items }) => items);
  return (
    <table class={canAct ? 'board' : 'board read-only'}>
      <thead>
        <tr>
          {canAct && (
            <th class="pick" scope="col">
              <span class="unseen">Selected</span>
              <Pick label="Select every task on this page" rows={rows} selection={selection} />
            </th>
          )}
          {Object.entries(COLUMNS).map(([name, title]) => (
            <th class={name} scope="col">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      {groups.map((group) => (
        <tbody key={group.value}>
          {by && <GroupHead by={by} group={group} span={Object.keys(COLUMNS).length + Number(canAct)} />}
          {group.items.map((row) => (
            <Row key={row.id} row={row} selection={canAct ? selection : undefined} />
          ))}
        </tbody>
      ))}
    </table>
  );
}

function Pick({ label, rows, selection }: { label: string; rows: BoardRow[]; selection: Selection }) {
  const tasks = rows.map(({ id, state }) => ({ id, isDisabled: state === 'disabled' }));
  const chosen = tasks.filter(({ id }) => selection.tasks.has(id)).length;
  return (
    <label>
      <input
        type="checkbox"
        aria-label={label}
        checked={chosen > 0 && chosen === tasks.length}
        indeterminate={chosen > 0 && chosen < tasks.length}
        onChange={(event) => selection.set(tasks, event.currentTarget.checked)}
      />
    </label>
  );
}

function GroupHead({ by, group: { value, counts, total, items }, span }: { by: string; group: Group; span: number }) {
  const place = usePlace();
  const key = by.replace(/^tag:/, '');
  const others = place.all('tag').filter((tag) => !tag.startsWith(`${key}=`));
  const only = by === 'owner' ? { owner: value ?? '' } : { tag: [...others, `${key}=${value ?? ''}`] };
  return (
    <tr class="group">
      <th colSpan={span} scope="rowgroup">
        <div class="tools">
          <strong>{value ?? `No ${key}`}</strong>
          {CONDITIONS.filter((each) => counts[each] > 0).map((each) => (
            <Verdict of={each}>
              {number(counts[each])} {each}
            </Verdict>
          ))}
          {items.length < total && (
            <a href={place.hrefWith({ ...only, group: null, page: null })}>Show all {number(total)}</a>
          )}
        </div>
      </th>
    </tr>
  );
}

function Row({ row, selection }: { row: BoardRow; selection: Selection | undefined }) {
  const { id, name, kind, condition, reason } = row;
  return (
    <tr class={`task-row ${isWrong(condition) ? `wrong ${TONES[condition]}` : ''}`}>
      {selection && (
        <td class="pick">
          <Pick label={`Select ${name}`} rows={[row]} selection={selection} />
        </td>
      )}
      <td class="health">
        <Verdict of={condition} />
      </td>
      <td class="task">
        <div class="names">
          <TaskLink id={id} name={name} />
          <span class="muted small kind">{kind}</span>
          <AlertFlags {...row} />
        </div>
        {reason && condition !== 'up' && condition !== 'disabled' && (
          <p class="reason" title={reason}>
            {reason}
          </p>
        )}
      </td>
      <td class="runs">
        <RunBars runs={row.recent} />
      </td>
      <td class="latency">{milliseconds(row.ms)}</td>
      <td class="success" data-title="passed">
        <Ago at={row.lastSuccessAt} />
      </td>
      <td class="state">{row.state}</td>
      <td class="next" data-title="next">
        <Until at={row.nextRunAt} />
      </td>
      <td class="owner" title={row.owner ?? undefined}>
        {row.owner ?? NOTHING}
      </td>
    </tr>
  );
}
