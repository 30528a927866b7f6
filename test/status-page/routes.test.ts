import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { runtime } from '../support/cli.ts';
import { repository } from '../support/files.ts';
import { target } from '../support/servers.ts';

const HTML = `<script>alert(1)</script><img src=x onerror="alert(2)">&amp;`;

it('is off by default, and then tells anyone of the chosen tasks and of nothing else', async () => {
  const web = await target();
  web.statuses['/private-id'] = 503;
  const tags = { public: 'private-tag' };
  const repo = repository({
    'tasks/a.yaml': [
      web.task('shop', { name: HTML }),
      web.task('private-id', { name: 'private name', retry: { times: 0 }, owner: { primary: 'private-owner' } }),
      web.task('private-slug', { name: `${web.url}/private`, tags }),
      web.task('private-task'),
    ],
    'watchbill.yaml': { people: { 'private-owner': {} } },
  });
  const watchbill = await runtime(repo.directory, { args: ['--public-url', 'https://example.com/ops'] });
  const ask = async (path) => {
    const response = await fetch(`${watchbill.url}/ops${path}`);
    const { date: _, ...headers } = Object.fromEntries(response.headers);
    return { status: response.status, headers, body: await response.text() };
  };
  await watchbill.applied(repo.first);
  const missing = await ask('/status/no-such-page');
  expect(missing.status).toBe(404);
  for (const path of ['/status', '/status.json', '/status/badges/shop/health.svg'])
    expect(await ask(path)).toEqual(missing);

  await expect.poll(() => watchbill.runs('private-id')).not.toEqual([]);
  await expect.poll(() => watchbill.runs('shop')).not.toEqual([]);
  const statusPage = {
    title: HTML,
    description: HTML,
    groups: [{ title: HTML, tasks: ['shop', 'private-id'] }, { tags }, { title: 'private', tags: { no: 'task' } }],
    labels: { 'private-id': 'Payments' },
  };
  const commit = repo.commit({ 'watchbill.yaml': { people: { 'private-owner': {} }, statusPage } });
  await watchbill.applied(commit);

  const [page, json] = [await ask('/status'), await ask('/status.json')];
  expect(JSON.parse(json.body)).toMatchObject({
    headline: '1 service is down',
    groups: [
      {
        services: [
          { name: HTML, state: 'operational' },
          { name: 'Payments', state: 'outage' },
        ],
      },
      { title: null, services: [{ name: 'Service 3' }] },
    ],
    incidents: [{ service: 'Payments', end: null, isOngoing: true }],
  });
  expect(page.body + json.body).not.toMatch(new RegExp(`private|127\\.0\\.0\\.1|status is|${commit.slice(0, 8)}`));
  expect(page.body).not.toMatch(/<script|<img| style=/);
  expect(page.body.split('&#60;script&#62;alert(1)')).toHaveLength(6);
  expect(page.body.match(/<i class="\w+" title/g)).toHaveLength(3 * 90);
  expect(page.body.match(/href="[^"]*"/g)).toEqual(['href="data:,"', 'href="status.json"']);
  const style = createHash('sha256').update(/<style>(.*)<\/style>/s.exec(page.body)?.[1] ?? '');
  expect(page.headers['content-security-policy']).toContain(
    `default-src 'none'; style-src 'sha256-${style.digest('base64')}';`,
  );

  const badge = async (path) => /<title>(.*)<\/title>/.exec((await ask(`/status/badges/${path}`)).body)?.[1];
  expect(await badge('private-id/health.svg')).toBe('status: outage');
  expect(await badge('private-id/uptime.svg')).toBe('uptime 30d: 0.00%');
  expect(await badge('private-id/latency.svg')).toBe('latency 24h: no data');
  expect(await badge('shop/uptime.svg?period=7d')).toBe('uptime 7d: 100%');
  expect(await badge('shop/latency.svg?period=90d&v=2')).toMatch(/^latency 90d: [\d.]+ ms$/);
  expect((await ask('/status/badges/shop/health.svg')).headers['content-type']).toBe('image/svg+xml; charset=utf-8');
  expect(await ask('/status/badges/shop/uptime.svg?period=1y')).toMatchObject({
    status: 400,
    body: expect.stringContaining('period must be 24h, 7d, 30d or 90d'),
  });
  for (const id of ['private-task', 'no-task'])
    for (const name of ['health.svg', 'uptime.svg?period=1y', 'latency.svg'])
      expect(await ask(`/status/badges/${id}/${name}`)).toEqual(missing);
});
