import type { Facets } from '../../../board/facets.ts';
import { MINUTE } from '../../../time/duration.ts';
import { useLive } from '../../data/live.ts';
import { usePlace, type Query } from '../../data/paths.ts';
import { Icon } from '../../ui/icon.tsx';
import { Search } from '../../ui/search.tsx';

export function Filters() {
  const place = usePlace();
  const { owners = [], tags = [] } = useLive<Facets>('board/facets', MINUTE).data ?? {};
  const [chosen, owner, alert] = [place.all('tag'), place.get('owner'), place.get('alert')];
  const applied: [label: string, undo: Query][] = chosen.map((tag) => [
    tag.endsWith('=') ? `no ${tag.slice(0, -1)}` : tag,
    { tag: chosen.filter((other) => other !== tag) },
  ]);
  if (owner !== undefined) applied.push([owner ? `owner ${owner}` : 'no owner', { owner: null }]);
  if (alert !== undefined) applied.push([`alert ${alert}`, { alert: null }]);
  const add = (select: HTMLSelectElement): void => {
    const { value } = select;
    const tag = [...new Set([...chosen, value.slice('tag:'.length)])];
    place.change({ ...(value.startsWith('tag:') ? { tag } : { owner: value.slice('owner:'.length) }), page: null });
    select.value = '';
  };
  return (
    <div class="tools filters">
      {applied.map(([label, undo]) => (
        <a class="tag applied" href={place.hrefWith({ ...undo, page: null })} aria-label={`Remove the filter ${label}`}>
          {label} <Icon name="close" />
        </a>
      ))}
      <Search label="Search tasks" resets={{ page: null }} />
      <select aria-label="Filter by tag or owner" onChange={(event) => add(event.currentTarget)}>
        <option value="">Filter…</option>
        {tags.map(({ key, values }) => (
          <optgroup label={key}>
            {values.map((value) => (
              <option value={`tag:${key}=${value}`}>{value}</option>
            ))}
          </optgroup>
        ))}
        <optgroup label="Owner">
          {owners.map((name) => (
            <option value={`owner:${name}`}>{name}</option>
          ))}
          <option value="owner:">no owner</option>
        </optgroup>
      </select>
      <select
        aria-label="Group by"
        value={place.get('group') ?? ''}
        onChange={(event) => place.change({ group: event.currentTarget.value || null, page: null })}
      >
        <option value="">No groups</option>
        {tags.map(({ key }) => (
          <option value={`tag:${key}`}>By {key}</option>
        ))}
        <option value="owner">By owner</option>
      </select>
    </div>
  );
}
