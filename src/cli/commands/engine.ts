import type { SampleView } from '../../server/telemetry.ts';
import { KiB } from '../../text/size.ts';
import { plural } from '../../text/words.ts';
import { formatDuration, SECOND } from '../../time/duration.ts';
import { Client, type ClientOptions } from '../client.ts';
import type { CommonOptions } from '../options.ts';
import { colors, milliseconds, print, printJson, table } from '../output.ts';

export default async function engine(options: CommonOptions & ClientOptions & { now?: boolean }): Promise<number> {
  const client = new Client(options);
  const view = await (options.now
    ? client.act<SampleView>('/engine/sample', {})
    : client.call<SampleView>('GET', '/engine'));
  if (options.format === 'json') printJson(view);
  else print(...facts(view).map(([name, text]) => `${colors.dim(name.padEnd(10))}${text}`), '', threadTable(view));
  return 0;
}

const orUnknown =
  (spell: (value: number) => string) =>
  (value: number | null | undefined): string =>
    value === null || value === undefined ? '-' : spell(value);

const count = orUnknown(String);
const ms = orUnknown(milliseconds);
const percent = orUnknown((value) => `${Number(value.toFixed(2))}%`);
const bytes = orUnknown((value) => {
  const power = Math.min(4, Math.floor(Math.log(Math.max(1, value)) / Math.log(KiB)));
  return `${Number((value / KiB ** power).toFixed(1))}${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
});

function facts(view: SampleView): [name: string, text: string][] {
  const { successRate, restarts, crashes, seconds } = view;
  const success = percent(successRate && successRate * 100);
  return [
    ['Sample', `the ${formatDuration(Math.max(1, Math.round(seconds ?? 0)) * SECOND)} up to ${view.to}`],
    [
      'Runs',
      `${view.passed} passed, ${view.failed} failed, ${view.noVerdict} with no verdict; success rate ${success}`,
    ],
    ['Delay', `p50 ${ms(view.delayP50)}, p99 ${ms(view.delayP99)}, max ${ms(view.delayMax)}`],
    [
      'Duration',
      `p50 ${ms(view.durationP50)}, p90 ${ms(view.durationP90)}, p99 ${ms(view.durationP99)}, max ${ms(view.durationMax)}`,
    ],
    ['Queue', `at most ${view.inFlight} in flight and ${view.waiting} waiting; ${view.outbox} in the outbox`],
    ['Reload', view.lastReloadMs === null ? 'none since the start' : `the last took ${ms(view.lastReloadMs)}`],
    [
      'Started',
      `${view.startedAt}, after ${plural(restarts ?? 0, 'restart')} and ${plural(crashes ?? 0, 'crash', 'crashes')}`,
    ],
    [
      'Process',
      `CPU ${percent(view.cpuPercent)} of a core, ${bytes(view.rss)} resident, ${count(view.osThreads)} threads, ${count(view.openFiles)} open files`,
    ],
    [
      'Host',
      `load ${[view.load1, view.load5, view.load15].map(count).join(' ')}, CPU ${percent(view.hostCpuUser)} user and ${percent(view.hostCpuSystem)} system`,
    ],
    [
      'Network',
      `${bytes(view.networkReceived)}/s in, ${bytes(view.networkSent)}/s out, ${count(view.tcpConnections)} TCP connections (${count(view.tcpEstablished)} established)`,
    ],
    ['Disk', `${bytes(view.diskFree)} free of ${bytes(view.diskSize)}`],
  ];
}

function threadTable({ threads }: SampleView): string {
  return table(
    ['THREAD', 'YOUNG', 'OLD', 'LIMIT', 'GCS', 'GC TIME', 'LOOP P99', 'LOOP MAX'],
    threads.map(({ name, isAnswering, heap, gcCount, gcMs, loopP99, loopMax }) => [
      isAnswering ? name : `${name} (no answer)`,
      ...[heap?.young, heap?.old, heap?.limit].map(bytes),
      count(gcCount),
      ...[gcMs, loopP99, loopMax].map(ms),
    ]),
  );
}
