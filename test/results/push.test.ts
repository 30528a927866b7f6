import { describe, expect, it, onTestFinished } from 'vitest';
import { FEED_BOUNDS } from '../../src/results/trim.ts';
import { DAY, HOUR, MINUTE } from '../../src/time/duration.ts';
import { onSqlite, refuseInserts } from '../support/database.ts';
import { privateCa } from '../support/pki.ts';
import { reply, webServer } from '../support/servers.ts';
import { feeding, sink } from './support.ts';

/** A sink that answers 503, with 3 runs waiting for it. */
async function behind() {
  const lake = await sink();
  lake.handler = reply(503);
  const feed = await feeding({ lake: lake.spec });
  await feed.store(3);
  await feed.pass();
  return { lake, feed };
}

describe('an http sink', () => {
  it('gets runs as the API shows them, once, with its headers from secrets', async () => {
    const lake = await sink();
    const http = { url: `${lake.url}/in?table=runs`, headers: { Authorization: 'Bearer ${{ secrets.T }}' } };
    const feed = await feeding({ lake: { http } }, { WATCHBILL_SECRET_T: 'sesame' });
    await feed.store(1, { outcome: 'fail', reason: 'zwei\nZeilen ✓' });
    await feed.pass();
    await feed.restart();
    await feed.pass(3000);
    expect(lake.requests).toMatchObject([
      {
        method: 'POST',
        path: '/in?table=runs',
        headers: { authorization: 'Bearer sesame', 'content-type': 'application/json' },
      },
    ]);
    expect(lake.runs).toEqual([
      {
        id: feed.ids[0],
        task: 'web',
        outcome: 'fail',
        scheduledAt: '2027-01-04T11:59:59.995Z',
        startedAt: '2027-01-04T12:00:00.000Z',
        ms: 12.5,
        attempts: 1,
        reason: 'zwei\nZeilen ✓',
        commit: null,
        status: 200,
      },
    ]);
  });

  it('takes JSON Lines, over TLS with a private CA', async () => {
    const { ca, tls } = await privateCa();
    const web = await webServer(undefined, { tls });
    const url = `https://localhost:${web.port}`;
    const feed = await feeding({ lake: { http: { url, format: 'jsonl', tls: { ca } } } });
    await feed.store(2);
    await feed.pass();
    expect(web.requests[0].headers['content-type']).toBe('application/x-ndjson');
    expect(web.requests[0].body.split('\n').map((line) => line && JSON.parse(line).id)).toEqual([...feed.ids, '']);
  });

  onSqlite(() => {
    it('gets everything after an hour and a restart, is announced once, and holds up no other', async () => {
      const [lake, other] = [await sink(), await sink()];
      const feed = await feeding({ lake: lake.spec, other: other.spec });
      lake.handler = (_, response) => response.destroy();
      for (let minute = 0; minute < 60; minute++) {
        await feed.store(100);
        await feed.pass(MINUTE, MINUTE);
        if (minute === 30) await feed.restart();
      }
      expect(other.ids()).toEqual(feed.ids);
      expect(feed.status('lake')).toMatchObject({ behind: 6000, lost: 0, error: expect.stringContaining('closed') });
      expect(feed.notices).toEqual([expect.stringContaining('cannot push results to lake')]);

      lake.handler = lake.accept;
      lake.requests.length = 0;
      await feed.pass(MINUTE, MINUTE);
      expect(lake.ids()).toEqual(feed.ids);
      expect(lake.requests.map(({ body }) => JSON.parse(body).length)).toEqual([2500, 2500, 1000]);
      expect(feed.status('lake')).toEqual({ name: 'lake', behind: 0, lost: 0, error: null });
      await feed.trim();
      expect(await feed.kept()).toBe(0);

      lake.handler = reply(500);
      await feed.store(1);
      await feed.pass(7 * MINUTE, MINUTE);
      expect(feed.notices).toHaveLength(2);
    });
  });

  it('that never answers is given up on, and holds up no other', async () => {
    const [lake, other] = [await sink(), await sink()];
    const feed = await feeding({ lake: lake.spec, other: other.spec });
    [lake.handler, feed.hanging] = [() => {}, 1];
    await feed.store(1);
    await feed.pass();
    await feed.store(1);
    await feed.pass();
    expect(other.ids()).toEqual(feed.ids);
    await feed.pass(29_000, 29_000);
    expect(feed.status('lake')).toMatchObject({ behind: 2, error: 'no answer within 30s' });
  });

  it('is tried less and less often, and not before its Retry-After', async () => {
    const { lake, feed } = await behind();
    await feed.pass(2 * MINUTE);
    expect(feed.notices).toEqual([]);
    // After 1, 2, 4, 8, 16 and then every 30 seconds, each up to a quarter sooner.
    expect(lake.requests.length).toBeOneOf([8, 9, 10]);
    lake.handler = reply(429, '', { 'Retry-After': '600' });
    await feed.pass(MINUTE, MINUTE);
    lake.handler = lake.accept;
    await feed.pass(599_000, 599_000);
    expect(lake.ids()).toEqual([]);
    await feed.pass();
    expect(lake.ids()).toEqual(feed.ids);
  });

  onSqlite(() => {
    it.each([302, 400, 401, 413])('loses nothing by a %i, and its words show no secret', async (status) => {
      const lake = await sink();
      lake.handler = (request, response) => response.writeHead(status).end(`bad ${request.headers['x-key']}`);
      const http = { url: lake.url, headers: { 'X-Key': '${{ secrets.T }}' } };
      const feed = await feeding({ lake: { http } }, { WATCHBILL_SECRET_T: 'sesame' });
      await feed.store(2);
      await feed.pass(6 * MINUTE, MINUTE);
      expect(feed.status('lake').error).toBe(`the sink answered ${status}: bad [secret T]`);
      expect(feed.notices).toEqual([expect.stringContaining('bad [secret T]')]);
      expect(feed.logs.join()).not.toContain('sesame');
      lake.handler = lake.accept;
      await feed.pass(MINUTE, MINUTE);
      expect(lake.ids()).toEqual(feed.ids);
    });
  });

  it('gets no request while its secret is missing', async () => {
    const lake = await sink();
    const feed = await feeding({ lake: { http: { url: `${lake.url}/\${{ secrets.T }}` } } });
    await feed.store(1);
    await feed.pass();
    expect(lake.requests).toEqual([]);
    expect(feed.status('lake')).toMatchObject({ behind: 1, error: expect.stringContaining('secret T is not set') });
  });

  it('gets at most a megabyte at once, and less after a 413', async () => {
    const lake = await sink();
    lake.handler = (request, response) =>
      (request.bytes.length > 200_000 ? reply(413) : lake.accept)(request, response);
    const feed = await feeding({ lake: lake.spec });
    await feed.store(600, { reason: 'é'.repeat(1000) });
    await feed.pass();
    expect(lake.ids()).toEqual(feed.ids);
    expect(Math.max(...lake.requests.map(({ bytes }) => bytes.length))).toBeLessThanOrEqual(1_000_001);
    expect(lake.requests.length).toBeLessThan(20);
    expect(feed.status('lake').error).toBeNull();
  });

  it('gets the last runs at a stop', async () => {
    const lake = await sink();
    const feed = await feeding({ lake: lake.spec });
    await feed.store(2);
    await feed.parts.results.stop();
    expect(lake.ids()).toEqual(feed.ids);
  });
});

