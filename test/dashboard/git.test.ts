import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runtime } from '../support/cli.ts';
import { gitIn, remoteRepository, repository } from '../support/files.ts';
import { newTab } from './browser.ts';

const job = (id, every = '1h') => ({ id, every, heartbeat: {} });
const short = (commit) => commit.slice(0, 8);

it('shows what commits did, and pins, approves and rolls back', async (context) => {
  const others = Array.from({ length: 30 }, (_, i) => job(`other-${i}`));
  const repo = repository({ 'tasks/a.yaml': job('a'), 'tasks/others.yaml': others });
  const watchbill = await runtime(repo.directory);
  await watchbill.applied(repo.first);
  const slower = repo.commit({ 'tasks/a.yaml': job('a', '2h') }, 'Slow <b>a</b> down');
  await watchbill.applied(slower);
  const tab = await newTab(context, watchbill.url);
  const entry = (subject) => `.timeline > li:has-text("${subject}")`;

  await tab.visit('/tasks/a');
  await expect
    .poll(() => tab.page.locator('.chart .mark.own').first().getAttribute('aria-label'))
    .toContain(`${short(slower)} Slow <b>a</b> down`);

  await tab.click('link', 'Revisions');
  await tab.text('.timeline').toMatch(/^Running Slow <b>a<\/b> down .*every: 1h → 2h .*Applied Add the config/);
  for (const commit of [slower, repo.first]) await tab.page.getByLabel(`Compare ${short(commit)}`).check();
  await tab.click('link', 'Compare the two');
  await tab.text('.plan').toContain('changed a every: 1h → 2h');
  await tab.page.goBack();

  await tab.click('button', 'Pin', entry('Add the config'));
  await tab.text('dialog').toContain('every: 2h → 1h');
  await tab.confirm('Pin');
  await tab.text('.notice').toContain(`Pinned to ${short(repo.first)}`);
  expect((await watchbill.get('/tasks/a')).definition.every).toBe('1h');
  await tab.click('button', 'Unpin');
  await tab.confirm('Unpin');
  await watchbill.applied(slower);

  const broken = repo.commit({ 'tasks/a.yaml': { ...job('a'), evry: '1h' } }, 'Make a typo');
  await tab.text('.notice').toContain(`Revision ${short(broken)} was rejected. ${short(slower)} keeps running.`);
  await tab.text(entry('Make a typo')).toMatch(/^Rejected .*evry/);

  const removal = repo.commit({ 'tasks/a.yaml': job('a', '2h'), 'tasks/others.yaml': null }, 'Remove the others');
  await tab.text('.notice').toContain(`Revision ${short(removal)} is held`);
  await tab.click('button', 'Approve', '.notice');
  await tab.confirm('Approve');
  await watchbill.applied(removal);

  await tab.click('link', 'Roll back to this', entry('Slow'));
  await tab.text('.plan').toContain('added other-0');
  await tab.click('button', 'Make a patch');
  const [download] = await Promise.all([tab.page.waitForEvent('download'), tab.click('link', 'Download the patch')]);
  repo.git('am', await download.path());
  await watchbill.applied(repo.git('rev-parse', 'HEAD'));
  expect(repo.git('diff', slower)).toBe('');
});

it('turns edits into branches, with live validation, and keeps comments', async (context) => {
  const text = '# Ask Ada first\nid: a\nevery: 1h # the job is slow\nheartbeat: {}\n';
  const repo = remoteRepository({ 'tasks/a.yaml': text, 'tasks/b.yaml': job('b') });
  const watchbill = await runtime(repo.url, { args: ['--allow-push'] });
  await watchbill.applied(repo.first);
  const tab = await newTab(context, watchbill.url);
  const remote = gitIn(repo.bare);
  const commit = async () => {
    await tab.click('button', 'Commit to a new branch');
    await tab.text('.welcome').toContain('Committed to a new branch');
    return (await tab.texts('.welcome code'))[1];
  };

  await tab.visit('/tasks/a');
  await tab.click('link', 'Edit');
  const editor = tab.page.getByLabel("The task's YAML");
  const shown = await editor.inputValue();
  await editor.fill(shown.replace('1h', 'often'));
  await tab.text('[aria-label=Plan]').toMatch(/Not valid .*often.* line 3/);
  expect(await tab.page.getByRole('button', { name: 'Commit to a new branch' }).isDisabled()).toBe(true);
  await editor.fill(shown.replace('1h', '3h'));
  await tab.page.reload();
  await tab.text('.plan').toContain('every: 1h → 3h');
  expect(remote('show', `${await commit()}:tasks/a.yaml`)).toBe(text.replace('1h', '3h').trim());

  await tab.click('link', 'Back to the board');
  await tab.page.getByLabel('Select every task on this page').check();
  await tab.click('button', 'Edit in git…');
  await tab.click('link', 'Disable');
  await tab.text('.diff').toMatch(/\+enabled: false.*\+enabled: false/);
  await tab.click('link', 'Delete');
  await tab.text('.plan').toContain('removed a and b');
  await tab.click('link', 'One field');
  await tab.page.getByRole('combobox', { name: 'Field' }).fill('tags.env');
  await tab.fill('Value, as YAML', 'prod');
  await tab.text('.plan').toMatch(/changed a .*prod changed b .*prod/);
  expect(remote('show', `${await commit()}:tasks/a.yaml`)).toMatch(/^# Ask Ada first\n[^]*slow\n[^]*env: prod/);

  await tab.visit('/edit');
  await tab.page.getByLabel('Start from').selectOption('probe:heartbeat');
  await expect.poll(() => editor.inputValue()).toContain('heartbeat:');
  await editor.fill('id: c\nevery: 1h\nheartbeat: {}\n');
  await tab.text('.plan').toContain('added c');
  expect(remote('diff', '--name-status', 'main', await commit())).toBe('A\ttasks/c.yaml');
  expect([remote('rev-parse', 'main'), await watchbill.ids()]).toEqual([repo.first, ['a', 'b']]);
  expect(readFileSync(join(repo.directory, 'tasks/a.yaml'), 'utf8')).toBe(text);
});

it('shows findings by rule and owner, waivers that end soon, and an empty board', async (context) => {
  const expires = new Date(Date.now() + 3 * 86_400_000).toISOString().slice(0, 10);
  const waivers = [{ rule: 'required/owner', reason: 'Its team is being formed', expires }];
  const repo = repository({ 'watchbill.yaml': { people: { ada: {} } } });
  const watchbill = await runtime(repo.directory);
  const tab = await newTab(context, watchbill.url);
  await tab.visit('/');
  await tab.text('h1').toBe('No tasks yet');

  repo.commit({ 'tasks/a.yaml': { ...job('a'), owner: { primary: 'ada' }, waivers } });
  await tab.rows().toEqual(['a']);
  await tab.click('link', 'Compliance');
  await tab.text().toMatch(/docs\/description .* In 3 days a required\/owner Its team is being formed ada .* ada 1 1/);
  await tab.click('link', 'docs/description');
  await tab.text('.findings').toMatch(/a · tasks\/a.yaml:1:1 · docs\/description$/);
  expect(new URL(tab.page.url()).searchParams.get('rule')).toBe('docs/description');
});
