import { expect, it } from 'vitest';
import { cli } from '../support/cli.ts';
import { repository, scratch } from '../support/files.ts';

it('starts neither a node where a SQLite installation is, nor a lone runtime where a node was', async () => {
  const { directory } = repository({ 'tasks/a.yaml': { id: 'a', every: '1h', heartbeat: {} } });
  const run = (files, ...args) => cli(['run', directory, '--listen', '0', '--data', scratch(files), ...args]);
  expect(
    await Promise.all([
      run({ 'watchbill.db': '' }, '--database', 'postgres://127.0.0.1:1/wb'),
      run({ cluster: 'db/wb' }),
    ]),
  ).toMatchObject([
    { code: 2, stderr: expect.stringContaining('move it with "watchbill migrate"') },
    { code: 2, stderr: expect.stringContaining('belongs to the cluster at db/wb: pass --database') },
  ]);
});
