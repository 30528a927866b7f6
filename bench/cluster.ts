/** Three nodes with default settings go through each fault in turn. The target's log and the receiver's inbox are the judges. */
import type { ChildProcess } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { print, table } from '../src/cli/output.ts';
import type { ClusterView, ConflictView } from '../src/server/cluster.ts';
import type { Page } from '../src/server/paging.ts';
import { startInbox } from './inbox.ts';
import { PERIOD_SECONDS } from './monitor.ts';
import { openLink, startPostgres } from './postgres.ts';
import { cpuMs, freePort, rssMiB, start, stop, until, WATCHBILL } from './processes.ts';
import { startTarget, type Arrival } from './target.ts';
import { ask, commitChecks, TOKEN } from './watchbill.ts';

const PERIOD_MS = PERIOD_SECONDS * 1000;
const NAMES = ['w1', 'w2', 'w3'];
const FAULT_MS = 20_000;
const WINDOW_MS = 30_000;
/** For each fault: tasks that start to fail as it begins. Enough that every worker has some. */
const WITNESSES = 9;
const FAULTS = 6;

export async function measureCluster(directory: string, tasks: number): Promise<void> {
  const [target, inbox, database] = await Promise.all([
    startTarget(directory, false),
    startInbox(),
    startPostgres(directory),
  ]);
  const repository = join(directory, 'config');
  const witnessesOf = (fault: number): string[] => Array.from({ length: WITNESSES }, (_, i) => `witness-${fault}-${i}`);
  const witnesses = Array.from({ length: FAULTS }, (_, fault) => witnessesOf(fault)).flat();
  mkdirSync(join(repository, 'tasks'), { recursive: true });
  writeFileSync(
    join(repository, 'watchbill.yaml'),
    JSON.stringify({ ...inbox.settings, alerts: { stormAfter: 1000 } }),
  );
  const witnessTasks = witnesses.map((id) => ({ id, every: '2s', timeout: '1s', http: { url: `${inbox.url}/${id}` } }));
  writeFileSync(join(repository, 'tasks', 'witnesses.yaml'), JSON.stringify(witnessTasks));
  const changeFirst = commitChecks(
    repository,
    target,
    Array.from({ length: tasks }, (_, i) => `/check/${i}`),
  );

  const nodes = await Promise.all(
    NAMES.map(async (name) => {
      const [port, link] = [await freePort(), await openLink(database.port)];
      const args = [
        WATCHBILL,
        'run',
        repository,
        '--data',
        name,
        '--listen',
        String(port),
        '--database',
        link.url,
        '--name',
        name,
      ];
      const launch = (): ChildProcess => start(directory, process.execPath, args, { WATCHBILL_TOKEN: TOKEN });
      return { name, port, link, launch, child: launch() };
    }),
  );
  type Node = (typeof nodes)[number];
  const view = ({ port } = nodes[0] ?? { port: 0 }): Promise<ClusterView> => ask(port, '/cluster');
  const stable = (): Promise<void> =>
    until('a stable cluster', 120, () =>
      view().then(
        ({ state, workers }) => state === 'Stable' && workers.filter((each) => each.tasks > 0).length === 3,
        () => false,
      ),
    );
  const chosen = async (isManager: boolean): Promise<Node> => {
    const { manager } = await view();
    return nodes.find(({ name }) => (name === manager) === isManager) ?? Promise.reject(new Error('no such node'));
  };
  await stable();
  await sleep(4 * PERIOD_MS);

  const sample = async () => ({
    at: Date.now(),
    nodes: nodes.map(({ child }) => cpuMs(child)),
    cpu: database.cpuMs(),
    ...(await database.counters()),
  });
  const [before, , after] = [await sample(), await sleep(WINDOW_MS), await sample()];
  const checks = (tasks / PERIOD_MS + witnesses.length / 2000) * (after.at - before.at);
  const { manager } = await view();
  const costs = nodes.map(({ name, child }, i) => [
    name === manager ? 'The manager' : 'A worker',
    (((after.nodes[i] ?? 0) - (before.nodes[i] ?? 0)) / checks).toFixed(3),
    `${rssMiB(child).toFixed(0)} MiB`,
  ]);
  const written = (['wal', 'size'] as const).map((name) => ((after[name] - before[name]) / checks).toFixed(0));
  const commits = (((after.commits - before.commits) * 1000) / (after.at - before.at)).toFixed(0);
  costs.push([
    'PostgreSQL',
    ((after.cpu - before.cpu) / checks).toFixed(3),
    `${written[0]} B of WAL and ${written[1]} B of table a check, ${commits} commits a second`,
  ]);
  print(table(['', "CPU ms per check of the cluster's", 'Besides'], costs));

  const kill = (isManager: boolean) => async (): Promise<void> => {
    const node = await chosen(isManager);
    await stop(node.child, 'SIGKILL');
    await sleep(FAULT_MS);
    node.child = node.launch();
  };
  const during = async (begin: () => unknown, end: () => unknown): Promise<void> => {
    await begin();
    await sleep(FAULT_MS);
    await end();
  };
  const faults: Record<string, () => Promise<void>> = {
    'kill -9 of a worker': kill(false),
    'kill -9 of the manager': kill(true),
    'SIGSTOP of the manager': () =>
      chosen(true).then(({ child }) =>
        during(
          () => child.kill('SIGSTOP'),
          () => child.kill('SIGCONT'),
        ),
      ),
    "A worker's link cut": () => chosen(false).then(({ link }) => during(link.cut, () => link.mend())),
    'The database stopped': () => during(database.stop, database.start),
    async 'A rolling restart, with a commit'() {
      for (const node of nodes) {
        await Promise.all([stop(node.child), changeFirst(`/changed/${node.name}`)]);
        node.child = node.launch();
        await stable();
      }
    },
  };

  const rows: string[][] = [];
  for (const [i, [name, cause]] of Object.entries(faults).entries()) {
    console.error(`causing: ${name}`);
    const [from, ids] = [Date.now(), witnessesOf(i)];
    for (const id of ids) inbox.failing.add(`/${id}`);
    await cause();
    await stable();
    inbox.failing.clear();
    await sleep(2 * PERIOD_MS);
    const conflicts = await conflictsSince(nodes[0]?.port ?? 0, from);
    const { longest, missed, doubled } = judge(target.arrivals(), from);
    const told = inbox.alerts().filter(({ task, monitor }) => ids.includes(task) && !monitor);
    const open = [...new Map(told.map(({ key, status }) => [key, status])).values()].filter(
      (status) => status === 'firing',
    );
    const firstPages = ids.map((id) => (told.find(({ task }) => task === id)?.at ?? Infinity) - from);
    const rebalances = (await view()).rebalances.filter(({ startedAt }) => Date.parse(startedAt) >= from).toReversed();
    rows.push([
      name,
      (longest / 1000).toFixed(1),
      String(missed),
      `${doubled.length} (${doubled.filter((path) => !conflicts.has(`check-${path.split('/').at(-1)}`)).length})`,
      `${(Math.max(...firstPages) / 1000).toFixed(1)}, ${open.length}`,
      String(inbox.alerts().filter(({ at, task }) => at >= from && task.startsWith('check-')).length),
      rebalances.map(({ moved, ms }) => `${moved} in ${ms}`).join(', '),
    ]);
  }
  print(
    '',
    table(
      [
        'Fault',
        'Longest wait past a period, s',
        'Tasks that missed a slot',
        'That ran twice (with no conflict)',
        'Last page, s, and left open',
        'False alerts',
        'Tasks moved in ms',
      ],
      rows,
    ),
  );
  await Promise.all(nodes.map(({ child }) => stop(child)));
  await Promise.all([target.stop(), database.stop()]);
}

