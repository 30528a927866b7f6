import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { parseOwnJson } from '../src/schema/data.ts';
import { PERIOD_SECONDS, type Monitor, type Running, type StartMonitor } from './monitor.ts';
import { commitAll, freePort, start, stop, WATCHBILL } from './processes.ts';
import { EXPECTED_TEXT, type Target } from './target.ts';

const TASKS_PER_FILE = 100;

export const TOKEN = randomUUID();

/** With default settings, from a git repository. */
export const startWatchbill: StartMonitor = async (directory, target, paths) => {
  const repository = join(directory, 'config');
  const changeFirst = commitChecks(repository, target, paths);
  return { ...(await runWatchbill(directory, repository)), changeFirst };
};

/** Gives what commits a change to the first of them. */
export function commitChecks(repository: string, { origin, caFile }: Target, paths: string[]): Monitor['changeFirst'] {
  mkdirSync(join(repository, 'tasks'), { recursive: true });
  const task = (path: string, i: number): string =>
    [
      `- id: check-${i}`,
      `  every: ${PERIOD_SECONDS}s`,
      '  http:',
      `    url: ${origin}${path}`,
      ...(caFile ? ['    tls: { ca: "${{ vars.ca }}" }'] : []),
      '  expect:',
      '    - status == 200',
      `    - body.contains("${EXPECTED_TEXT}")\n`,
    ].join('\n');
  const writeFile = (all: string[], first: number): void =>
    writeFileSync(
      join(repository, 'tasks', `${first}.yaml`),
      all
        .slice(first, first + TASKS_PER_FILE)
        .map((path, i) => task(path, first + i))
        .join(''),
    );
  for (let first = 0; first < paths.length; first += TASKS_PER_FILE) writeFile(paths, first);
  if (caFile)
    writeFileSync(join(repository, 'watchbill.yaml'), JSON.stringify({ vars: { ca: readFileSync(caFile, 'utf8') } }));
  commitAll(repository, 'Add the checks');

  return (path) => {
    writeFile([path, ...paths.slice(1)], 0);
    commitAll(repository, 'Move one check');
    return Promise.resolve(Date.now());
  };
}

export async function ask<Reply>(port: number, path: string, init?: RequestInit): Promise<Reply> {
  const response = await fetch(`http://127.0.0.1:${port}/api/v1${path}`, {
    headers: { authorization: `Bearer ${TOKEN}` },
    ...init,
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return parseOwnJson<Reply>(await response.text());
}

export async function runWatchbill(directory: string, repository: string, ...options: string[]): Promise<Running> {
  const port = await freePort();
  const args = [WATCHBILL, 'run', repository, '--data', 'data', '--listen', String(port), ...options];
  const runtime = start(directory, process.execPath, args, { WATCHBILL_TOKEN: TOKEN });
  return {
    processes: [runtime],
    port,
    async finish(from, to) {
      await stop(runtime);
      const database = new Database(join(directory, 'data', 'watchbill.db'));
      const count = (outcome: string): number =>
        Number(
          database
            .prepare(`select count(*) from runs where ${outcome} and started_at >= ? and started_at < ?`)
            .pluck()
            .get(from, to),
        );
      const results = { passed: count("outcome = 'ok'"), failed: count("outcome <> 'ok'") };
      database.close();
      return results;
    },
  };
}
