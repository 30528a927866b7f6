import type { BoardIds } from '../../../server/board.ts';
import { plural } from '../../../text/words.ts';
import { call } from '../../data/api.ts';
import { number } from '../../data/format.ts';
import { usePlace, withQuery, type Query } from '../../data/paths.ts';
import { act } from '../../ui/dialog.tsx';
import { ActionButton } from '../../ui/task-actions.tsx';
import { editHref } from '../edit/address.ts';
import type { Selection } from './selection.ts';

export function BulkBar({ selection, filter, total }: { selection: Selection; filter: Query; total: number }) {
  const place = usePlace();
  const ids = [...selection.tasks.keys()];
  const active = [...selection.tasks.values()].flatMap(({ id, isDisabled }) => (isDisabled ? [] : id));
  if (ids.length === 0) return null;
  const selectAll = async (): Promise<string> => {
    const all = await call<BoardIds>('GET', withQuery('board/ids', filter));
    const tasks = [
      ...all.active.map((id) => ({ id, isDisabled: false })),
      ...all.disabled.map((id) => ({ id, isDisabled: true })),
    ];
    selection.set(tasks, true);
    return `selected ${plural(tasks.length, 'task')}`;
  };
  return (
    <section class="bulk" aria-label="Selection">
      <strong>{number(ids.length)} selected</strong>
      {ids.length < total && (
        <button class="bare link" onClick={() => act(selectAll())}>
          Select all {number(total)}
        </button>
      )}
      <button class="bare link" onClick={() => selection.clear()}>
        Clear
      </button>
      <div class="tools">
        {active.length > 0 &&
          (['ack', 'silence', 'pause', 'resume', 'trigger'] as const).map((name) => (
            <ActionButton name={name} ids={active} />
          ))}
        <button onClick={() => place.go(editHref(ids, 'set'))}>Edit in git…</button>
      </div>
    </section>
  );
}
