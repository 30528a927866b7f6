import { useEffect } from 'preact/hooks';
import { href, usePlace } from '../data/paths.ts';
import { ask } from '../ui/dialog.tsx';
import { Facts, type Fact } from '../ui/layout.tsx';

export const SECTIONS = [
  { page: '', label: 'Board', key: 'b' },
  { page: 'alerts', label: 'Alerts', key: 'a' },
  { page: 'revisions', label: 'Revisions', key: 'r' },
  { page: 'compliance', label: 'Compliance', key: 'c' },
  { page: 'cluster', label: 'Cluster', key: 'w' },
  { page: 'engine', label: 'Engine', key: 'e' },
];

/** None of them changes anything, so a stray key does no harm. */
export function showShortcuts(): void {
  const facts: Fact[] = [
    ['Search', <kbd>/</kbd>],
    [
      'Next and previous task',
      <>
        <kbd>j</kbd> <kbd>k</kbd>
      </>,
    ],
    ['Select the task', <kbd>x</kbd>],
    ['Open the task', <kbd>Enter</kbd>],
    ['Actions for the selection', <kbd>a</kbd>],
    ...SECTIONS.map(({ label, key }): Fact => [
      label,
      <>
        <kbd>g</kbd> <kbd>{key}</kbd>
      </>,
    ]),
  ];
  ask({ title: 'Keyboard shortcuts', body: <Facts facts={facts} /> });
}

export function useShortcuts(): void {
  const { go } = usePlace();
  useEffect(() => {
    let previous = '';
    const onKey = (event: KeyboardEvent): void => {
      const { key, target, ctrlKey, metaKey, altKey } = event;
      if (ctrlKey || metaKey || altKey || !(target instanceof Element)) return;
      const leavesSearch = target.matches('[type=search]') && (key === 'ArrowDown' || key === 'Enter');
      if (!leavesSearch && target.closest('dialog, textarea, select, input:not([type=checkbox])')) return;
      const section = previous === 'g' ? SECTIONS.find((each) => each.key === key) : undefined;
      previous = key;
      const row = target.closest('.task-row');
      if (section) go(href(section.page));
      else if (key === '?') showShortcuts();
      else if (key === '/') focus('[type=search]');
      else if (key === 'a') focus('.bulk .tools button');
      else if (key === 'x') row?.querySelector('input')?.click();
      else if (key === 'j' || key === 'k' || leavesSearch) step(row, key === 'k' ? -1 : 1);
      else return;
      event.preventDefault();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}

function focus(selector: string, within: ParentNode | undefined = document): void {
  within.querySelector<HTMLElement>(selector)?.focus();
}

function step(row: Element | null, by: number): void {
  const rows = [...document.querySelectorAll('.task-row')];
  const next = rows[row ? rows.indexOf(row) + by : 0];
  if (next) focus('.task-link', next);
}
