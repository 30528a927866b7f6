import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { migrate } from '../../src/store/migrations.ts';
import { endVerdicts } from '../../src/store/runs.ts';
import { DAY, MINUTE } from '../../src/time/duration.ts';
import { series, stores, T0 } from '../history/support.ts';
import { database, postgresDatabase } from '../support/database.ts';

const waiting = (db) => async () => {
  const query = sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
  return (await query.execute(db)).rows.length;
};

it('ends verdicts while their runs are being compacted, with no deadlock', async () => {
  const { db, add, compact, all } = await stores();
  // A job that pings more often than it has to: each run vouches for a day.
  await add(series(300, (i) => ({ period: i < 100 ? DAY : 3 * DAY })));
  let compacting: any;
  await db.transaction().execute(async (journal) => {
    // It has the later rows, and needs the earlier ones once compaction has begun with those.
    await endVerdicts(journal, new Map([['a', T0 + 2 * DAY]]));
    compacting = compact();
    await expect.poll(waiting(db)).toBe(1);
    await endVerdicts(journal, new Map([['a', T0 + 300 * MINUTE]]));
  });
  await compacting;
  expect((await all()).map(({ scheduledAt, period }) => scheduledAt + period)).toEqual(
    Array(300).fill(T0 + 300 * MINUTE),
  );
});

it('purges a block that is being merged', async () => {
  const { db, store, add, compact, all } = await stores();
  await add(series(300));
  await compact();
  const { task: _, ...block } = await db.selectFrom('blocks').selectAll().executeTakeFirstOrThrow();
  let both: any;
  await db.transaction().execute(async (other) => {
    await other.selectFrom('blocks').select('task').forUpdate().execute();
    const merging = store.upkeep.merge('a', 0, () => block);
    await expect.poll(waiting(db)).toBe(1);
    both = Promise.all([merging, store.upkeep.purgeRuns('a', T0 + DAY, () => block)]);
    await expect.poll(waiting(db)).toBe(2);
  });
  expect([await both, await all()]).toEqual([[undefined, true], []]);
});

it('keeps to its own schema, beside another installation', async () => {
  const { db } = await database();
  await db.connection().execute(async (own) => {
    await sql`create schema second; set search_path = second`.execute(own);
    await migrate(own);
  });
  expect((await sql`select position from second.feed_head`.execute(db)).rows).toEqual([{ position: 0 }]);
});

it('refuses a database that cannot hold every character', async () => {
  const { db } = await postgresDatabase("template template0 encoding 'LATIN1'");
  await expect(migrate(db)).rejects.toThrow('its encoding is LATIN1, and must be UTF8');
});
