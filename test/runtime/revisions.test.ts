import { expect, it } from 'vitest';
import { runtime } from '../support/cli.ts';
import { minimal } from '../support/config.ts';
import { remoteRepository, repository, scratch, writeFiles } from '../support/files.ts';

/** It never runs, so nothing is asked of its URL. */
const task = (id, more = {}) => minimal(id, { enabled: false, ...more });
const withToken = (token) => ({ http: { url: 'http://localhost/', headers: { Authorization: `Bearer ${token}` } } });
const story = async (watchbill, query = '') =>
  (await watchbill.get(`/revisions${query}`)).items.map(({ subject, status }) => `${subject}: ${status}`);

async function allPages(watchbill, path) {
  const items: any[] = [];
  for (let [cursor, pages] = ['', 0]; pages < 20; pages++) {
    const page = await watchbill.get(path + cursor);
    items.push(...page.items);
    if (page.next === null) break;
    cursor = `&cursor=${page.next}`;
  }
  return items;
}

/** On a slow machine the first answer may be a short page. */
const told = (watchbill, query = '') => expect.poll(() => story(watchbill, query));

it('tells what each commit of a monorepo did and what became of it', async () => {
  const settings = (timeout) => ({ 'ops/watchbill.yaml': { templates: { web: { timeout } } } });
  const shop = (id, more) => ({ 'ops/tasks/shop.yaml': task(id, { extends: 'web', ...more }) });
  const remote = remoteRepository({ ...settings('1s'), ...shop('shop', withToken('first-credential')) });
  const watchbill = await runtime(remote.url, { args: ['--path', 'ops', '--poll', '100ms'] });
  await watchbill.applied(remote.first);

  remote.commit({ 'ops/tasks/z.yaml': task('z') }, 'Add z');
  const template = remote.commit(settings('2s'), 'Template');
  const unrelated = remote.push({ 'app/main.c': '', 'ops/tasks/README.md': '' }, 'Unrelated');
  await watchbill.applied(unrelated);
  const broken = remote.push({ 'ops/tasks/z.yaml': task('z', { every: 'often' }) }, 'Break');
  await expect.poll(watchbill.revision).toMatchObject({ desired: broken });

  const marks = async (query = '') => (await watchbill.get(`/revisions/applied${query}`)).items;
  await expect.poll(marks).toMatchObject([
    { commit: template, head: unrelated, subject: 'Template', author: 'Ada Author', changedTask: null },
    { commit: remote.first, subject: 'Add the config', isReturn: false },
  ]);
  await told(watchbill).toEqual(['Break: rejected', 'Template: running', 'Add z: skipped', 'Add the config: applied']);
  const [bad, running, skipped] = (await watchbill.get('/revisions')).items;
  expect(bad).toMatchObject({ isHead: true, changes: null, findings: { total: 1, items: [{ file: 'tasks/z.yaml' }] } });
  expect(running).toMatchObject({
    commit: template,
    author: 'Ada Author',
    appliedAt: (await watchbill.revision()).appliedAt,
    changes: { changed: { items: [{ id: 'shop', fields: { items: [{ path: 'timeout', from: '1s', to: '2s' }] } }] } },
  });
  expect(skipped).toMatchObject({ appliedAt: null, base: remote.first, changes: { added: { items: ['z'] } } });

  remote.git('checkout', '-qb', 'topic');
  remote.commit({ 'ops/tasks/z.yaml': task('z') }, 'Mend');
  remote.commit(shop('store', { previousIds: ['shop'], ...withToken('second-credential') }), 'Rename');
  remote.git('checkout', '-q', 'main');
  remote.git('merge', '--no-ff', '-qm', 'Merge', 'topic');
  remote.git('push', '-q');
  await watchbill.applied(remote.git('rev-parse', 'HEAD'));
  const store = task('store', { extends: 'web', previousIds: ['shop'], ...withToken('second-credential') });
  await watchbill.applied(remote.push({ 'ops/tasks/shop.yaml': null, 'ops/tasks/store.yaml': store }, 'Move'));
  const { appliedAt } = await watchbill.revision();
  await watchbill.applied(remote.push({ 'app/main.c': ';' }, 'Unrelated again'));

  const whole = await allPages(watchbill, '/revisions?limit=2');
  expect(whole.map(({ subject }) => subject).join()).toBe('Move,Merge,Break,Template,Add z,Add the config');
  expect(whole.slice(0, 3)).toMatchObject([
    { status: 'running', isHead: true, appliedAt },
    { base: unrelated, changes: { renamed: { items: [{ from: 'shop', to: 'store' }] }, added: { total: 0 } } },
    { status: 'rejected', isHead: false },
  ]);
  const ofTask = await allPages(watchbill, '/revisions?task=store&limit=1');
  expect(ofTask.map(({ subject, status }) => [subject, status].join())).toEqual([
    'Merge,applied',
    'Template,applied',
    'Add the config,applied',
  ]);
  const changing = async (id) => (await marks(`?task=${id}`)).map((mark) => `${mark.subject}: ${mark.changedTask}`);
  await expect
    .poll(() => changing('store'))
    .toEqual(['Move: false', 'Merge: true', 'Template: true', 'Add the config: true']);
  expect(await changing('z')).toEqual(['Move: false', 'Merge: false', 'Template: true', 'Add the config: false']);
  expect(await marks('?from=2d&to=1d')).toEqual([]);

  const plan = await watchbill.get(`/revisions/compare?base=${broken.slice(0, 8)}`);
  expect(plan).toMatchObject({ base: broken, validBase: unrelated, renamed: { total: 1 }, removed: { total: 0 } });
  expect(await watchbill.get(`/revisions/compare?base=${template}&head=${broken}`)).toMatchObject({
    findings: { total: 1 },
    changed: { total: 0 },
  });
  for (const reply of [plan, whole, ofTask]) {
    expect(JSON.stringify(reply)).toContain('Bearer [hidden]');
    expect(JSON.stringify(reply)).not.toContain('-credential');
  }

  for (const name of ['nothing', '--all', '^HEAD', ':/Move', 'HEAD:ops', 'HEAD~1..HEAD', 'a\0b', 'r99']) {
    const reply = await watchbill.request(`/api/v1/revisions/compare?base=${encodeURIComponent(name)}`);
    expect([name, reply.status, await reply.text()]).toEqual([name, 404, expect.stringContaining('knows no revision')]);
  }
  expect((await watchbill.get('/revisions?task=stor')).error).toContain('did you mean store?');
  expect((await watchbill.get(`/revisions?cursor=${'0'.repeat(40)}`)).error).toContain('start again');
  expect((await watchbill.get('/revisions?limit=101')).error).toContain('<= 100');
});

