import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { Purge } from '../../src/history/purge.ts';
import { DAY, MINUTE } from '../../src/time/duration.ts';
import { minimal as task } from '../support/config.ts';
import { onSqlite } from '../support/database.ts';
import { noRest, run, series, stores, T0, views } from './support.ts';

/** The clock starts at noon on the day of T0. */
async function purging(tasks) {
  const all = await stores();
  await all.apply(tasks);
  const archive: any = { put: undefined };
  const options = { ...all, archive: () => archive.put };
  const purge = async () => {
    await new Purge(options).round(all.clock.now(), noRest);
    await all.journal.flush();
  };
  return {
    ...all,
    archive,
    purge,
    after: (days) => (all.clock.stall(days * DAY), purge()),
    oldestDay: async (id = 'a') => ((await all.all([id]))[0]?.scheduledAt - T0) / DAY,
  };
}

const daily = (id, days) => series(days, () => ({ task: id }), { from: T0 - days * DAY, period: DAY });

function filing(archive) {
  const files = new Map<string, Buffer>();
  archive.put = async (name, bytes) => void files.set(name, bytes);
  const lines = (shelf) =>
    [...files].flatMap(([name, bytes]) =>
      name.startsWith(shelf)
        ? gunzipSync(bytes)
            .toString()
            .trimEnd()
            .split('\n')
            .map((line) => JSON.parse(line))
        : [],
    );
  return { files, lines };
}

it("keeps each task's runs for its retention, 90 days by default, from rows and from inside a block", async () => {
  const { add, compact, purge, all, stats, oldestDay } = await purging([task('a', { retention: '2d' }), task('b')]);
  const runs = series(4 * 144, (i) => ({ ms: i }), { from: T0 - 4 * DAY, period: 10 * MINUTE });
  await add([...runs, ...daily('b', 100)]);
  await compact();
  await purge();
  expect(await all()).toEqual(runs.slice(2 * 144));
  expect(await stats({ from: 0, to: T0 })).toMatchObject({ runs: 2 * 144, time: { up: 2 * DAY } });
  expect(await oldestDay('b')).toBe(-90);
});

it('lets a shorter retention take effect a week later, whatever is edited meanwhile', async () => {
  const { add, apply, after, oldestDay } = await purging(task('a'));
  await add(daily('a', 60));
  await after(10);
  await apply(task('a', { retention: '20d' }));
  await after(4);
  await apply(task('a', { retention: '20d', description: 'Edited' }));
  await after(2.9);
  expect(await oldestDay()).toBe(-60);
  await after(0.2);
  expect(await oldestDay()).toBe(-3);
});

it('gives that week to a task that is renamed or restored with a shorter retention too', async () => {
  const { add, apply, after, oldestDay } = await purging([task('old'), task('gone')]);
  await add([...daily('old', 30), ...daily('gone', 30)]);
  await apply(task('old'));
  await after(10);
  await apply([task('new', { previousIds: ['old'], retention: '20d' }), task('gone', { retention: '20d' })]);
  await after(6);
  expect([await oldestDay('old'), await oldestDay('gone')]).toEqual([-30, -30]);
  await after(2);
  expect([await oldestDay('old'), await oldestDay('gone')]).toEqual([-2, -2]);
});

it('forgets a removed task after its retention, and never what another has taken over', async () => {
  const short = { retention: '1d' };
  const expired = task('expired', { ...short, expires: '2020-01-01' });
  const { add, apply, after, all, store } = await purging([
    task('old', short),
    task('short', short),
    task('usual'),
    expired,
  ]);
  await add(['old', 'short', 'usual', 'expired'].map((id) => run(T0, { task: id })));
  await apply([task('new', { previousIds: ['old'], retention: '365d' }), expired]);
  const left = async (days) => {
    await after(days);
    return (await store.tasks()).map(({ record, lastRun }) => record.id + (lastRun ? '+' : '')).toSorted();
  };
  expect(await left(6)).toEqual(['expired', 'new', 'old+', 'short', 'usual+']);
  expect(await left(2)).toEqual(['expired', 'new', 'old+', 'usual+']);
  expect(await left(82)).toEqual(['expired', 'new', 'old+', 'usual+']);
  expect(await left(1)).toEqual(['expired', 'new', 'old+']);
  expect([await all(['usual']), await store.events({ tasks: ['usual', 'short'], limit: 9 })]).toEqual([[], []]);
});

