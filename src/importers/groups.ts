/** In the order in which each key first comes. */
export function groupsOf<T>(items: T[], keyOf: (item: T, index: number) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const [i, item] of items.entries()) {
    const key = keyOf(item, i);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}
