import { expect, it } from 'vitest';
import { DAY } from '../../src/time/duration.ts';
import { soon } from '../cluster/support.ts';
import { series, stores } from '../history/support.ts';
import { runtime } from '../support/cli.ts';
import { remoteRepository } from '../support/files.ts';
import { target } from '../support/servers.ts';

const TEXTS = ['\0', '%_\\', "'😀", 'x'.repeat(3000)];
const TIMES = ['0000-01-01', '9999-12-31T23:59:59.9999Z', '0.5ms', '999999999d999999999d'];
const REVISIONS = ['r1', 'r999999999', 'abcd', ...TEXTS];
const NINES = '9'.repeat(15);
/** By the name of a parameter. A route refuses those that are not of its form. */
const ODD = {
  from: TIMES,
  to: TIMES,
  step: ['1.5m', '7m', '10000d'],
  limit: ['1', '1.5', '1000'],
  cursor: [
    '0',
    '999999999',
    NINES,
    `9${NINES}`,
    `9${NINES}-x`,
    `${NINES}-a`,
    `${NINES}-${NINES}`,
    `${NINES}:a:x`,
    'r999999999',
  ],
  task: ['a', ...TEXTS],
  kind: ['alert', '-'],
  outcome: ['fail'],
  worker: ['w1', 'nobody'],
  base: REVISIONS,
  head: REVISIONS,
};

it('answers every GET route of a node, with odd parameters too, and never with an error of its own', async () => {
  const [{ url, add, compact }, web] = [await stores(), await target()];
  const details = { exceptions: [{ type: 'E', message: 'no', stack: '' }] };
  await add(series(300, (i) => (i % 50 ? {} : { outcome: 'fail', details }), { from: Date.now() - DAY / 2 }));
  await compact();
  const settings = { results: { api: { pull: {} } }, statusPage: { groups: [{ title: 'All', tasks: ['a'] }] } };
  const repo = remoteRepository({ 'tasks/a.yaml': web.task('a', { every: '1h' }), 'watchbill.yaml': settings });
  const node = await runtime(repo.url, { args: ['--database', url, '--name', 'w1', '--lease', '1m'] });
  await soon(async () => (await node.request('/readyz')).status).toBe(200);

  const { paths }: any = await (await node.request('/api/openapi.json')).json();
  const requests = Object.entries<any>(paths).flatMap(([pattern, { get }]) => {
    if (!get) return [];
    const at = (name) => pattern.replaceAll(/\{\w+\}/g, encodeURIComponent(name));
    const queries = (get.parameters ?? [])
      .filter((parameter) => parameter.in === 'query')
      .flatMap(({ name }) => (ODD[name] ?? TEXTS).map((value) => `${at('a')}?${name}=${encodeURIComponent(value)}`));
    return [...new Set([at('a'), at('\0')]), ...queries];
  });
  const statuses = {};
  for (const path of requests) {
    const response = await node.request(path);
    // A stream that fails is cut.
    await (response.headers.get('content-type')?.includes('event-stream')
      ? response.body?.cancel()
      : response.arrayBuffer());
    (statuses[response.status] ??= []).push(path);
  }
  expect(Object.entries(statuses).filter(([status]) => Number(status) >= 500)).toEqual([]);
  expect(statuses[200].length).toBeGreaterThan(100);
  expect(node.logs.filter(({ level }) => level === 'error')).toEqual([]);
});