/** Counts each task's requests against its slots, from its last request before the fault to its latest. */
function judge(arrivals: Arrival[], from: number): { longest: number; missed: number; doubled: string[] } {
  const byPath = new Map<string, number[]>();
  for (const { at, path } of arrivals) {
    if (!path.startsWith('/check/')) continue;
    if (at < from) byPath.set(path, [at]);
    else byPath.get(path)?.push(at);
  }
  const found = { longest: 0, missed: 0, doubled: [] as string[] };
  for (const [path, times] of byPath) {
    const slots = Math.round(((times.at(-1) ?? 0) - (times[0] ?? 0)) / PERIOD_MS);
    for (const [i, at] of times.entries())
      found.longest = Math.max(found.longest, at - (times[i - 1] ?? at) - PERIOD_MS);
    if (times.length - 1 < slots) found.missed++;
    if (times.length - 1 > slots) found.doubled.push(path);
  }
  return found;
}

async function conflictsSince(port: number, from: number): Promise<Set<string>> {
  const tasks = new Set<string>();
  for (let cursor: string | null = ''; cursor !== null;) {
    const page: Page<ConflictView> = await ask(port, `/cluster/conflicts?limit=1000${cursor && `&cursor=${cursor}`}`);
    for (const { task, takenOverAt } of page.items) if (Date.parse(takenOverAt) >= from) tasks.add(task);
    cursor = page.next;
  }
  return tasks;
}
