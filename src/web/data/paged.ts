import type { Page } from '../../server/paging.ts';
import { useLive, type Live } from './live.ts';
import { usePlace, withQuery, type Query } from './paths.ts';

export interface Paged<Item> extends Live<Page<Item>> {
  /** Links to the first page and to the next, where there is one. */
  newest: string | undefined;
  older: string | undefined;
}

/** A list whose cursor is in the URL, under `name`. */
export function usePaged<Item>(path: string, query: Query, every: number, name = 'cursor'): Paged<Item> {
  const place = usePlace();
  const cursor = place.get(name);
  const live = useLive<Page<Item>>(withQuery(path, { limit: 50, ...query, cursor }), every);
  return {
    ...live,
    newest: cursor && place.hrefWith({ [name]: null }),
    older: live.data?.next ? place.hrefWith({ [name]: live.data.next }) : undefined,
  };
}
