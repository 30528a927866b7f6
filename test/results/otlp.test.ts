import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { MINUTE } from '../../src/time/duration.ts';
import { reply, webServer } from '../support/servers.ts';
import { feeding } from './support.ts';

const bodyOf = ({ bytes }) => JSON.parse(gunzipSync(bytes).toString());
const recordsOf = (request) => (bodyOf(request).resourceLogs ?? []).flatMap(({ scopeLogs }) => scopeLogs[0].logRecords);
const flat = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue]));

/** A receiver that has had one run. `ids` are of the log records that it accepted. */
async function collector(more = {}, path = '') {
  const ids: string[] = [];
  const accept = (request, response) => {
    ids.push(...recordsOf(request).map(({ attributes }) => flat(attributes)['log.record.uid']));
    response.end('{"partialSuccess":{}}');
  };
  const web = await webServer(accept);
  const feed = await feeding({ otel: { otlp: { url: web.url + path, ...more } } });
  const send = async (count, run?) => {
    await feed.store(count, run);
    await feed.pass();
  };
  await send(1);
  return { web, feed, ids, accept, send };
}

it('sends each run whole as a log record', async () => {
  const { web, feed, ids, send } = await collector({}, '/otlp/');
  await send(600, { outcome: 'timeout', reason: 'no answer' });
  expect(ids).toEqual(feed.ids);
  const request = web.requests.at(-1);
  expect(request).toMatchObject({
    path: '/otlp/v1/logs',
    headers: { 'content-type': 'application/json', 'content-encoding': 'gzip' },
  });
  expect(flat(bodyOf(request).resourceLogs[0].resource.attributes)).toEqual({ 'service.name': 'watchbill' });
  const [{ body, attributes, ...record }] = recordsOf(request);
  const time = String(BigInt(Date.parse('2027-01-04T12:00:01Z')) * 1_000_000n);
  expect(record).toEqual({ timeUnixNano: time, observedTimeUnixNano: time, severityNumber: 17, severityText: 'ERROR' });
  expect(flat(attributes)).toEqual({ 'log.record.uid': feed.ids[1], task: 'web', outcome: 'timeout' });
  expect(JSON.parse(body.stringValue)).toMatchObject({ id: feed.ids[1], reason: 'no answer', status: 200 });
});

it('sends gauges with a point for each run, at the time of its slot', async () => {
  const { web, feed, send } = await collector({ signal: 'metrics' }, '/v1/metrics');
  await feed.store(1, { scheduledAt: 1000, outcome: 'warn', details: '{"numbers":{"depth":7}}' });
  await feed.store(1, { scheduledAt: 2000, outcome: 'fail', ms: 250 });
  await send(1, { scheduledAt: 3000, outcome: 'skipped' });
  const request = web.requests.at(-1);
  const points = bodyOf(request).resourceMetrics[0].scopeMetrics[0].metrics.flatMap(({ name, gauge }) =>
    gauge.dataPoints.map((point) => [
      name,
      Object.values(flat(point.attributes)).join(),
      point.timeUnixNano,
      point.asDouble,
    ]),
  );
  expect(request.path).toBe('/v1/metrics');
  expect(points).toEqual([
    ['watchbill.run.outcome', 'web,warn', '1000000000', 1],
    ['watchbill.run.outcome', 'web,fail', '2000000000', 1],
    ['watchbill.run.outcome', 'web,skipped', '3000000000', 1],
    ['watchbill.run.success', 'web', '1000000000', 1],
    ['watchbill.run.success', 'web', '2000000000', 0],
    ['watchbill.run.duration', 'web', '1000000000', 0.0125],
    ['watchbill.run.duration', 'web', '2000000000', 0.25],
    ['watchbill.run.number', 'web,depth', '1000000000', 7],
  ]);
});

it.each([429, 502, 503, 504])('sends again after a %i, when Retry-After allows', async (status) => {
  const { web, feed, ids, accept, send } = await collector();
  web.handler = reply(status, '', { 'Retry-After': '5' });
  await send(2);
  web.handler = accept;
  await feed.pass(4000);
  expect(ids).toHaveLength(1);
  await feed.pass();
  expect(ids).toEqual(feed.ids);
});

it.each([400, 401, 500])('loses nothing to a receiver that answers %i to everything for a time', async (status) => {
  const { web, feed, ids, accept, send } = await collector();
  web.handler = reply(status, '{"message":"not now"}');
  await send(2);
  await send(3);
  await feed.pass(10 * MINUTE, MINUTE);
  expect(feed.status('otel')).toMatchObject({ behind: 5, lost: 0, error: `the sink answered ${status}: not now` });
  expect(feed.notices).toEqual([expect.stringContaining('cannot push')]);
  web.handler = accept;
  await feed.pass(MINUTE, MINUTE);
  expect(ids).toEqual(feed.ids);
});

it('loses nothing to a URL that is wrong from the start', async () => {
  const web = await webServer(reply(404));
  const feed = await feeding({ otel: { otlp: { url: web.url } } });
  await feed.store(2);
  await feed.pass(3000);
  expect(feed.status('otel')).toMatchObject({ behind: 2, lost: 0, error: 'the sink answered 404' });
});

it.each([
  [400, { message: 'too old' }, 3, 'the sink answered 400: too old'],
  [
    200,
    { partialSuccess: { rejectedLogRecords: '2', errorMessage: 'too old' } },
    2,
    'the sink rejected part of a request: too old',
  ],
  [
    200,
    { partialSuccess: { rejectedDataPoints: 9, errorMessage: 'too old' } },
    3,
    'the sink rejected part of a request: too old',
  ],
  [200, { partialSuccess: { rejectedLogRecords: '0', errorMessage: 'too old' } }, 0, null],
])('does not send again after %i %j, and counts what is lost', async (status, body, lost, error) => {
  const { web, feed, accept, send } = await collector();
  const hasRuns = (request) => recordsOf(request).length > 0;
  web.requests.length = 0;
  web.handler = (request, response) =>
    (hasRuns(request) ? reply(status, JSON.stringify(body)) : accept)(request, response);
  await send(3);
  await send(3);
  await feed.pass(MINUTE, MINUTE);
  expect(web.requests.filter(hasRuns)).toHaveLength(2);
  expect(feed.status('otel')).toMatchObject({ behind: 0, lost: 2 * lost, error });
  expect(feed.notices).toHaveLength(lost > 0 ? 1 : 0);
  expect(feed.logs.join()).toContain('too old');
});

it('splits a batch after a 413, and gives up only a run that is too large by itself', async () => {
  const { web, feed, ids, accept, send } = await collector();
  web.handler = (request, response) =>
    (gunzipSync(request.bytes).length > 5000 ? reply(413) : accept)(request, response);
  await feed.store(20);
  await feed.store(1, { reason: 'x'.repeat(6000) });
  await send(5);
  expect(ids).toEqual(feed.ids.toSpliced(21, 1));
  expect(feed.status('otel')).toMatchObject({ behind: 0, lost: 1, error: null });
});
