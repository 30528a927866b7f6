import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../support/cli.ts';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join('docs', name)),
];

const proseOf = (page) => readFileSync(join(ROOT, page), 'utf8').replace(/^```[^]*?^```/gm, '');

/** As GitHub makes them, but for the numbers that it adds to a repeated heading. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );

const LINKS = PAGES.flatMap((page) =>
  [
    ...proseOf(page)
      .replace(/`[^`\n]*`/g, '')
      .matchAll(/\]\((?![a-z]+:)([^)#]*)(?:#([^)]*))?\)/g),
  ].map(([, path, anchor]) => ({ page, target: path ? join(dirname(page), path) : page, anchor })),
);

it('has a file and a heading for every relative link', () => {
  const resolves = ({ target, anchor }) =>
    existsSync(join(ROOT, target)) && (anchor === undefined || anchorsOf(target).includes(anchor));
  expect(LINKS.filter((link) => !resolves(link))).toEqual([]);
});

it('links to every page from the README', () => {
  const listed = LINKS.filter(({ page }) => page === 'README.md').map(({ target }) => target);
  expect(PAGES.filter((page) => page !== 'README.md' && !listed.includes(page))).toEqual([]);
});
