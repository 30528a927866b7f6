import { describe, expect, it } from 'vitest';
import { figuresOf, rowOf } from '../../src/telemetry/figures.ts';
import { Series } from '../../src/telemetry/series.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { measured, NOON, points, realStore } from './support.ts';

describe('stored samples', () => {
  it('merge by sum, peak, least and mean over time, leaving out what is not known', async () => {
    const series = new Series((await realStore()).store.samples);
    const samples = [
      { seconds: 60, passed: 5, delayP99: 9, diskFree: 70, load1: 1 },
      { seconds: 20, passed: 2, delayP99: 4, diskFree: 50, load1: 5 },
      { seconds: 60, passed: 0 },
    ];
    for (const [i, figures] of samples.entries()) await series.save({ at: NOON + i * MINUTE, row: rowOf(figures) });
    const merged = { seconds: 140, passed: 7, delayP99: 9, diskFree: 50, load1: 2, openFiles: null };
    for (const step of [5 * MINUTE, HOUR, 3 * HOUR])
      expect(await points(series, NOON, NOON + step, step)).toMatchObject([merged]);
  });

  it('are kept by the minute for 2 days, and by the hour for 90', async () => {
    const { store } = await realStore();
    const series = new Series(store.samples);
    for (const days of [91, 89, 3, 1]) await series.save({ at: NOON - days * DAY, row: rowOf({ passed: days }) });
    await series.purge(NOON);
    const kept = async (step) =>
      (await store.samples.read('local', step, { from: 0, to: NOON })).map(({ row }) => figuresOf(row).passed);
    expect([await kept(MINUTE), await kept(HOUR)]).toEqual([[1], [89, 3, 1]]);
    const from = NOON - 3 * DAY;
    expect((await series.read({ from, to: from + HOUR, step: MINUTE }, NOON)).step).toBe(HOUR);
    expect(await points(series, from, from + HOUR, MINUTE, NOON)).toMatchObject([{ passed: 3 }]);
  });

  it('are purged by a job, but not just after the clock has jumped', async () => {
    const { telemetry, jobs, clock, flow } = await measured([]);
    const hour = () => points(telemetry.sampler.series, NOON - HOUR, NOON, HOUR);
    await telemetry.sampler.series.save({ at: NOON - HOUR, row: rowOf({ passed: 1 }) });
    clock.wall += 100 * DAY;
    await flow(2 * SECOND);
    telemetry.start();
    await jobs.run('sample-purge');
    expect(await hour()).toMatchObject([{ passed: 1 }]);
    clock.stall(3 * DAY);
    await jobs.run('sample-purge');
    expect(await hour()).toMatchObject([{ passed: null }]);
  });
});
