import { expect, it } from 'vitest';
import { webServer } from '../support/servers.ts';
import { HOST } from '../support/wire.ts';
import { imported, outcomes, refusingPort } from './support.ts';

const upptime = (config) => imported('upptime', { '.upptimerc.yml': config });

it("writes out Upptime's defaults, and keeps its slugs and secrets", async () => {
  const { tasks, secrets, notes, skipped } = await upptime({
    assignees: ['octocat'],
    sites: [
      { name: 'Shop', slug: 'store', url: 'a.test/?$filter=1', headers: ['Authorization: Bearer $TOKEN'] },
      { name: 'Hidden', url: '$SECRET_SITE', maxResponseTime: 800, __dangerous__disable_verify_host: true },
      { name: 'Cert', check: 'ssl', url: 'a.test' },
      { name: 'Feed', check: 'ws', url: 'wss://a.test/', body: 'hello' },
      { name: 'Port', check: 'tcp-ping', url: '$DB', port: '$PORT' },
      { name: 'Gone', url: 'https://a.test', expectedStatusCodes: [0] },
    ],
  });
  expect(tasks).toMatchObject({
    store: {
      every: '5m',
      timeout: '30s',
      retry: { times: 2 },
      http: {
        url: 'http://a.test/?$filter=1',
        maxRedirects: 3,
        headers: { Authorization: 'Bearer ${{ secrets.TOKEN }}' },
      },
    },
    hidden: { http: { url: '${{ secrets.SECRET_SITE }}', tls: { insecure: true } }, warnIf: ['ms > 800'] },
    cert: { tls: { host: 'a.test', port: 443 }, expect: ['cert.daysLeft >= 7'] },
  });
  expect(tasks.feed.websocket).toEqual({ url: 'wss://a.test/' });
  expect(tasks.store.owner).toBeUndefined();
  expect(Object.keys(secrets)).toEqual(['SECRET_SITE', 'TOKEN']);
  expect(notes).toMatch(/accepts any certificate[^]*:1: assignees is left out/);
  expect(skipped).toEqual([
    expect.stringContaining('--var PORT='),
    expect.stringContaining('expects the request to fail'),
  ]);
});

it("follows the workflow's schedule", async () => {
  const { tasks } = await upptime({ workflowSchedule: { uptime: '7 * * * *' }, sites: [{ name: 'a', url: 'a.test' }] });
  expect(tasks.a.cron).toBe('7 * * * *');
});

it('gives local targets the verdicts that Upptime documents', async () => {
  const web = await webServer(({ path, body, headers }, response) => {
    const [, kind, number] = path.split('/');
    if (kind === 'hops' && number > 0) response.writeHead(302, { location: `/hops/${number - 1}` }).end();
    else
      response
        .writeHead(kind === 'status' ? Number(number) : 200)
        .end(`"all" is well ${body} ${headers['content-type']}`);
  });
  const cases = {
    'ok-304': { url: `${web.url}/status/304` },
    'fail-299': { url: `${web.url}/status/299` },
    'ok-404': { url: `${web.url}/status/404`, expectedStatusCodes: [404, '410'] },
    'fail-200': { url: web.url, expectedStatusCodes: [201] },
    'ok-three-hops': { url: `${web.url}/hops/3` },
    'fail-four-hops': { url: `${web.url}/hops/4` },
    'ok-status-line': {
      url: `${web.url}/hops/1`,
      maxRedirects: 0,
      __dangerous__body_down_if_text_missing: '302 Found',
    },
    'fail-text': { url: web.url, __dangerous__body_down: '"all" is' },
    'fail-no-text': { url: web.url, __dangerous__body_down_if_text_missing: 'Welcome' },
    'warn-text': { url: web.url, __dangerous__body_degraded: 'well' },
    'warn-no-text': { url: web.url, __dangerous__body_degraded_if_text_missing: 'Welcome' },
    'ok-form': {
      url: web.url,
      method: 'POST',
      body: 'a=1',
      __dangerous__body_down_if_text_missing: 'a=1 application/x-www',
    },
    'ok-odd-limit': { url: web.url, maxResponseTime: '5000ms' },
    'ok-port': { check: 'tcp-ping', url: HOST, port: web.port },
    'fail-port': { check: 'tcp-ping', url: HOST, port: await refusingPort() },
  };
  const { tasks } = await upptime({ sites: Object.entries(cases).map(([name, site]) => ({ name, ...site })) });
  expect(await outcomes(tasks)).toEqual(
    Object.fromEntries(Object.keys(cases).map((name) => [name, name.split('-')[0]])),
  );
});
