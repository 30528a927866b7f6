import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { valueAt } from '../src/schema/data.ts';
import { PERIOD_SECONDS, type Running, type StartMonitor } from './monitor.ts';
import { findProgram, freePort, isListening, start, stop, until } from './processes.ts';
import { EXPECTED_TEXT } from './target.ts';

export interface Probing {
  /** A module of blackbox_exporter. */
  module: object;
  periodSeconds: number;
  /** Prometheus's `static_configs`. */
  groups: { targets: string[]; labels?: Record<string, string> }[];
}

export function httpModule(caFile?: string): object {
  const http = {
    valid_status_codes: [200],
    fail_if_body_not_matches_regexp: [EXPECTED_TEXT],
    preferred_ip_protocol: 'ip4',
    tls_config: { ca_file: caFile },
  };
  return { prober: 'http', http };
}

export const startPrometheus: StartMonitor = async (directory, { origin, caFile }, paths) => {
  const probing = (all: string[]): Probing => ({
    module: httpModule(caFile),
    periodSeconds: PERIOD_SECONDS,
    groups: [{ targets: all.map((path) => origin + path) }],
  });
  const running = await runPrometheus(directory, probing(paths));
  return {
    ...running,
    async changeFirst(path) {
      running.configure(probing([path, ...paths.slice(1)]));
      const at = Date.now();
      await fetch(`http://127.0.0.1:${running.port}/-/reload`, { method: 'POST' });
      return at;
    },
  };
};

/** Configured as blackbox_exporter's README shows. JSON is YAML. */
export async function runPrometheus(
  directory: string,
  first: Probing,
): Promise<Running & { configure(probing: Probing): void }> {
  const [port, exporterPort] = [await freePort(), await freePort()];
  const configure = ({ module, periodSeconds, groups }: Probing): void => {
    const job = {
      job_name: 'blackbox',
      metrics_path: '/probe',
      params: { module: ['check'] },
      static_configs: groups,
      relabel_configs: [
        { source_labels: ['__address__'], target_label: '__param_target' },
        { source_labels: ['__param_target'], target_label: 'instance' },
        { target_label: '__address__', replacement: `127.0.0.1:${exporterPort}` },
      ],
    };
    writeFileSync(
      join(directory, 'blackbox.yml'),
      JSON.stringify({ modules: { check: { timeout: '2s', ...module } } }),
    );
    writeFileSync(
      join(directory, 'prometheus.yml'),
      JSON.stringify({ global: { scrape_interval: `${periodSeconds}s` }, scrape_configs: [job] }),
    );
  };
  configure(first);

  const exporter = findProgram('prometheus-blackbox-exporter', 'blackbox_exporter');
  const processes = [
    start(directory, exporter, ['--config.file=blackbox.yml', `--web.listen-address=127.0.0.1:${exporterPort}`]),
    start(directory, findProgram('prometheus'), [
      '--config.file=prometheus.yml',
      '--storage.tsdb.path=tsdb',
      '--web.enable-lifecycle',
      `--web.listen-address=127.0.0.1:${port}`,
    ]),
  ];
  await until('Prometheus', 60, () => isListening(port));
  return {
    processes,
    port,
    configure,
    async finish(from, to) {
      const total = async (over: string, series: string): Promise<number> => {
        const query = new URLSearchParams({
          query: `sum(${over}_over_time(${series}[${to - from}ms]))`,
          time: String(to / 1000),
        });
        const answer: unknown = await (await fetch(`http://127.0.0.1:${port}/api/v1/query?${query.toString()}`)).json();
        return Number(valueAt(answer, ['data', 'result', 0, 'value', 1]) ?? 0);
      };
      const [passed, scraped] = [await total('sum', 'probe_success'), await total('count', 'up')];
      await Promise.all(processes.map((each) => stop(each)));
      return { passed, failed: scraped - passed };
    },
  };
}
