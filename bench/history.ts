/** What history costs to keep, to read and to purge, on a runtime that goes on checking. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { print, table } from '../src/cli/output.ts';
import type { RunView } from '../src/engine/run.ts';
import type { StatsView } from '../src/history/figures.ts';
import { parseOwnJson } from '../src/schema/data.ts';
import type { JobView } from '../src/server/jobs.ts';
import type { Page } from '../src/server/paging.ts';
import { rfc3339 } from '../src/time/clock.ts';
import { DAY, formatDuration, SECOND } from '../src/time/duration.ts';
import type { Range } from '../src/time/range.ts';
import { fill } from './fill.ts';
import { pastOf, pastTasks, type PastTask } from './past.ts';
import { commitAll, percentile, until } from './processes.ts';
import { startTarget } from './target.ts';
import { runWatchbill, TOKEN } from './watchbill.ts';

export interface HistoryWorkload {
  tasks: number;
  days: number;
  archive?: boolean;
}

type Ask = (path: string, method?: string) => Promise<string>;

/** These run each second, so that a short purge still meets many checks. */
const WITNESSES = 200;
const QUIET_MS = 20 * SECOND;

export async function measureHistory(directory: string, workload: HistoryWorkload): Promise<void> {
  const tasks = pastTasks(workload.tasks);
  const now = Date.now();
  const past = { from: now - workload.days * DAY, to: now };
  mkdirSync(join(directory, 'data'));
  const { runs, bytes, cpuMicrosecondsPerRun } = await fill(join(directory, 'data', 'watchbill.db'), tasks, past);
  print(
    `${runs} runs of ${tasks.length} tasks in ${workload.days} days: ${(bytes / runs).toFixed(1)} bytes each, counting the whole file`,
    `compaction takes ${cpuMicrosecondsPerRun.toFixed(1)} µs of CPU a run`,
  );

  const target = await startTarget(directory, false);
  const runtime = await runWatchbill(directory, writeConfig(directory, tasks, target.origin, workload));
  const ask: Ask = async (path, method = 'GET') => {
    const headers = { authorization: `Bearer ${TOKEN}` };
    const response = await fetch(`http://127.0.0.1:${runtime.port}${path}`, { method, headers });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.text();
  };
  await until('the runtime', 60, () => ask('/readyz').then(Boolean, () => false));
  await sleep(10 * SECOND);
  await measureReads(ask, tasks, past, workload.days);
  await measurePurge(ask);
  await runtime.finish(0, 0);
  await target.stop();
}

/** Half of the history is past its retention. */
function writeConfig(directory: string, tasks: PastTask[], origin: string, { days, archive }: HistoryWorkload): string {
  const repository = join(directory, 'config');
  const witnesses = Array.from({ length: WITNESSES }, (_, i) => ({
    id: `witness-${i}`,
    period: SECOND,
    tags: { role: 'witness' },
  }));
  const specs = [...tasks.map((task) => ({ ...task, tags: {} })), ...witnesses].map(({ id, period, tags }) => ({
    id,
    tags,
    every: formatDuration(period),
    http: { url: `${origin}/${id}` },
  }));
  const settings = {
    defaults: { retention: `${Math.ceil(days / 2)}d` },
    ...(archive && { archive: { directory: 'archive' } }),
  };
  mkdirSync(join(repository, 'tasks'), { recursive: true });
  writeFileSync(join(repository, 'tasks', 'all.yaml'), JSON.stringify(specs));
  writeFileSync(join(repository, 'watchbill.yaml'), JSON.stringify(settings));
  commitAll(repository, 'Add the checks');
  return repository;
}

/** Each question is put once to every task, so no answer is a repeat. */
async function measureReads(ask: Ask, tasks: PastTask[], past: Range, days: number): Promise<void> {
  const questions = ['1d', '7d', `${days}d`].flatMap((age) => [`series?from=${age}`, `stats?from=${age}`]);
  const rows: string[][] = [];
  for (const question of [...questions, 'incidents', 'runs', `runs?to=${days / 2}d`]) {
    const times: number[] = [];
    // The densest tasks come last, when the code is compiled.
    for (const { id } of tasks.toReversed()) {
      const began = performance.now();
      await ask(`/api/v1/tasks/${id}/${question}`);
      times.push(performance.now() - began);
    }
    rows.push([
      question,
      ...[0.5, 0.99, 1].map((share) => percentile(times, share).toFixed(1)),
      times.at(-1)?.toFixed(1) ?? '',
    ]);
  }
  print('', table(['Milliseconds for', 'Median', 'p99', 'Slowest', 'Task of 1 s'], rows));

  let worst = 0;
  for (const task of tasks.filter((_, i) => i % 50 === 1)) {
    const passed = pastOf(task)(past).flatMap(({ outcome, ms }) => (outcome === 'ok' ? ms : []));
    const stats = parseOwnJson<StatsView>(
      await ask(`/api/v1/tasks/${task.id}/stats?from=${rfc3339(past.from)}&to=${rfc3339(past.to)}`),
    );
    if (stats.outcomes['ok'] !== passed.length) throw new Error(`${task.id} has lost runs`);
    for (const [given, share] of [
      [stats.p50, 0.5],
      [stats.p90, 0.9],
      [stats.p99, 0.99],
    ] as const)
      worst = Math.max(worst, Math.abs((given ?? 0) / percentile(passed, share) - 1));
  }
  print(`percentiles are within ${(worst * 100).toFixed(2)} % of the exact ones`);
}

async function measurePurge(ask: Ask): Promise<void> {
  const watch = async (name: string, work: Promise<unknown>): Promise<string[]> => {
    const from = Date.now();
    let [isDone, slowest] = [false, 0];
    void work.finally(() => (isDone = true));
    await until(name, 3600, async () => {
      const began = performance.now();
      await ask('/healthz');
      slowest = Math.max(slowest, performance.now() - began);
      return isDone;
    });
    const to = Date.now();
    await sleep(SECOND);
    const lines = await ask(`/api/v1/export?tag=role=witness&from=${rfc3339(from)}&to=${rfc3339(to)}`);
    const runs = lines
      .trimEnd()
      .split('\n')
      .map((line) => parseOwnJson<RunView>(line));
    const delays = runs.map(({ scheduledAt, startedAt }) => Date.parse(startedAt) - Date.parse(scheduledAt));
    const figures = [
      runs.length,
      runs.filter(({ outcome }) => outcome !== 'ok').length,
      ...[0.5, 0.99, 1].map((share) => percentile(delays, share)),
    ];
    return [name, formatDuration(to - from, 1), ...figures.map(String), slowest.toFixed(0)];
  };
  const purge = async (): Promise<void> => {
    await ask('/api/v1/jobs/purge/trigger', 'POST');
    await until('the purge', 3600, async () => {
      const job = parseOwnJson<Page<JobView>>(await ask('/api/v1/jobs')).items.find(({ name }) => name === 'purge');
      if (job?.error) throw new Error(job.error);
      return job?.isRunning === false;
    });
  };
  const stored = async (): Promise<number> =>
    parseOwnJson<StatsView>(await ask('/api/v1/tasks/check-0/stats?from=9999d')).runs;
  const before = await stored();
  const rows = [
    await watch('Before', sleep(QUIET_MS)),
    await watch('Purging', purge()),
    await watch('After', sleep(QUIET_MS)),
  ];
  print(
    '',
    `the purge took ${(100 * (1 - (await stored()) / before)).toFixed(0)} % of the runs`,
    table(['', 'For', 'Checks', 'Failed', 'Median delay, ms', 'p99', 'Longest', 'Slowest request, ms'], rows),
  );
}
