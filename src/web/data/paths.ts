import { useLocation } from 'preact-iso';

/** The path prefix, ending in a slash. This script is served from `assets/` under it. */
export const ROOT = new URL(import.meta.url).pathname.replace(/assets\/[^/]*$/, '');

export type Query = Record<string, string | number | boolean | readonly string[] | null | undefined>;

export function withQuery(path: string, query: Query = {}, start = ''): string {
  const parameters = new URLSearchParams(start);
  for (const [name, value] of Object.entries(query)) {
    parameters.delete(name);
    for (const each of [value ?? []].flat()) parameters.append(name, String(each));
  }
  return parameters.size > 0 ? `${path}?${parameters}` : path;
}

export function href(page: string, query?: Query): string {
  return withQuery(ROOT + page, query);
}

export function taskPath(id: string, part?: string): string {
  return `tasks/${encodeURIComponent(id)}${part ? `/${part}` : ''}`;
}

/** A view's choices live in its URL. */
export function usePlace() {
  const { url, path, route } = useLocation();
  const { search, searchParams } = new URL(url, location.origin);
  const hrefWith = (changes: Query): string => withQuery(path, changes, search);
  return {
    /** The path after the prefix, in parts. */
    parts: `${path}/`.slice(ROOT.length).split('/').filter(Boolean),
    get: (name: string): string | undefined => searchParams.get(name) ?? undefined,
    all: (name: string): string[] => searchParams.getAll(name),
    hrefWith,
    change: (changes: Query, replace = false): void => route(hrefWith(changes), replace),
    go: route,
  };
}
