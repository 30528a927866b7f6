import { readFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { revisionOf } from '../../src/config/revision.ts';
import { Admission } from '../../src/engine/shard/admission.ts';
import { ShardPool } from '../../src/engine/shard/pool.ts';
import { recordProfile } from '../../src/threads/profile.ts';
import { MINUTE, SECOND } from '../../src/time/duration.ts';
import { runtime } from '../support/cli.ts';
import { FakeClock, quietLog } from '../support/clock.ts';
import { load } from '../support/config.ts';
import { repository, scratch } from '../support/files.ts';
import { target, webServer } from '../support/servers.ts';
import { cronTask, task } from '../support/simulation.ts';
import { ADA, measured } from './support.ts';

describe('max-runs', () => {
  it('starts waiting runs when it is raised, and holds new ones when it is lowered', async () => {
    const tasks = ['a', 'b', 'c', 'd'].map((id) => cronTask(id, '10 * * * * *', { timeout: '20s' }));
    const { world, telemetry, flow } = await measured(tasks, { mostRuns: 1 });
    const now = () => world.parts.shard.load();
    world.answers['*'] = 'hang';
    await flow(11 * SECOND);
    expect(now()).toMatchObject({ inFlight: 1, waiting: 3 });
    telemetry.switches.setMostRuns(20, ADA);
    expect(now()).toMatchObject({ inFlight: 4, waiting: 0 });
    telemetry.switches.setMostRuns(4, ADA);
    expect(now().inFlight).toBe(4);
    await flow(MINUTE);
    expect(now()).toMatchObject({ inFlight: 2, waiting: 2 });
  });

  it.each([
    ['sockets', Infinity, 1000],
    ['programs', 200, 200],
  ])('lets a long queue of %s start by degrees, up to the cap of their kind', (_, mostAtOnce, expected) => {
    const clock = new FakeClock();
    const admission = new Admission(clock, 1);
    for (let i = 0; i < 1000; i++)
      admission.request({ urgency: 0, pace: 'quick', mostAtOnce, weight: 0, since: 0, start() {} });
    admission.resize(10_000);
    expect(admission.load(0).inFlight).toBeLessThan(60);
    clock.advance(5 * SECOND);
    expect(admission.load(0).inFlight).toBe(expected);
  });

  it('holds, with the trace, for a thread that replaces a hung one', async () => {
    const web = await webServer(() => {});
    vi.useFakeTimers({ toFake: ['setInterval'] });
    const onLoss = vi.fn<() => void>();
    const setup = { threads: 1, mostRuns: 100, log: quietLog, onRuns() {}, onLoss };
    const pool = new ShardPool(setup as any);
    onTestFinished(() => pool.stop());
    const steps: string[] = [];
    pool.onTrace.push((id, _, step) => steps.push(`${id} ${step}`));
    pool.tune({ mostRuns: 1, traced: 'b' });
    vi.advanceTimersByTime(16 * SECOND);
    vi.useRealTimers();
    expect(onLoss).toHaveBeenCalledOnce();
    const tasks = ['a', 'b'].map((id) => ({ id, every: '1h', timeout: '1m', http: { url: web.url } }));
    const start = revisionOf(load(tasks)).tasks.map((each) => ({
      ...each,
      execution: 'x',
      isPaused: true,
      pace: 'quick',
    }));
    pool.update({ commit: null, start, stop: [] } as any);
    pool.trigger(['a', 'b']);
    await expect.poll(() => pool.load).toMatchObject({ inFlight: 1, waiting: 1 });
    expect(steps).toEqual(['b waiting']);
    expect(pool.takePeaks()).toEqual({ inFlight: 1, waiting: 1 });
  });
});

describe('a trace', () => {
  it('tells of an alert that moves between runs, and ends by itself', async () => {
    const { world, telemetry, logs, flow, clock } = await measured([task('a', { every: '1h', alert: { after: 1 } })]);
    const said = () => logs.filter(({ trace }) => trace === 'alert').map(({ msg }) => msg);
    world.answers.a = 500;
    const silence = { ids: ['a'], tags: {}, reason: 'a move', until: clock.now() + 20 * SECOND, actor: 'ada' };
    world.parts.engine.alerter.silences.add(silence);
    telemetry.switches.trace('a', MINUTE, ADA);
    await flow(10 * SECOND);
    expect(said().at(-1)).toMatch(/health is down.*not sent yet.*held back: .*a move/);
    await flow(20 * SECOND);
    expect(said().at(-1)).toMatch(/sent to team/);
    await flow(30 * SECOND);
    expect(world.events.at(-1)).toMatchObject({ kind: 'action.switch.trace', text: 'the trace of a ended', task: 'a' });
    const count = logs.length;
    world.roster.trigger([world.task('a')]);
    await flow(10 * SECOND);
    expect([logs.length, telemetry.switches.values.trace]).toEqual([count, null]);
  });
});

it('keeps the source of a regular expression out of a profile', async () => {
  const pattern = new RegExp('hunter2|(a+)+b');
  const busy = setInterval(() => pattern.test('a'.repeat(18)), 1);
  onTestFinished(() => clearInterval(busy));
  const names = async () => (await recordProfile(100)).nodes.map(({ callFrame }) => callFrame.functionName);
  await expect.poll(async () => (await names()).filter((name) => name.includes('RegExp'))).toEqual(['RegExp']);
});

it('switches a running process from the command line, and audits each change', async () => {
  const web = await target();
  web.statuses['/traced?key=hunter2-hunter2'] = 503;
  const http = { url: `${web.url}/traced?key=\${{ secrets.KEY }}` };
  const retry = { times: 1, backoff: '10ms' };
  const tasks = [web.task('traced', { http, retry, timeout: '300ms' }), web.task('other')];
  const env = { WATCHBILL_SECRET_KEY: 'hunter2-hunter2' };
  const running = await runtime(repository({ 'tasks/a.yaml': tasks }).directory, { env, args: ['--threads', '2'] });
  const refusal = async (name, body) => (await (await running.post(`/switches/${name}`, body)).json()).error;
  await expect.poll(running.ids).toHaveLength(2);

  expect((await running.cli('switch', 'log-level', 'error', '--reason', 'noise')).stdout).toMatch(
    /^log-level is error/,
  );
  const traced = (await running.cli('switch', 'trace', 'traced', '--format', 'json')).json();
  expect(Date.parse(traced.until) - Date.parse(traced.since)).toBe(15 * MINUTE);
  for (const line of [
    /trace traced: slot \S+ is due\n.*slot \S+ starts/,
    /attempt 1 of 2: fail in [\d.]+ms: status is 503.*\n.*attempt 2 of 2: fail/,
    /phases of the last attempt: dns .* wait [\d.]+ms.* status 503/,
    /the run for \S+ is fail, and began \d+ms after it/,
    /health is down; alert: /,
  ])
    await expect.poll(running.logText).toMatch(line);
  expect(JSON.stringify(running.logs)).not.toMatch(/hunter2|trace other/);

  const out = scratch();
  const profiling = running.cli('switch', 'profile', '--for', '1s', '--out', out, '--format', 'json');
  await expect.poll(async () => (await running.get('/switches')).items.at(-1).value).toBe(true);
  expect(await refusal('profile', {})).toMatch(/is taking a profile until/);
  const { profiles } = (await profiling).json();
  expect(profiles.map(({ thread }) => thread)).toEqual(['main', 'probe-1', 'probe-2']);
  for (const { file } of profiles) expect(JSON.parse(readFileSync(file, 'utf8')).samples.length).toBeGreaterThan(0);

  const limit = Number(/^process_max_fds (\d+)/m.exec(await (await running.request('/metrics')).text())[1]);
  expect(await refusal('max-runs', { value: Math.floor(limit / 2) + 1 })).toMatch(
    /open files is \d+|must be <= 1000000/,
  );
  expect(await refusal('profile', { for: '1m' })).toMatch(/at most 30s/);
  expect(await refusal('trace', { value: 'tracd' })).toMatch(/traced/);
  expect((await running.cli('switch', 'log-level', 'loud')).stderr).toMatch(/debug, info, warn or error/);
  await running.cli('switch', 'max-runs', '7');
  await running.cli('switch', 'trace', 'off');
  expect((await running.cli('switch')).stdout).toMatch(/log-level +error .*\nmax-runs +7 .*\ntrace +off\nprofile +off/);
  expect(running.logText()).not.toMatch(/switched the cap/);

  await running.post('/switches/log-level', { value: 'debug' });
  await running.post('/switches/max-runs', { value: 8 });
  await expect.poll(running.logText).toMatch(/switched the cap on runs in flight from 7 to 8/);
  const again = await running.restart();
  expect((await again.get('/switches')).items[0]).toMatchObject({ value: 'info', actor: null });
  const audit = (await again.get('/events?kind=action.switch')).items.toReversed();
  expect(audit.map(({ kind }) => kind.split('.')[2]).join(' ')).toBe(
    'log-level trace profile max-runs trace log-level max-runs',
  );
  expect(audit[0].text).toBe('switched the log level from info to error: noise');
  for (const { actor } of audit) expect(actor).toMatch(/ at 127\.0\.0\.1$/);
});
