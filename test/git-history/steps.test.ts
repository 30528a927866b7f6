import { expect, it, onTestFinished } from 'vitest';
import type { HistoryApi } from '../../src/engine/revisions/history-thread.ts';
import { OnDemandThread } from '../../src/threads/on-demand.ts';
import { minimal } from '../support/config.ts';
import { repository } from '../support/files.ts';

it("loses nothing of a task's history when time runs out after every commit", async () => {
  const { directory, git, commit } = repository({ 'tasks/old.yaml': minimal('old') });
  commit({ 'tasks/old.yaml': minimal('old', { every: '2m' }), 'tasks/b.yaml': '[' }, 'Break');
  commit({ 'tasks/README.md': '' }, 'Explain');
  commit({ 'tasks/b.yaml': null }, 'Mend');
  commit({ 'tasks/old.yaml': minimal('new', { every: '2m', previousIds: ['old'] }) }, 'Rename');
  const thread = new OnDemandThread<HistoryApi>('engine/revisions/history-thread');
  onTestFinished(() => thread.stop());

  const pages: string[][] = [];
  for (let [name, ids] = ['HEAD', ['new']]; pages.length < 10;) {
    const start = { kind: 'commit', repository: directory, prefix: '', commit: git('rev-parse', name) } as const;
    const { commits, next } = await thread.call.taskCommits({ start, limit: 20, scripts: [] }, ids, 0);
    pages.push(commits.map(({ subject, summary }) => `${subject}: ${summary?.changes?.changed.total} changed`));
    if (!next) break;
    [name, ids] = [`${next.after}^`, next.ids];
  }
  expect(pages).toEqual([['Rename: 0 changed'], ['Mend: 1 changed'], ['Add the config: 0 changed']]);
});
