import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { programOrSkip } from '../support/files.ts';

export const PHONE = { viewport: { width: 375, height: 740 }, colorScheme: 'dark' };

let launched;
afterAll(async () => (await launched)?.close());

/**
 * A tab in a new profile. The test fails if a script throws, the content security policy blocks anything, a script opens a
 * dialog, or a request leaves `root`.
 */
export async function newTab(context, root, { token = 'test-token', ...options }: any = {}) {
  const executablePath = programOrSkip('chromium', context);
  const browser = await (launched ??= chromium.launch({ executablePath }));
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, locale: 'en-GB', ...options });
  page.setDefaultTimeout(20_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => line.text().includes('Content Security Policy') && faults.push(line.text()));
  page.on('dialog', (dialog) => faults.push(`a dialog said ${dialog.message()}`));
  page.on('request', (request) => request.url().startsWith(root) || faults.push(`it asked for ${request.url()}`));
  onTestFinished(async () => {
    await page.context().close();
    expect(faults).toEqual([]);
  });
  if (token)
    await page.request.post(`${root}/api/v1/session`, { data: { token }, headers: { 'x-watchbill': 'dashboard' } });

  const texts = (selector) => page.locator(selector).allInnerTexts();
  const click = (role, name, within = 'body') => page.locator(within).getByRole(role, { name, exact: true }).click();
  return {
    page,
    texts,
    click,
    visit: (path) => page.goto(root + path),
    fill: (label, text) => page.getByLabel(label).fill(text),
    text: (selector = 'main') =>
      expect.poll(async () => (await texts(selector)).join('\n').replace(/\s+/g, ' ').trim(), { interval: 50 }),
    rows: () => expect.poll(() => texts('.task-row .task-link'), { interval: 50 }),
    confirm: (label) => click('button', label, 'dialog'),
    /** What axe finds against WCAG 2.1 AA, and whether the page is wider than its window. */
    async flaws() {
      await page.locator('main .loading').first().waitFor({ state: 'detached' });
      await page.evaluate(`${axe.source}; document.getAnimations().forEach((each) => each.cancel())`);
      const { violations } = await page.evaluate("axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'] })");
      const isTooWide = await page.evaluate('document.documentElement.scrollWidth > innerWidth');
      const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      return [...found, ...(isTooWide ? ['it scrolls sideways'] : [])].map((flaw) => `${page.url()} ${flaw}`);
    },
  };
}
