/** How soon each view shows in a real browser, and what an open board does to the checks. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, type Browser, type Page } from 'playwright-core';
import { print, table } from '../src/cli/output.ts';
import { cpuMs, findProgram, percentile, sum } from './processes.ts';
import { gapsOf, warmUp } from './runtime.ts';
import { startTarget } from './target.ts';
import { startWatchbill, TOKEN } from './watchbill.ts';

export interface DashboardWorkload {
  tasks: number;
  window: number;
}

const LOADS = 5;
const ROUNDS = 3;

/** Each view's path, and what is on the page once it can be used. */
const VIEWS = {
  Board: ['/', '.task-row .run-bars'],
  'Board, searched': ['/?search=check-7', '.task-row .run-bars'],
  'Board, grouped': ['/?group=owner', 'tr.group'],
  Task: ['/tasks/check-1', '.chart canvas'],
  "Task's runs": ['/tasks/check-1/runs', '.run'],
  Alerts: ['/alerts', '[aria-label=Firing] .empty:not(.loading)'],
  Revisions: ['/revisions', '.timeline'],
  Compliance: ['/compliance', '.tiles'],
  Engine: ['/engine', '.chart canvas'],
  Editor: ['/edit?op=edit&id=check-1', '[aria-label=Plan] .verdict'],
} as const;

export async function measureDashboard(directory: string, { tasks, window }: DashboardWorkload): Promise<void> {
  const target = await startTarget(directory, false);
  const runtime = await warmUp(directory, startWatchbill, target, tasks);
  const browser = await chromium.launch({ executablePath: findProgram('chromium') });
  // An operator's browser is on another machine, so the one that stays open yields the cores to the runtime.
  const yielding = join(directory, 'idle-chromium');
  writeFileSync(yielding, '#!/bin/sh\nexec chrt --idle 0 chromium "$@"\n', { mode: 0o755 });
  const watcher = await chromium.launch({ executablePath: yielding });
  const origin = `http://127.0.0.1:${runtime.port}`;
  const cpu = (): number => sum(runtime.processes.map(cpuMs));

  const coldBoard = await open(browser, origin, VIEWS.Board);
  await coldBoard.page.context().close();
  // In turns, so that a drift of the machine falls on both alike.
  const windows: { isOpen: boolean; from: number; to: number; cpu: number }[] = [];
  for (let i = 0; i < 2 * ROUNDS; i++) {
    const shown = i % 2 === 1 ? await open(watcher, origin, VIEWS.Board) : undefined;
    // A gap spans a period, so the first of them would hold the browser's own start.
    await sleep(12_000);
    const [from, before] = [Date.now(), cpu()];
    await sleep(window * 1000);
    windows.push({ isOpen: shown !== undefined, from, to: Date.now(), cpu: cpu() - before });
    await shown?.page.context().close();
  }

  await watcher.close();

  const rows: string[][] = [];
  for (const [name, view] of Object.entries(VIEWS)) {
    const times = name === 'Board' ? [coldBoard.ms] : [];
    while (times.length < LOADS) {
      const { page, ms } = await open(browser, origin, view);
      times.push(ms);
      await page.context().close();
    }
    rows.push([name, ...[times[0] ?? NaN, percentile(times, 0.5)].map((ms) => ms.toFixed(0))]);
  }
  await browser.close();
  await runtime.finish(0, 0);
  await target.stop();
  print(table(['Milliseconds until usable', 'First', `Median of ${LOADS}`], rows));

  const gaps = gapsOf(target.arrivals());
  const effects = [false, true].map((isOpen) => {
    const some = windows.filter((each) => each.isOpen === isOpen);
    const errors = some.map(({ from, to }) => gaps.flatMap(({ at, error }) => (at >= from && at < to ? error : [])));
    return [
      isOpen ? 'Open' : 'Closed',
      errors.map((each) => percentile(each, 0.99)).join(', '),
      (sum(some.map((each) => each.cpu)) / errors.flat().length).toFixed(3),
    ];
  });
  print('', table(['Board', 'p99 gap error in each window, ms', 'CPU per check, ms'], effects));
}

/** In a new profile, so nothing is cached. */
async function open(
  browser: Browser,
  origin: string,
  [path, sign]: readonly [string, string],
): Promise<{ page: Page; ms: number }> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.request.post(`${origin}/api/v1/session`, {
    data: { token: TOKEN },
    headers: { 'x-watchbill': 'dashboard' },
  });
  const began = performance.now();
  await page.goto(origin + path, { waitUntil: 'commit' });
  // Playwright's own waits look up to half a second apart.
  await page.evaluate(`(async () => {
    for (let frame = 0; !document.querySelector(${JSON.stringify(sign)}); frame++) {
      if (frame > 3600) throw new Error('the view did not show');
      await new Promise(requestAnimationFrame);
    }
  })()`);
  return { page, ms: performance.now() - began };
}
