import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { unpack } from '../../src/history/packing.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { ALL_TIME } from '../../src/time/range.ts';
import { onSqlite, refuseInserts } from '../support/database.ts';
import { run, seeded, series, stores, T0, views } from './support.ts';

/** HTTPS checks of a distant target, with an outage now and then. */
function distant(count, period) {
  const { around, uniform } = seeded();
  const vary = (i) => {
    const timing = { dns: around(4), connect: around(25), tls: around(50), wait: around(120), transfer: around(2) };
    const ms = Math.round(Object.values(timing).reduce((a, b) => a + b, around(0.3)) * 100) / 100;
    const cert = {
      subject: 'shop.example',
      issuer: 'R11',
      daysLeft: Math.floor(9000 - (i * period * 100) / DAY) / 100,
    };
    const details = {
      status: 200,
      bytes: 5000 + Math.floor(uniform() * 40),
      requests: 1,
      ip: `192.0.2.${i % 3}`,
      timing,
      cert,
    };
    const usual = {
      ms,
      delay: Math.floor(around(2)),
      commit: String(Math.floor(i / 500))
        .repeat(40)
        .slice(0, 40),
      details,
    };
    if (i % 1000 < 995) return usual;
    const failure = {
      ...details,
      status: 503,
      errorClass: 'transient',
      phase: 'assert',
      retried: [{ outcome: 'fail', ms, reason: 'no' }],
    };
    return { ...usual, outcome: 'fail', ms: 9000, attempts: 2, reason: `status is 503 (${i})`, details: failure };
  };
  return series(count, vary, { period });
}

onSqlite(() => {
  it('keeps every run whole in under 24 bytes, with its rollups, and changes no answer', async () => {
    const { db, add, compact, all, stats, points } = await stores();
    const runs = distant(14_000, 30 * SECOND);
    const ragged = { from: T0 + 7 * MINUTE + 1, to: T0 + 4 * DAY + 13 * HOUR + 77 };
    const answers = async () => [
      await stats(ragged),
      await stats({ from: T0, to: T0 + 9 * DAY }),
      await points({ from: T0 + DAY, to: T0 + 6 * DAY, step: DAY }),
      await points({ from: T0 + 3 * HOUR, to: T0 + 5 * DAY, step: 3 * HOUR }),
      await points({ from: T0 + HOUR, to: T0 + 2 * HOUR, step: MINUTE }),
    ];
    await add(runs);
    const before = await answers();
    await compact();

    const { rows }: any = await sql`select sum(pgsize) as bytes from dbstat where name like 'blocks%'`.execute(db);
    expect(rows[0].bytes / runs.length).toBeLessThan(24);
    expect((await db.selectFrom('runs').selectAll().execute()).length).toBe(20);
    expect(views(await all())).toEqual(views(runs));
    expect(await answers()).toEqual(before);

    const passed = runs.filter(
      ({ outcome, scheduledAt: at }) => outcome === 'ok' && at >= ragged.from && at < ragged.to,
    );
    const sorted = passed.map(({ ms }) => ms).toSorted((a, b) => a - b);
    const found: any = await stats(ragged);
    for (const percent of [50, 90, 99])
      expect(Math.abs(found[`p${percent}`] / sorted[Math.ceil((sorted.length * percent) / 100) - 1] - 1)).toBeLessThan(
        0.01,
      );
    expect([found.max, found.outcomes.ok]).toEqual([sorted.at(-1), passed.length]);
  });
});

it('rolls a task that runs each second up by the minute', async () => {
  const { db, add, compact, points } = await stores();
  await add(
    series(1800, (i) => ({ ms: i, delay: i % 60, details: { bytes: 2, numbers: { n: i } } }), { period: SECOND }),
  );
  await compact();
  // With its runs spoilt, only the rollups can answer.
  await db.updateTable('blocks').set({ runs: Buffer.of() }).execute();
  expect(await points({ from: T0 + 5 * MINUTE, to: T0 + 7 * MINUTE, step: MINUTE })).toMatchObject([
    { runs: 60, max: 359, bytes: 120, delay: { max: 59 }, numbers: { n: { min: 300, max: 359, mean: 329.5 } } },
    { runs: 60, max: 419 },
  ]);
});

