import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, Command } from 'commander';
import { wholeNumber } from '../src/cli/options.ts';
import { print, table } from '../src/cli/output.ts';
import { measureCluster } from './cluster.ts';
import { measureDashboard, type DashboardWorkload } from './dashboard.ts';
import { measureCommands, measurePromtool } from './files.ts';
import { measureHistory, type HistoryWorkload } from './history.ts';
import { measureImports } from './import.ts';
import { KINDS } from './kind-targets.ts';
import { KIND_PERIOD_SECONDS, measureKind } from './kinds.ts';
import { PERIOD_SECONDS } from './monitor.ts';
import { startPrometheus } from './prometheus.ts';
import { measureHold, measureRuntime } from './runtime.ts';
import { soak } from './soak.ts';
import { startWatchbill } from './watchbill.ts';

const figure = (value: number | undefined): string =>
  value === undefined ? '' : String(Number(value.toPrecision(value < 1000 ? 3 : 4)));
const ratio = (ours: number, theirs: number | undefined): string => (theirs ? `${(ours / theirs).toFixed(2)}×` : '');

const directory = mkdtempSync(join(tmpdir(), 'watchbill-bench-'));
const program = new Command('npm run bench --');

program
  .command('runtime', { isDefault: true })
  .description('run the same checks under Watchbill, then under Prometheus with blackbox_exporter')
  .option('--tasks <n>', 'how many checks', wholeNumber(1, 200_000), 10_000)
  .option('--https', 'make a full TLS handshake for each check')
  .option('--window <seconds>', 'how long to measure', wholeNumber(PERIOD_SECONDS, 3600), 30)
  .option('--alone', 'leave Prometheus out')
  .action(async (options: { tasks: number; https?: boolean; window: number; alone?: boolean }) => {
    const workload = { tasks: options.tasks, isSecure: options.https ?? false, windowSeconds: options.window };
    print(
      `${options.tasks} ${options.https ? 'HTTPS' : 'HTTP'} checks every ${PERIOD_SECONDS} s, measured for ${options.window} s`,
    );
    const ours = await measureRuntime(join(directory, 'watchbill'), startWatchbill, workload);
    const theirs = options.alone ? {} : await measureRuntime(join(directory, 'prometheus'), startPrometheus, workload);
    const rows = Object.entries(ours).map(([name, value]) => [
      name,
      figure(value),
      figure(theirs[name]),
      ratio(value, theirs[name]),
    ]);
    print(table(['', 'Watchbill', 'Prometheus', 'Ratio'], rows));
  });

program
  .command('capacity')
  .description('see whether a monitor holds this many HTTP checks')
  .addArgument(new Argument('<monitor>').choices(['watchbill', 'prometheus']))
  .argument('<tasks>', 'how many checks', wholeNumber(1, 200_000))
  .action(async (monitor: string, tasks: number) => {
    const start = monitor === 'watchbill' ? startWatchbill : startPrometheus;
    const row = [tasks, ...(await measureHold(join(directory, monitor), start, tasks, 30))].map(figure);
    print(table(['Checks', 'p99 gap error, ms', 'Made, % of due', 'Stored as passed, % of due', 'RSS, MiB'], [row]));
  });

program
  .command('kinds')
  .description('measure the CPU per check of each kind of probe, beside Prometheus with blackbox_exporter')
  .addArgument(new Argument('[kinds...]', 'the kinds to measure (default: all)').choices(Object.keys(KINDS)))
  .option('--tasks <n>', 'how many checks; a quarter as many for ping, host and exec', wholeNumber(4, 20_000), 600)
  .option('--window <seconds>', 'how long to warm up, and then to measure', wholeNumber(4, 3600), 8)
  .option('--alone', 'leave Prometheus out')
  .action(async (chosen: string[], options: { tasks: number; window: number; alone?: boolean }) => {
    print(`${options.tasks} checks every ${KIND_PERIOD_SECONDS} s, measured for ${options.window} s`);
    const rows: string[][] = [];
    for (const [name, kind] of Object.entries(KINDS)) {
      if (chosen.length > 0 && !chosen.includes(name)) continue;
      console.error(`measuring ${name}`);
      const { ours, theirs } = await measureKind(join(directory, name), kind, options);
      rows.push([name, figure(ours), figure(theirs), ratio(ours, theirs), kind.check, kind.countedBy]);
    }
    print(table(['CPU ms per check', 'Watchbill', 'Prometheus', 'Ratio', 'A check is', 'Counted by'], rows));
  });

program
  .command('files')
  .description('time lint, plan and validate, and promtool on as many rules')
  .option('--tasks <n>', 'how many tasks', wholeNumber(1, 200_000), 10_000)
  .option('--runs <n>', 'how many runs to take the median of', wholeNumber(1, 100), 5)
  .action(({ tasks, runs }: { tasks: number; runs: number }) => {
    for (const perFile of [100, 1]) {
      const theirs = measurePromtool(join(directory, `rules-${perFile}`), tasks, perFile, runs);
      const rows = measureCommands(join(directory, `tasks-${perFile}`), tasks, perFile, runs).map((ours) => [
        ours.name,
        figure(ours.seconds),
        figure(ours.cpuSeconds),
        figure(ours.targetSeconds),
        ratio(ours.seconds, theirs.seconds),
      ]);
      rows.push(['promtool check rules', figure(theirs.seconds), figure(theirs.cpuSeconds)]);
      print('', `${tasks} tasks, ${perFile} a file, median of ${runs}`);
      print(table(['', 'Seconds', 'CPU seconds', 'Target', 'Ratio to promtool'], rows));
    }
  });

program
  .command('history')
  .description('measure the size of made-up history, the time to read it, and what purging half of it does to checks')
  .option('--tasks <n>', 'how many tasks', wholeNumber(10, 20_000), 1000)
  .option('--days <n>', 'how many days', wholeNumber(2, 365), 30)
  .option('--archive', 'archive what is purged')
  .action((workload: HistoryWorkload) => measureHistory(directory, workload));

program
  .command('dashboard')
  .description('time each view in Chromium, and compare the checks with the board open and closed')
  .option('--tasks <n>', 'how many checks', wholeNumber(10, 200_000), 10_000)
  .option('--window <seconds>', 'how long each of the six windows is', wholeNumber(PERIOD_SECONDS, 3600), 20)
  .action((workload: DashboardWorkload) => measureDashboard(directory, workload));

program
  .command('cluster')
  .description('measure what three nodes and PostgreSQL cost, and then take them through each fault')
  .option('--tasks <n>', 'how many checks', wholeNumber(30, 200_000), 10_000)
  .action(({ tasks }: { tasks: number }) => measureCluster(directory, tasks));

program
  .command('soak')
  .description('run with commits, flapping targets and an open dashboard, and watch memory, handles and alerts')
  .option('--tasks <n>', 'how many checks', wholeNumber(10, 200_000), 2000)
  .option('--minutes <n>', 'how long', wholeNumber(1, 24 * 60), 30)
  .action((workload: { tasks: number; minutes: number }) => soak(directory, workload));

program
  .command('import')
  .description('time each importer on a large input, and on a tenth and a hundredth of it')
  .option('--checks <n>', 'how many checks', wholeNumber(100, 50_000), 10_000)
  .action(({ checks }: { checks: number }) => measureImports(directory, checks));

print(`Node ${process.version}, ${availableParallelism()} ${process.arch} cores`);
try {
  await program.parseAsync();
  rmSync(directory, { recursive: true });
} catch (error) {
  console.error(error, `\nThe programs' output is in ${directory}`);
  process.exit(2);
}
