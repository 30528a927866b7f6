/** The same checks under each monitor in turn, judged by the target's log. */
import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { PERIOD_SECONDS, type Monitor, type StartMonitor } from './monitor.ts';
import { cpuMs, percentile, rssMiB, sum, until } from './processes.ts';
import { startTarget, type Arrival, type Target } from './target.ts';

export interface Workload {
  tasks: number;
  isSecure: boolean;
  windowSeconds: number;
}

export type Figures = Record<string, number>;

const PERIOD_MS = PERIOD_SECONDS * 1000;
const CHANGED_PATH = '/changed';

export async function measureRuntime(
  directory: string,
  startMonitor: StartMonitor,
  { tasks, isSecure, windowSeconds }: Workload,
): Promise<Figures> {
  mkdirSync(directory);
  const target = await startTarget(directory, isSecure);
  const monitor = await warmUp(directory, startMonitor, target, tasks);

  const cpu = (): number => sum(monitor.processes.map(cpuMs));
  const [from, cpuBefore] = [Date.now(), cpu()];
  const memory: number[] = [];
  for (let second = 0; second < windowSeconds; second++) {
    await sleep(1000);
    memory.push(sum(monitor.processes.map(rssMiB)));
  }
  const [to, cpuAfter] = [Date.now(), cpu()];

  const changedAt = await monitor.changeFirst(CHANGED_PATH);
  await sleep(2.5 * PERIOD_MS);
  const { passed: stored } = await monitor.finish(from, to);
  await target.stop();

  const arrivals = target.arrivals();
  const inWindow = arrivals.filter(({ at }) => at >= from && at < to);
  if (inWindow.some(({ isReused }) => isReused)) throw new Error('a check reused a connection or a TLS session');
  const gaps = gapsOf(arrivals);
  return {
    'CPU per check, ms': (cpuAfter - cpuBefore) / inWindow.length,
    'Memory (peak RSS), MiB': Math.max(...memory),
    'p99 gap error, ms': percentile(
      gaps.filter(({ at }) => at >= from && at < to).map(({ error }) => error),
      0.99,
    ),
    'Checks made, % of due': (100 * inWindow.length) / ((tasks * (to - from)) / PERIOD_MS),
    'Results stored, % of made': (100 * stored) / inWindow.length,
    'Change to first run, ms': (arrivals.find(({ path }) => path === CHANGED_PATH)?.at ?? NaN) - changedAt,
    'Others missed or doubled by it': gaps.filter(
      ({ at, error, path }) => at >= changedAt && path !== CHANGED_PATH && error > PERIOD_MS / 2,
    ).length,
  };
}

/** Whether a monitor holds this many HTTP checks: it does while the p99 is under 100 ms. */
export async function measureHold(directory: string, startMonitor: StartMonitor, tasks: number, windowSeconds: number) {
  mkdirSync(directory);
  const target = await startTarget(directory, false);
  const monitor = await warmUp(directory, startMonitor, target, tasks);
  const from = Date.now();
  await sleep(windowSeconds * 1000);
  const [to, memory] = [Date.now(), sum(monitor.processes.map(rssMiB))];
  const { passed } = await monitor.finish(from, to);
  await target.stop();
  const errors = gapsOf(target.arrivals()).flatMap(({ at, error }) => (at >= from && at < to ? error : []));
  const due = (tasks * (to - from)) / PERIOD_MS;
  return [percentile(errors, 0.99), (100 * errors.length) / due, (100 * passed) / due, memory];
}

export async function warmUp(directory: string, start: StartMonitor, target: Target, tasks: number): Promise<Monitor> {
  const paths = Array.from({ length: tasks }, (_, i) => `/check/${i}`);
  const monitor = await start(directory, target, paths);
  await until('every check to run once', 180, async () => {
    await sleep(2000);
    return new Set(target.arrivals().map(({ path }) => path)).size === tasks;
  });
  // First runs are off their slots, and compilers are still warming up.
  await sleep(2 * PERIOD_MS);
  return monitor;
}

/** How far each arrival is from one period after the one before it. */
export function gapsOf(arrivals: Arrival[]): { at: number; path: string; error: number }[] {
  const last = new Map<string, number>();
  return arrivals.flatMap(({ at, path }) => {
    const before = last.get(path);
    last.set(path, at);
    return before === undefined ? [] : [{ at, path, error: Math.abs(at - before - PERIOD_MS) }];
  });
}
