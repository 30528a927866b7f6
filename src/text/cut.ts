/** The start of a list that may be too long to show. */
export interface Cut<Item> {
  items: Item[];
  total: number;
}

export function cut<Item>(all: readonly Item[], most: number): Cut<Item>;
export function cut<Item, View>(all: readonly Item[], most: number, viewOf: (item: Item) => View): Cut<View>;
export function cut(all: readonly unknown[], most: number, viewOf = (item: unknown) => item): Cut<unknown> {
  return { items: all.slice(0, most).map((item) => viewOf(item)), total: all.length };
}