it('archives runs, alerts and config changes, and purges nothing until the archive has confirmed them', async () => {
  const { add, compact, after, purge, all, archive, events, store, journal } = await purging(
    task('a', { retention: '3d' }),
  );
  const runs = series(500, (i) => ({ outcome: i === 3 ? 'fail' : 'ok', reason: i === 3 ? 'no' : null }), {
    period: 5 * MINUTE,
  });
  events.add({ kind: 'alert.firing', task: 'a', text: 'down' }, 'info');
  await add(runs);
  await compact();
  await journal.flush();
  const { files, lines } = filing(archive);
  const { put } = archive;
  archive.put = (name, bytes) => (name.startsWith('alerts') ? Promise.reject(new Error('no room')) : put(name, bytes));
  await expect(after(4)).rejects.toThrow('no room');
  expect([await all(), (await store.events({ limit: 9 })).length]).toEqual([runs, 2]);

  archive.put = put;
  await purge();
  expect([...files.keys()].map((name) => name.replace(/\w{24}/, 'X')).toSorted()).toEqual([
    'alerts/2027-01-04/X.jsonl.gz',
    'changes/2027-01-04/X.jsonl.gz',
    'runs/2027-01-04/X.jsonl.gz',
  ]);
  expect(lines('runs')).toEqual(views(runs.slice(0, 288)));
  expect([lines('alerts'), lines('changes')]).toMatchObject([[{ task: 'a', text: 'down' }], [{ text: 'a was added' }]]);
  expect([await all(), await store.events({ limit: 9 })]).toEqual([runs.slice(288), []]);
});

onSqlite(() => {
  it('loses no run when a large archive fails halfway', async () => {
    const { add, after, purge, all, archive } = await purging(task('a', { retention: '1d' }));
    const reason = 'x'.repeat(9000);
    // Pairs share a moment, so that a file may end between two of them.
    const runs = Array.from({ length: 4500 }, (_, i) =>
      run(T0 + Math.ceil(i / 2), { execution: i % 2 ? 'x' : 'y', outcome: 'fail', reason }),
    );
    await add(runs);
    const { files, lines } = filing(archive);
    const { put } = archive;
    archive.put = (name, bytes) => (files.size > 0 ? Promise.reject(new Error('no room')) : put(name, bytes));
    await expect(after(3)).rejects.toThrow('no room');
    const accountedFor = async () => new Set([...lines('runs'), ...views(await all())].map(({ id }) => id)).size;
    expect((await all()).length).toBeLessThan(3000);
    expect(await accountedFor()).toBe(runs.length);
    archive.put = put;
    await purge();
    expect([await all(), await accountedFor()]).toEqual([[], runs.length]);
  });
});

it('spares what a commit decides to keep while the archive is being written', async () => {
  const { add, apply, after, archive, oldestDay } = await purging(task('a', { retention: '5d' }));
  await add(daily('a', 10));
  archive.put = () => apply(task('a', { retention: '50d' }));
  await after(0);
  expect(await oldestDay()).toBe(-10);
});

it('keeps events of no task for the longest retention', async () => {
  const { events, after, store } = await purging(task('a', { retention: '100d' }));
  events.add({ kind: 'revision.applied', text: 'applied' }, 'info');
  const kept = async (days) => (await after(days), (await store.events({ kinds: ['revision'], limit: 9 })).length);
  expect([await kept(100), await kept(1)]).toEqual([1, 0]);
});
