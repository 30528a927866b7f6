import { useEffect, useState } from 'preact/hooks';
import { usePlace, type Query } from '../data/paths.ts';
import { Icon } from './icon.tsx';

const TYPING_MS = 120;

/** Keeps `search` in the URL. `resets` is what a new search clears there, such as the page. */
export function Search({ label, resets }: { label: string; resets: Query }) {
  const place = usePlace();
  const inUrl = place.get('search') ?? '';
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      place.change({ search: typed || null, ...resets }, true);
      setTyped((latest) => (latest === typed ? undefined : latest));
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        value={typed ?? inUrl}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <kbd aria-hidden="true">/</kbd>
    </label>
  );
}
