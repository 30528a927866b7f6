import type { SeriesView, StatsView } from '../history/figures.ts';
import { plural, printable } from '../text/words.ts';
import { SECOND } from '../time/duration.ts';
import { roughly } from '../time/duration.ts';
import { milliseconds, table, verdictWord } from './output.ts';

export function statsReport(id: string, stats: StatsView): string {
  const { from, to, runs, outcomes, planned, uptime, time, incidents, failures, delay, timing, bytes, requests } =
    stats;
  const spent = Object.entries(time).flatMap(([name, ms]) => (ms >= SECOND / 2 ? `${roughly(ms)} ${name}` : []));
  const latency = (['p50', 'p90', 'p99', 'max'] as const).map((name) => `${name} ${orDash(stats[name])}`);
  const lines: [string, string | false][] = [
    ['Task', `${id}, from ${from} to ${to}`],
    ['Uptime', `${percent(uptime)}${spent.length > 0 ? `: ${spent.join(', ')}` : ''}`],
    ['Runs', `${runs}${runs > 0 ? `: ${counted({ ...outcomes, planned })}` : ''}`],
    ['Latency', stats.p50 !== null && latency.join(', ')],
    [
      'Phases',
      Object.entries(timing)
        .flatMap(([phase, ms]) => (ms > 0 ? `${phase} ${milliseconds(ms)}` : []))
        .join(', '),
    ],
    ['Delay', delay !== null && `mean ${milliseconds(delay.mean)}, max ${milliseconds(delay.max)}`],
    ['Incidents', incidents > 0 && String(incidents)],
    [
      'Failures',
      counted(failures.byClass) && `by class: ${counted(failures.byClass)}; by phase: ${counted(failures.byPhase)}`,
    ],
    [
      'Traffic',
      bytes + requests > 0 && `${plural(bytes, 'byte')}${requests > 0 ? ` in ${plural(requests, 'request')}` : ''}`,
    ],
  ];
  const overview = lines.flatMap(([label, text]) => (text ? label.padEnd(11) + text : [])).join('\n');
  const numbers = Object.entries(stats.numbers).map(([name, { min, mean, max, sum }]) => [
    printable(name),
    ...[min, mean, max, sum].map(String),
  ]);
  return numbers.length === 0 ? overview : `${overview}\n\n${table(['NUMBER', 'MIN', 'MEAN', 'MAX', 'SUM'], numbers)}`;
}

export function seriesReport({ points }: SeriesView): string {
  return table(
    ['FROM', 'UPTIME', 'UNKNOWN', 'P50', 'P90', 'P99', 'MAX', 'RUNS'],
    points.map(({ at, uptime, time, p50, p90, p99, max, outcomes, planned }) => [
      at,
      percent(uptime),
      time.unknown < SECOND / 2 ? '-' : roughly(time.unknown),
      ...[p50, p90, p99, max].map(orDash),
      counted({ ...outcomes, planned }, verdictWord),
    ]),
  );
}

/** Rounded down, so that only a perfect record reads 100. */
function percent(share: number | null): string {
  return share === null ? 'unknown' : `${Math.floor(share * 100_000 + 1e-9) / 1000}%`;
}

function orDash(ms: number | null): string {
  return ms === null ? '-' : milliseconds(ms);
}

function counted(counts: Record<string, number>, word = (name: string): string => name): string {
  return Object.entries(counts)
    .flatMap(([name, count]) => (count > 0 ? `${count} ${word(name)}` : []))
    .join(', ');
}
