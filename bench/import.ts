/** Times `watchbill import` from start to exit, on made-up files of each format. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { print, table } from '../src/cli/output.ts';
import { WATCHBILL } from './processes.ts';

/** Writes the files for these checks, and gives their names. */
type Source = (directory: string, checks: number[]) => string[];

const url = (i: number): string => `https://service-${i}.example.com/health`;

function files(directory: string, texts: Record<string, string>): string[] {
  for (const [name, text] of Object.entries(texts)) writeFileSync(join(directory, name), text);
  return Object.keys(texts);
}

const endpoint = (i: number): string => `  - name: Service ${i}
    <<: *usual
    group: Team ${i % 20}
    url: ${url(i)}
    headers: { X-Api-Key: key-of-service-${i} }
    conditions: ['[STATUS] == 200', '[BODY].queue < ${100 + (i % 50)}']
`;
const site = (i: number): string => `  - name: Service ${i}\n    url: ${url(i)}\n    maxResponseTime: ${500 + i}\n`;
const JOB = `scrape_configs:
  - job_name: web
    metrics_path: /probe
    relabel_configs: [{ source_labels: [__address__], target_label: __param_target }]
    static_configs:
      - targets:
`;

const SOURCES: Record<string, Source> = {
  gatus: (directory, checks) =>
    files(directory, {
      'config.yaml': `usual: &usual { interval: 30s }\nendpoints:\n${checks.map(endpoint).join('')}`,
    }),
  upptime: (directory, checks) => files(directory, { 'upptimerc.yml': `sites:\n${checks.map(site).join('')}` }),
  blackbox: (directory, checks) =>
    files(directory, {
      'blackbox.yml': 'modules: { http_2xx: { prober: http } }\n',
      'prometheus.yml': JOB + checks.map((i) => `          - ${url(i)}\n`).join(''),
    }),
  kuma(directory, checks) {
    const database = new Database(join(directory, 'kuma.db'));
    database.exec('create table monitor (id integer primary key, name, type, url, interval, maxretries)');
    const insert = database.prepare("insert into monitor values (?, ?, 'http', ?, 60, ?)");
    database.transaction(() => checks.forEach((i) => insert.run(i, `Service ${i}`, url(i), i % 3)))();
    database.close();
    return ['kuma.db'];
  },
  crontab: (directory, checks) =>
    files(directory, { crontab: checks.map((i) => `${i % 60} ${i % 23} * * * cd /srv && ./job-${i}.sh\n`).join('') }),
};

export function measureImports(root: string, most: number): void {
  const sizes = [100, 10, 1].map((share) => Math.round(most / share));
  const rows = Object.entries(SOURCES).map(([format, source]) => {
    const seconds = sizes.map((size) => {
      const cwd = join(root, `${format}-${size}`);
      mkdirSync(cwd);
      const args = [WATCHBILL, 'import', format, ...source(cwd, [...Array(size).keys()]), '--out', 'out'];
      const began = performance.now();
      const report = execFileSync(process.execPath, args, { cwd, encoding: 'utf8', maxBuffer: Infinity });
      if (!report.includes('skipped none')) throw new Error(`${format} skipped some of its checks`);
      return ((performance.now() - began) / 1000).toFixed(2);
    });
    return [format, ...seconds];
  });
  print(table(['Seconds', ...sizes.map((size) => `${size} checks`)], rows));
}