describe('a change of the config', () => {
  it('starts a new sink with its revision, even if the runtime dies before its first request', async () => {
    const lake = await sink();
    const feed = await feeding({ api: { pull: {} } });
    await feed.store(2);
    await feed.apply({ api: { pull: {} }, lake: lake.spec });
    await feed.store(3);
    await feed.restart();
    await feed.pass();
    expect(lake.ids()).toEqual(feed.ids.slice(2));
  });

  it.each(['lake', 'renamed'])('sends the backlog at once to a new URL, under the name %s', async (name) => {
    const [{ feed }, moved] = [await behind(), await sink()];
    await feed.pass(MINUTE, 10_000);
    await feed.apply({ [name]: moved.spec });
    await feed.pass();
    expect(moved.ids()).toEqual(feed.ids);
    expect(feed.parts.results.status()).toEqual([{ name, behind: 0, lost: 0, error: null }]);
  });

  it.each([
    [23 * HOUR, 3],
    [25 * HOUR, 0],
  ])('keeps the backlog of a removed sink for a day: after %i ms it gets %i', async (away, count) => {
    const { lake, feed } = await behind();
    await feed.apply({});
    await feed.pass(away, away);
    await feed.trim();
    expect(feed.logs).toContainEqual(expect.stringContaining('the sink lake left the config 3 results behind'));
    expect(await feed.kept()).toBe(count);
    lake.handler = lake.accept;
    await feed.apply({ lake: lake.spec });
    await feed.store(1);
    await feed.pass();
    expect(lake.ids()).toEqual(feed.ids.slice(3 - count));
  });
});

describe('the feed', () => {
  it('is not written without results', async () => {
    const feed = await feeding(undefined);
    await feed.store(5);
    expect(await feed.parts.store.feed.head()).toEqual({ position: 0, onSince: null });
    expect(await feed.kept()).toBe(0);
  });

  it('is rolled back with the runs, and leaves no gap when they are written again', async () => {
    const lake = await sink();
    const feed = await feeding(undefined);
    const mend = await refuseInserts(feed.db, 'facts', 'disk full');
    await feed.apply({ lake: lake.spec });
    await feed.store(3);
    await feed.pass();
    expect([feed.parts.journal.error, lake.ids()]).toEqual(['disk full', []]);
    await mend();
    await feed.pass(2000);
    expect(lake.ids()).toEqual(feed.ids);
  });

  it('keeps seven days for a failing sink, and announces what goes', async () => {
    const { lake, feed } = await behind();
    await feed.pass(6 * DAY, 6 * DAY);
    await feed.store(2);
    await feed.trim();
    expect(await feed.kept()).toBe(5);
    await feed.pass(2 * DAY, 2 * DAY);
    await feed.trim();
    lake.handler = lake.accept;
    await feed.pass(MINUTE, MINUTE);
    expect(lake.ids()).toEqual(feed.ids.slice(3));
    expect(feed.notices.slice(1)).toEqual([expect.stringMatching(/lake will never get 3 results.*too far behind/)]);
    await feed.restart();
    await feed.pass();
    expect(feed.status('lake')).toMatchObject({ behind: 0, lost: 3 });
  });

  it('drops nothing for its age after a jump of the clock', async () => {
    const { feed } = await behind();
    feed.clock.wall += 400 * DAY;
    await feed.trim();
    expect(await feed.kept()).toBe(3);
  });

  it('keeps a bounded number of runs', async () => {
    const { runs } = FEED_BOUNDS;
    onTestFinished(() => void (FEED_BOUNDS.runs = runs));
    FEED_BOUNDS.runs = 4;
    const { feed } = await behind();
    await feed.store(4);
    await feed.pass(2 * MINUTE, MINUTE);
    expect(feed.status('lake')).toMatchObject({ behind: 4, lost: 3 });
  });
});
