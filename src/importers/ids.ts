const LONGEST_SLUG = 80;

/** Fit for an id or a file name. Empty when the text has no Latin letter or digit. */
export function slug(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replaceAll('ß', 'ss')
    .replace(/[\p{M}'’]/gu, '')
    .split(/[^a-z\d._]+/)
    .map((word) => word.slice(0, LONGEST_SLUG).replace(/^[._]+|[._]+$/g, ''))
    .filter(Boolean)
    .join('-')
    .slice(0, LONGEST_SLUG)
    .replace(/[-._]+$/, '');
}

/** Gives each name out once, and numbers those that are wanted again. */
export class Names {
  readonly #separator: string;
  readonly #taken: Set<string>;
  readonly #counts = new Map<string, number>();

  constructor(separator = '-', taken: Iterable<string> = []) {
    this.#separator = separator;
    this.#taken = new Set(taken);
  }

  claim(wanted: string): string {
    let [name, count] = [wanted, this.#counts.get(wanted) ?? 1];
    while (this.#taken.has(name)) name = `${wanted}${this.#separator}${++count}`;
    this.#counts.set(wanted, count);
    this.#taken.add(name);
    return name;
  }
}

export interface Candidate {
  wanted: string;
  /** Orders those that want the same id, so that their order in the source does not. */
  rank: string;
}

export function assignIds<T extends Candidate>(candidates: T[]): (T & { id: string })[] {
  const unclaimed = new Set(candidates.map(({ wanted }) => wanted));
  // With every wanted id set aside, a numbered one never takes what another check is really called.
  const names = new Names('-', unclaimed);
  const ranked = candidates.toSorted((a, b) => Number(a.rank > b.rank) - Number(a.rank < b.rank));
  const ids = new Map(
    ranked.map((each) => [each, unclaimed.delete(each.wanted) ? each.wanted : names.claim(each.wanted)]),
  );
  return candidates.map((each) => ({ ...each, id: ids.get(each) ?? each.wanted }));
}