it('remembers held and refused heads, and follows a pin to a commit that git has lost', async () => {
  const repo = repository({ 'tasks/a.yaml': task('a') });
  let watchbill = await runtime(repo.directory);
  const seen = (desired) => expect.poll(watchbill.revision).toMatchObject({ desired });
  await seen(repo.first);
  await seen(repo.commit({ 'tasks/a.yaml': null }, 'Empty'));
  await seen(repo.commit({ 'tasks/a.yaml': task('a'), 'watchbill.yaml': { policy: { enforce: true } } }, 'Enforce'));
  const lost = repo.commit({ 'watchbill.yaml': null, 'tasks/b.yaml': task('b') }, 'Add b');
  await seen(lost);
  watchbill = await watchbill.restart();
  await told(watchbill).toEqual(['Add b: running', 'Enforce: rejected', 'Empty: held', 'Add the config: applied']);
  expect((await watchbill.get('/revisions')).items.slice(1, 3)).toMatchObject([
    { findings: { items: expect.arrayContaining([expect.objectContaining({ rule: 'required/owner' })]) } },
    { heldBecause: expect.stringContaining('removes 1 of 1'), isHead: false, changes: { removed: { items: ['a'] } } },
  ]);

  await watchbill.post('/revision/pin', { revision: repo.first });
  await told(watchbill, '?limit=1').toEqual(['Add b: waiting']);
  repo.write({ 'tasks/b.yaml': task('c') });
  repo.git('commit', '--amend', '-qam', 'Add c');
  await seen(repo.commit({ 'tasks/d.yaml': task('d') }, 'Add d'));
  await told(watchbill, '?limit=2').toEqual(['Add d: waiting', 'Add c: waiting']);
  repo.git('reflog', 'expire', '--expire=now', '--all');
  repo.git('gc', '-q', '--prune=now');
  await watchbill.post('/revision/pin', { revision: lost });

  expect((await watchbill.get('/revisions?limit=1')).items).toMatchObject([
    { commit: lost, subject: null, status: 'running', isOnBranch: false, changes: { added: { items: ['b'] } } },
    { subject: 'Add d', status: 'waiting' },
  ]);
  await expect
    .poll(async () => (await watchbill.get('/revisions/applied')).items)
    .toMatchObject([
      { commit: lost, subject: null, isReturn: true },
      { subject: 'Add the config', isReturn: true },
      { commit: lost, isReturn: false },
      { subject: 'Add the config', isReturn: false },
    ]);
  expect(await watchbill.get(`/revisions/compare?base=${lost.slice(0, 8)}`)).toMatchObject({
    base: lost,
    added: { items: ['c', 'd'] },
    removed: { items: ['b'] },
    findings: { items: [{ rule: 'plan/rename' }, { rule: 'plan/rename' }] },
  });
});

