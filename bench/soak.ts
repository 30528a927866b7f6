/** Commits, flapping targets and an open dashboard, for long enough that a leak or a false alert would show. */
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { print, table } from '../src/cli/output.ts';
import type { SampleView } from '../src/server/telemetry.ts';
import { startInbox } from './inbox.ts';
import { findProgram, percentile, rssMiB, sum } from './processes.ts';
import { startTarget } from './target.ts';
import { ask, commitChecks, runWatchbill, TOKEN } from './watchbill.ts';

const FLAPPING = Array.from({ length: 20 }, (_, i) => `flapping-${i}`);
const STEP_SECONDS = 10;
const SPANS = 6;

export async function soak(directory: string, { tasks, minutes }: { tasks: number; minutes: number }): Promise<void> {
  const [target, inbox, repository] = [
    await startTarget(directory, false),
    await startInbox(),
    join(directory, 'config'),
  ];
  mkdirSync(join(repository, 'tasks'), { recursive: true });
  writeFileSync(join(repository, 'watchbill.yaml'), JSON.stringify(inbox.settings));
  const flapping = FLAPPING.map((id) => ({ id, every: '5s', http: { url: `${inbox.url}/${id}` } }));
  writeFileSync(join(repository, 'tasks', 'flapping.yaml'), JSON.stringify(flapping));
  const changeFirst = commitChecks(
    repository,
    target,
    Array.from({ length: tasks }, (_, i) => `/check/${i}`),
  );
  const runtime = await runWatchbill(directory, repository);
  await sleep(20_000);
  const browser = await chromium.launch({ executablePath: findProgram('chromium') });
  const page = await browser.newPage({ extraHTTPHeaders: { authorization: `Bearer ${TOKEN}` } });
  await page.goto(`http://127.0.0.1:${runtime.port}/`);
  await page.locator('.task-row').first().waitFor();

  const [from, steps] = [Date.now(), (minutes * 60) / STEP_SECONDS];
  const readings: number[][] = [];
  for (let step = 0; step < steps; step++) {
    // Each flaps at a pace of its own.
    for (const [i, id] of FLAPPING.entries())
      inbox.failing[Math.floor(step / (i + 1)) % 2 === 1 ? 'add' : 'delete'](`/${id}`);
    if (step % 3 === 0) await changeFirst(`/changed/${step}`);
    await sleep(from + (step + 1) * STEP_SECONDS * 1000 - Date.now());
    const { threads } = await ask<SampleView>(runtime.port, '/engine/sample', { method: 'POST' });
    const countIn = (folder: string): number =>
      sum(runtime.processes.map(({ pid }) => readdirSync(`/proc/${pid}/${folder}`).length));
    const heap = sum(threads.map((thread) => thread.heap?.old ?? 0)) / 2 ** 20;
    readings.push([sum(runtime.processes.map(rssMiB)), heap, countIn('fd'), countIn('task')]);
  }
  const isLive = (await page.locator('.lost').allInnerTexts()).join('') === '';
  await browser.close();
  await runtime.finish(from, Date.now());
  await target.stop();

  const rows = Array.from({ length: SPANS }, (_, span) => {
    const part = readings.slice((span * steps) / SPANS, ((span + 1) * steps) / SPANS);
    const medians = [0, 1, 2, 3].map((column) =>
      percentile(
        part.map((reading) => reading[column] ?? NaN),
        0.5,
      ).toFixed(0),
    );
    return [`${(span * minutes) / SPANS} to ${((span + 1) * minutes) / SPANS}`, ...medians];
  });
  print(table(['Medians for minutes', 'RSS, MiB', 'Old heaps, MiB', 'Open files', 'Threads'], rows));
  const [alerts, notices] = [
    inbox.alerts(),
    inbox.messages.filter(({ kind }) => kind === 'notice').map(({ text }) => text),
  ];
  const others = [
    ...alerts.filter(({ task, monitor }) => monitor ?? !FLAPPING.includes(task)).map(({ summary }) => summary),
    ...notices.filter((text) => !text.includes('flapping-')),
  ];
  print(
    `${Math.ceil(steps / 3)} commits, ${alerts.length} alerts, and the dashboard is ${isLive ? 'live' : 'lost'}`,
    `Messages about anything but a flapping target: ${others.length}`,
    ...others,
  );
}
