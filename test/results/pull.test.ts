import { expect, it } from 'vitest';
import { HOUR } from '../../src/time/duration.ts';
import { feeding } from './support.ts';

const PULL = { api: { pull: { keep: '2h' } } };
const idsOf = ({ items }) => items.map(({ id }) => id);

it('gives every run once, oldest first, whatever the batches were', async () => {
  const feed = await feeding(PULL);
  let page = await feed.pull();
  expect(page).toEqual({ status: 200, items: [], next: expect.any(String), behind: 0 });
  for (const count of [...Array<number>(210).fill(1), 1100, 7]) await feed.store(count);
  const seen: string[] = [];
  for (const limit of [1, 333, 249, 1000]) {
    page = await feed.pull(`cursor=${page.next}&limit=${limit}`);
    seen.push(...idsOf(page));
    expect(page.behind).toBe(feed.ids.length - seen.length);
  }
  expect(seen).toEqual(feed.ids);
  expect(await feed.pull(`cursor=${page.next}`)).toMatchObject({ items: [], next: page.next });

  feed.clock.stall(3 * HOUR);
  await feed.trim();
  expect(await feed.kept()).toBe(0);
  await feed.restart();
  await feed.store(2);
  expect(idsOf(await feed.pull(`cursor=${page.next}`))).toEqual(feed.ids.slice(-2));
});

it('answers 410 to a cursor whose results are gone', async () => {
  const feed = await feeding(PULL);
  await feed.store(3);
  const { next } = await feed.pull('limit=1');
  await feed.pass(1.5 * HOUR, 1.5 * HOUR);
  await feed.trim();
  await feed.store(1);
  expect(idsOf(await feed.pull(`cursor=${next}`))).toEqual(feed.ids.slice(1));
  await feed.pass(HOUR, HOUR);
  await feed.trim();
  expect(await feed.pull(`cursor=${next}`)).toMatchObject({
    status: 410,
    message: expect.stringContaining('older than what is kept, by 2 results'),
  });
  expect(idsOf(await feed.pull('cursor='))).toEqual(feed.ids.slice(3));
});

it('answers 410 to a cursor from ahead of the feed, or from before it was off', async () => {
  const feed = await feeding(PULL);
  const { next } = await feed.pull();
  expect(await feed.pull(`cursor=${next}9`)).toMatchObject({ status: 410 });
  await feed.apply({});
  await feed.store(1);
  await feed.pass();
  await feed.apply(PULL);
  expect(await feed.pull(`cursor=${next}`)).toMatchObject({ status: 410 });
});

it('says how to turn it on, and refuses what is no cursor', async () => {
  const feed = await feeding(undefined);
  expect(await feed.pull()).toMatchObject({ status: 404, message: expect.stringContaining('pull: {}') });
  await feed.apply(PULL);
  expect(await feed.pull('cursor=abc')).toMatchObject({ status: 400 });
});