it('merges small blocks as they come, and takes in runs that arrive late', async () => {
  const { db, add, compact, all, stats } = await stores();
  const runs = series(2400, (i) => ({ ms: i }));
  const late = runs.filter((_, i) => i === 100 || i === 1000);
  for (let i = 0; i < runs.length; i += 240) {
    await add([...runs.slice(i, i + 240).filter((each) => !late.includes(each)), ...(i === 1920 ? late : [])]);
    await compact();
  }
  const blocks = await db.selectFrom('blocks').select('weight').orderBy('weight').execute();
  expect(blocks.map(({ weight }) => weight)).toEqual([240, 240, 242, 1658]);
  expect(await all()).toEqual(runs);
  expect(await all(['a'], { first: 'newest', size: 7 })).toEqual(runs.toReversed());
  expect(await stats({ from: T0, to: T0 + 2400 * MINUTE })).toMatchObject({ runs: 2400, time: { unknown: 0 } });
});

it('neither hides nor repeats a run that is compacted while a list is read', async () => {
  const { add, compact, history } = await stores();
  const runs = series(900, (i) => ({ task: i % 3 ? 'a' : 'old' }));
  await add([...runs, run(T0, { task: 'other' })]);
  const seen: any[] = [];
  for await (const slice of history.runs(['a', 'old'], { range: ALL_TIME, first: 'newest', size: 50 })) {
    seen.push(...slice);
    await compact();
  }
  expect(seen).toEqual(runs.toReversed());
});

it('drops only the free text that an old good run has to itself', async () => {
  const { add, compact, all } = await stores();
  const vary = (i) => ({
    outcome: ['ok', 'ok', 'warn', 'fail'][i % 4],
    details: { output: i % 4 === 0 ? 'the same' : `line ${i}`, tail: `tail ${i}`, numbers: { n: i } },
  });
  await add(series(300, vary));
  await compact();
  const details = (await all()).map((each) => JSON.parse(each.details));
  expect(details.slice(0, 4)).toEqual([
    { output: 'the same', numbers: { n: 0 } },
    { numbers: { n: 1 } },
    vary(2).details,
    vary(3).details,
  ]);
  expect(details[281]).toEqual(vary(281).details);
});

it('loses nothing when a block cannot be written, and goes on to the next task', async () => {
  const { db, add, compact, all } = await stores();
  await add([...series(300), ...series(300, () => ({ task: 'b' }))]);
  await refuseInserts(db, 'blocks', 'no room', "new.task = 'a'");
  await expect(compact()).rejects.toThrow('cannot compact a: no room');
  expect([await all(), await db.selectFrom('blocks').select('task').execute()]).toEqual([series(300), [{ task: 'b' }]]);
});

onSqlite(() => {
  it.each([
    ['long texts', 700, (i) => ({ tail: `${i} `.padEnd(10_000, 'x') })],
    [
      'ever new names',
      1500,
      (i) => ({ numbers: Object.fromEntries([...Array(20).keys()].map((n) => [`n${i}-${n}`, n])) }),
    ],
  ])('keeps the blocks of runs with %s small', async (_, count, detailsOf) => {
    const { db, add, compact, all, stats } = await stores();
    const runs = series(count, (i) => ({ outcome: 'fail', details: detailsOf(i) }));
    for (let i = 0; i < count; i += 100) {
      await add(runs.slice(i, i + 100));
      await compact();
    }
    const blocks = await db.selectFrom('blocks').select('runs').execute();
    expect(Math.max(...blocks.map((block) => unpack(block.runs).length))).toBeLessThan(count / 3);
    expect(views(await all())).toEqual(views(runs));
    expect(Object.keys((await stats({ from: T0, to: T0 + DAY })).numbers).length).toBeLessThanOrEqual(210);
  });
});
