import { spawnSync } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, it, vi } from 'vitest';
import { figuresOf, rowOf } from '../../src/telemetry/figures.ts';
import { HostMeter } from '../../src/telemetry/host-meter.ts';
import { ThreadMeter } from '../../src/telemetry/thread-meter.ts';
import { systemClock } from '../../src/time/clock.ts';
import { HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { ROOT } from '../support/cli.ts';
import { FakeClock } from '../support/clock.ts';
import { scratch, writeFiles } from '../support/files.ts';
import { cronTask, task } from '../support/simulation.ts';
import { measured, NOON, points, realStore } from './support.ts';

describe('the scheduler in a sample', () => {
  it('counts outcomes, and the durations of the probes that passed', async () => {
    const beat = { id: 'job', every: '1h', heartbeat: {} };
    const { world, telemetry, flow } = await measured([task('quick'), task('slow'), task('hangs'), beat]);
    Object.assign(world.answers, { slow: { status: 200, ms: 400 }, hangs: 'hang' });
    await flow(MINUTE);
    world.ping('job', 0, { ms: 50_000 });
    const [passed, failed] = ['ok', 'timeout'].map((wanted) => world.runs.filter((run) => run.outcome === wanted));
    expect(failed.length).toBeGreaterThan(4);
    const figures = telemetry.runs.take();
    expect(figures).toMatchObject({ passed: passed.length, failed: failed.length, noVerdict: 0, durationMax: 400 });
    expect(figures.durationP99).toBeCloseTo(400, -1);
    expect(telemetry.runs.take()).toEqual({ passed: 0, failed: 0, noVerdict: 0 });
  });

  it('has the delay of runs that wait, and the peaks of a queue that has gone', async () => {
    const tasks = ['a', 'b', 'c'].map((id) => cronTask(id, '30 * * * * *'));
    const { world, telemetry, flow } = await measured(tasks, { mostRuns: 1 });
    world.answers['*'] = { status: 200, ms: 500 };
    telemetry.start();
    await flow(2 * SECOND);
    await flow(58 * SECOND);
    expect(world.parts.shard.load()).toMatchObject({ inFlight: 0, waiting: 0 });
    const { figures } = telemetry.sampler.latest;
    expect(figures).toMatchObject({ passed: 3, inFlight: 1, waiting: 2, delayMax: 1000 });
    expect(Math.abs(figures.delayP50 - 500)).toBeLessThan(5);
  });

  it('takes no delay from a catch-up, a heartbeat or a run that was asked for', async () => {
    const tasks = [cronTask('late', '5 * * * *', { catchUp: '1h' }), { id: 'job', every: '1h', heartbeat: {} }];
    const { world, telemetry, flow } = await measured(tasks, { downtime: 20 * MINUTE });
    telemetry.start();
    world.ping('job');
    await flow(SECOND);
    world.roster.trigger([world.task('late')]);
    await flow(SECOND / 2);
    const [caughtUp] = world.runsOf('late');
    expect(caughtUp.startedAt - caughtUp.scheduledAt).toBeGreaterThan(14 * MINUTE);
    expect((await telemetry.sampler.sample()).figures).toMatchObject({ passed: 3, delayMax: null, delayP50: null });
  });
});

describe('sampling', () => {
  it('stores each minute once, however many samples were asked for in it', async () => {
    const { world, telemetry, flow } = await measured([cronTask('a', '5,25,45 * * * * *')]);
    telemetry.start();
    await flow(2 * SECOND);
    expect(telemetry.sampler.latest.to).toBe(NOON + 2 * SECOND);
    await flow(28 * SECOND);
    await telemetry.sampler.sample();
    await flow(0);
    await flow(30 * SECOND);
    world.answers.a = 500;
    await flow(MINUTE);
    expect(await points(telemetry.sampler.series, NOON, NOON + 3 * MINUTE, MINUTE)).toMatchObject([
      { seconds: 60, passed: 3, failed: 0 },
      { seconds: 60, passed: 0, failed: 3 },
      { seconds: null, passed: null },
    ]);
    expect(await points(telemetry.sampler.series, NOON, NOON + HOUR, HOUR)).toMatchObject([{ passed: 3, failed: 3 }]);
  });

  it('keeps the vitals fresh while the store refuses, and stores the sample later', async () => {
    const { telemetry, jobs, job, file, clock } = await measured([]);
    telemetry.start();
    const other = new Database(file).exec('begin immediate');
    clock.stall(SECOND);
    await jobs.run('sample');
    expect(job()).toMatchObject({ failures: 1, error: 'database is locked' });
    const { heap, disk } = telemetry.sampler.vitals;
    expect(heap.used).toBeGreaterThan(1e6);
    expect(heap.used).toBeLessThan(heap.limit / 2);
    expect(disk.free).toBeLessThanOrEqual(disk.size);
    other.close();
    clock.stall(SECOND);
    await jobs.run('sample');
    expect(job().failures).toBe(0);
    expect(await points(telemetry.sampler.series, NOON, NOON + MINUTE, MINUTE)).toMatchObject([{ seconds: 2 }]);
  });

  it('ends its round when the store is stuck, and loses no sample', async () => {
    const { telemetry, job, store, clock, flow } = await measured([]);
    const [add, answer] = [store.samples.add.bind(store.samples), new EventEmitter()];
    vi.spyOn(store.samples, 'add').mockImplementationOnce((...args) => once(answer, 'now').then(() => add(...args)));
    telemetry.start();
    clock.stall(SECOND);
    expect((await telemetry.sampler.sample()).figures.seconds).toBe(1);
    await flow(10 * SECOND);
    expect(job().error).toBe('the store does not answer');
    answer.emit('now');
    await flow(49 * SECOND);
    expect(await points(telemetry.sampler.series, NOON, NOON + MINUTE, MINUTE)).toMatchObject([{ seconds: 60 }]);
  });

  it('does not wait for a stuck thread, and keeps what it knew of its heap', async () => {
    const { store, file } = await realStore();
    const [meter, clock] = [new ThreadMeter(), new FakeClock()];
    const take = (taking = meter.take(clock, SECOND)) => taking.then((all) => all.find(({ name }) => name === 'store'));
    const { heap } = await take();
    const other = new Database(file).exec('begin immediate');
    const waiting = store.samples.purge(MINUTE, 0);
    await new Promise(setImmediate);
    const taking = meter.take(clock, SECOND);
    clock.advance(SECOND);
    expect(await take(taking)).toMatchObject({ isAnswering: false, heap, gcCount: null });
    other.close();
    await waiting;
    expect(await take()).toMatchObject({ isAnswering: true, gcCount: expect.any(Number) });
  });

  it('shows a heap over 90 % before it runs out, however small its limit', () => {
    const script = `
      import { writeSync } from 'node:fs';
      import { takeReading } from ${JSON.stringify(join(ROOT, 'dist/threads/meter.js'))};
      const kept = [];
      for (let i = 0; i < 1000; i++) {
        kept.push(Array.from({ length: 10_000 }, (_, n) => ({ n })));
        const { old, limit } = takeReading().heap;
        writeSync(1, old / limit + ' ');
        if (old > 0.9 * limit) process.exit(0);
      }`;
    const args = ['--max-old-space-size=64', '--input-type=module', '-e', script];
    const shares = String(spawnSync(process.execPath, args, { cwd: scratch() }).stdout)
      .trim()
      .split(' ')
      .map(Number);
    expect(shares[0]).toBeLessThan(0.2);
    expect(shares.at(-1)).toBeGreaterThan(0.9);
  });
});

describe('the host in a sample', () => {
  const counters = (ticks, bytes) => ({
    stat: `cpu  ${3 * ticks} 0 ${ticks} ${6 * ticks} 0 0 0 0\ncpu0 0\n`,
    'net/dev': ` test0: ${2 * bytes} 0 0 0 0 0 0 0 ${bytes} 0 0 0\n`,
  });

  it('has rates since the sample before', async () => {
    const sockets = ['01', '06', '0A'].map((state, i) => ` ${i}: 0100007F:000${i} 0100007F:0050 ${state} 0\n`).join('');
    const own = { 'self/task/1': '', 'self/task/2': '', 'self/fd/0': '', 'self/fd/1': '' };
    const proc = scratch({ ...counters(100, 1000), ...own, 'net/tcp': sockets });
    const clock = new FakeClock();
    const meter = new HostMeter(clock, proc, proc);
    expect((await meter.take(SECOND)).hostCpuUser).toBeUndefined();
    writeFiles(proc, counters(200, 7000));
    clock.stall(MINUTE);
    expect(await meter.take(SECOND)).toMatchObject({
      hostCpuUser: 30,
      hostCpuSystem: 10,
      networkReceived: 200,
      networkSent: 100,
      tcpConnections: 2,
      tcpEstablished: 1,
      osThreads: 2,
      openFiles: 1,
    });
  });

  it('has null for what a system with no /proc does not tell, and for a disk that cannot be read', async () => {
    const empty = scratch();
    const meter = new HostMeter(systemClock, join(empty, 'gone'), empty);
    await meter.take(10 * SECOND);
    const unknown = { networkSent: null, tcpConnections: null, openFiles: null, osThreads: null, diskFree: null };
    expect(figuresOf(rowOf(await meter.take(10 * SECOND)))).toMatchObject({ ...unknown, load1: expect.any(Number) });
  });

  it('gives up on a disk that has not answered in time', async () => {
    const [empty, clock] = [scratch(), new FakeClock()];
    const taking = new HostMeter(clock, empty, empty).take(SECOND);
    await new Promise(setImmediate);
    clock.advance(SECOND);
    expect(await taking).toMatchObject({ diskFree: undefined, load1: expect.any(Number) });
  });
});
