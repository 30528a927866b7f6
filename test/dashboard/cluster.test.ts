import { expect, it } from 'vitest';
import { soon } from '../cluster/support.ts';
import { twoNodes } from '../cluster/two-nodes.ts';
import { newTab, PHONE } from './browser.ts';

it('follows a worker that is cut off, comes back and leaves', async (context) => {
  const { world, w1, w2 } = await twoNodes(context);
  const tab = await newTab(context, w1.url);
  const { page, visit, click, text, texts, confirm } = tab;
  await visit('/tasks/shop/runs');
  await text('.task-head').toContain('Runs on w1 in eu w2 in us');
  await text('.run:first-of-type .flag').toBe('eu ok us ok');

  await page.keyboard.type('gw');
  await text('.tiles').toMatch(/^Manager w1 Generation \d+ Workers 2 Lost 0 Assigned 5 Unassigned 0$/);
  await text('[aria-label=Workers] tbody').toMatch(/^w1 manager Active eu 2 .* w2 Active us 3 /);
  expect(await tab.flaws()).toEqual([]);
  const [moving] = Object.entries(await world.owners()).find(([, worker]) => worker === 'w2') ?? [];

  w2.link.cut();
  await world.stable('w1');
  await text('.notice').toMatch(/1 task is unassigned.*The worker w2 is lost/);
  await text('[aria-label=Groups]').toContain('us Empty');
  await click('link', '2', '.tiles > :last-child');
  await text('.table tbody').toMatch(/^edge no worker in us – shop w1 in eu no worker in us/);
  await world.ranAgain([moving], 3);
  w2.link.mend();
  await world.stable('w1', 'w2');
  await soon(async () => (await w1.get('/cluster/conflicts')).items).not.toEqual([]);
  await click('link', 'Conflicts');
  await text('.table tbody').toMatch(new RegExp(`^${moving} w2 w1 `));
  await click('link', 'Rebalances');
  await text('.table tbody').toMatch(/3 eu, us w2 joined .* 1 eu, us w2 was lost/);

  const series = page.waitForResponse(/engine\/series.*worker=w2/);
  await visit('/cluster/workers/w2');
  expect(await (await series).json()).toMatchObject({ worker: 'w2' });
  await text().toMatch(/^Worker w2 Active group us .* Tasks 3 .* Scheduling delay/);

  await w2.stop();
  await page.setViewportSize(PHONE.viewport);
  await page.emulateMedia({ colorScheme: 'dark' });
  await visit('/cluster');
  await text('[aria-label="Absent workers"]').toContain('w2 Left');
  expect(await tab.flaws()).toEqual([]);
  await click('button', 'Forget w2');
  await confirm('Forget');
  await expect.poll(() => texts('[aria-label="Absent workers"]')).toEqual([]);
  expect((await w1.get('/cluster')).absent).toEqual([]);
}, 120_000);
