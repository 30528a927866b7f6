import type { Path } from './problem.ts';

export type DataMap = Record<string, unknown>;

export function isMap(value: unknown): value is DataMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A map's own entry: a user's name such as "constructor" must not find the prototype's. */
export function own<V>(map: Readonly<Record<string, V>> | undefined, key: string): V | undefined {
  return map !== undefined && Object.hasOwn(map, key) ? map[key] : undefined;
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const step of path) {
    if (Array.isArray(value)) value = /^\d+$/.test(String(step)) ? value[Number(step)] : undefined;
    else if (value instanceof Map) value = value.get(step);
    else value = isMap(value) ? own(value, String(step)) : undefined;
  }
  return value;
}

/** A copy with every string replaced. Keys stay as they are. */
export function mapStrings<T>(value: T, replace: (text: string) => string): T;
export function mapStrings(value: unknown, replace: (text: string) => string): unknown {
  if (typeof value === 'string') return replace(value);
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, replace));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, replace)]));
}

/** Parses JSON that this program wrote from a `T`. */
export function parseOwnJson<T>(json: string & { readonly of?: T }): T {
  // oxlint-disable-next-line typescript/no-unsafe-return -- the contract above
  return JSON.parse(json);
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
