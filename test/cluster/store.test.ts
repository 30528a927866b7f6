import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { openDatabase } from '../../src/cluster/database.ts';
import { BACKLOG, MANAGER, unpack } from '../../src/cluster/letters.ts';
import { PostBag } from '../../src/cluster/worker/post-bag.ts';
import { Deposed, writeCharge } from '../../src/store/cluster/charge.ts';
import { Spool } from '../../src/store/cluster/spool.ts';
import { migrate } from '../../src/store/migrations.ts';
import { systemClock } from '../../src/time/clock.ts';
import { quietLog } from '../support/clock.ts';
import { scratch } from '../support/files.ts';
import { postgres } from '../support/postgres.ts';

const identity = (name, process = name) => ({ name, process, publicKey: '' });
const nothing: any = {
  read: [],
  orders: [],
  processes: [],
  gone: [],
  forgotten: [],
  posts: new Map(),
  takeovers: [],
  strays: [],
  undecided: [],
};
const tenure = () => ({ startedAt: 1, restarts: 0, crashes: 0 });

async function nodes(context, ...names) {
  const { url } = await postgres(context);
  const all = names.map((name) => openDatabase(url, identity(name), 60_000));
  onTestFinished(() => all.forEach((each) => each.sever()));
  await Promise.all(all.map(({ db }) => migrate(db)));
  return all;
}

it('elects one of many, refuses a name in use, and fences a manager that froze in the middle of a write', async (context) => {
  const names = ['a', 'b', 'c'];
  const all = await nodes(context, ...names);
  for (const [i, { leases }] of all.entries()) await leases.enrol(identity(names[i]), 60_000, {} as any, tenure);
  expect(await all[0].leases.enrol(identity('a', 'another'), 60_000, {} as any, tenure)).toBeUndefined();
  for (let round = 1; round <= 10; round++) {
    const terms = await Promise.all(all.map(({ leases }, i) => leases.stand(identity(names[i]))));
    expect(terms.filter(Boolean)).toEqual([round]);
    await all[0].leases.resign(identity(names[terms.indexOf(round)]));
  }

  const [a, b] = all;
  const term = await a.leases.stand(identity('a'));
  const frozen = await a.db.startTransaction().execute();
  await writeCharge(frozen, term, { ...nothing, orders: [{ recipient: 'b', body: Buffer.from('stale') }] });
  expect(await b.leases.stand(identity('b'))).toBeUndefined();
  await b.leases.renew(identity('a'), -1, {} as any);
  expect(await b.leases.stand(identity('b'))).toBe(term + 1);
  await expect(frozen.commit().execute()).rejects.toThrow(/terminat|not queryable/i);
  await expect(a.db.transaction().execute((db) => writeCharge(db, term, nothing))).rejects.toThrow(Deposed);
  expect(await b.mail.take('mail', 'b', 10)).toEqual([]);
});

it('posts each report once and in order, through lost answers, an outage and a restart', async (context) => {
  const [{ mail }] = await nodes(context, 'a');
  const file = join(scratch(), 'spool.db');
  const link = { isUp: true, losesAnswers: false };
  const open = (process) => {
    const spool = new Spool(file);
    onTestFinished(() => spool.close());
    const post = async (letter) => {
      await mail.post(letter);
      if (link.losesAnswers) throw new Error('the connection was reset');
    };
    return new PostBag({
      clock: systemClock,
      log: quietLog,
      identity: identity('a', process),
      mail: { post },
      spool,
      isInTouch: () => link.isUp,
    });
  };
  const synced = (generation): any => ({ kind: 'synced', generation });
  const past = (generation): any => ({ kind: 'past', generation });
  const received = async (recipient) =>
    (await mail.peek(recipient, 100)).flatMap(({ body }) =>
      unpack<any>(body).reports.map(({ generation }) => generation),
    );

  const first = open('first');
  await first.add(synced(1));
  link.losesAnswers = true;
  for (const generation of [2, 3]) await first.add(synced(generation));
  expect(first.failure?.reason).toBe('the connection was reset');
  link.isUp = false;
  for (const report of [past(1), synced(4), past(2)]) await first.add(report);
  expect(await first.secure()).toBe(true);

  Object.assign(link, { isUp: true, losesAnswers: false });
  await open('second').add(synced(5));
  expect(await received(MANAGER)).toEqual([1, 2, 3, 4, 5]);
  await expect.poll(() => received(BACKLOG)).toEqual([1, 2]);
});
