import { href } from '../../data/paths.ts';

/** A server takes only so long a URL. */
const LONGEST_IDS = 1500;
const KEY = 'watchbill-selection';

/** A large selection goes by way of the tab's storage, so its URL works in this tab alone. */
export function editHref(ids: string[], op: string): string {
  if (ids.join('&id=').length <= LONGEST_IDS) return href('edit', { op, id: ids });
  const selection = String(Date.now());
  sessionStorage.setItem(KEY, [selection, ...ids].join(' '));
  return href('edit', { op, selection });
}

export function storedIds(selection: string): string[] {
  const [name, ...ids] = sessionStorage.getItem(KEY)?.split(' ') ?? [];
  return name === selection ? ids : [];
}