it('gives what the store knows of files on disk, cut to size, and their compliance', async () => {
  const numbers = Array.from({ length: 300 }, (_, i) => i);
  const many = (more) => task('web-${{ matrix.n }}', { matrix: { n: numbers }, ...more });
  const directory = scratch({ 'tasks/a.yaml': many({}), 'tasks/b.yaml': task('b', withToken('first-credential')) });
  const watchbill = await runtime(directory, { args: ['--worktree'] });
  const ids = async (query = '') => (await watchbill.get(`/revisions${query}`)).items.map(({ id }) => id);
  await expect.poll(ids).toEqual(['r1']);
  writeFiles(directory, { 'tasks/a.yaml': many({ description: 'x'.repeat(2000) }) });
  await expect.poll(ids).toEqual(['r2', 'r1']);
  writeFiles(directory, { 'tasks/b.yaml': task('b', withToken('second-credential')) });
  await expect.poll(ids).toEqual(['r3', 'r2', 'r1']);

  const items = await allPages(watchbill, '/revisions?limit=2');
  expect(items).toMatchObject([
    { commit: null, status: 'running', base: 'r2', changes: { changed: { total: 1 } } },
    { status: 'applied', changes: { changed: { total: 300 } } },
    { base: null, changes: { added: { total: 301 } } },
  ]);
  expect(JSON.stringify(items).length).toBeLessThan(5000);
  expect(JSON.stringify(items)).not.toContain('-credential');
  expect(await ids('?task=b')).toEqual(['r3', 'r1']);
  const { head, changed } = await watchbill.get('/revisions/compare?base=r1');
  expect([head, changed.total, changed.items.length]).toEqual(['r3', 301, 100]);
  expect((await watchbill.get('/revisions/applied?task=b&limit=2')).items).toMatchObject([
    { id: 'r3', commit: null, changedTask: true },
    { id: 'r2', changedTask: false },
  ]);

  const { totals, owners } = await watchbill.get('/compliance');
  expect(totals).toMatchObject({ tasks: 301, tasksWithFindings: 301, ...(await watchbill.get('/status')).lint });
  expect(owners.items).toEqual([{ owner: null, ...totals }]);
  expect((await watchbill.get('/findings?owner=&rule=required/owner&limit=1000')).items).toHaveLength(301);
  expect((await watchbill.get('/findings?owner=alice')).items).toEqual([]);
});
