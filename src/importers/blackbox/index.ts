import { UsageError } from '../../text/errors.ts';
import { listed } from '../../text/words.ts';
import { MINUTE, SECOND } from '../../time/duration.ts';
import { withoutCredentials } from '../credentials.ts';
import type { Draft } from '../draft.ts';
import { Unsupported, type Check, type Importer } from '../importer.ts';
import { withScheme } from '../input/address.ts';
import { exactDuration, foreignDuration } from '../input/duration.ts';
import type { Field } from '../input/field.ts';
import { readConfigs, readText } from '../input/files.ts';
import { probeOf, withoutBinaryTags } from './module.ts';
import { relabelling, type Labels } from './relabel.ts';
import { targetsOf, type Target } from './targets.ts';

/** The exporter gives up this much before Prometheus would. */
const TIMEOUT_OFFSET = SECOND / 2;

export default {
  title: 'blackbox_exporter',
  read(paths, draft) {
    const files = new Map(paths.map((path) => [path, readConfigs(path, withoutBinaryTags(readText(path)))]));
    const documents = [...files.values()].flat().filter(({ isMap }) => isMap);
    const having = (key: string): Field[] => documents.filter((document) => document.get(key).isSet);
    const modules = new Map<string, Field>();
    for (const [name, module] of having('modules').flatMap((document) => document.get('modules').entries())) {
      if (modules.has(name))
        draft.lose(module.place, `the module ${name} is left out: another file has one of that name`);
      else modules.set(name, module);
    }
    if (modules.size === 0) throw new UsageError(`no modules are in ${listed(paths, 'or')}: name blackbox.yml too`);

    const shared = having('global')[0]?.get('global');
    const usedFiles = new Set(
      [...having('modules'), ...having('global'), ...having('scrape_configs')].map(({ place }) => place.file),
    );
    for (const document of having('scrape_configs')) {
      const global = document.get('global').isSet ? document.get('global') : (shared ?? document.get('global'));
      for (const job of document.get('scrape_configs').items())
        if (isProbing(job)) addJob(job, global, modules, () => targetsOf(job, files, usedFiles, draft), draft);
    }
    if (draft.checks.length + draft.skipped.length === 0)
      throw new UsageError(
        `no job in ${listed(paths, 'or')} scrapes /probe: name the prometheus.yml that has the targets too`,
      );
    for (const document of having('scrape_config_files'))
      draft.note(
        document.get('scrape_config_files').place,
        'of scrape_config_files, only those that you named were read',
      );
    for (const file of paths.filter((path) => !usedFiles.has(path)))
      draft.note({ file }, 'the file is left out: it has no modules, no jobs, and no targets that a job reads');
    draft.note(
      undefined,
      'Prometheus\'s alerting rules are not read, so a task alerts at its first failure: set alert.after for a rule\'s "for", and warnIf for one on latency or certificates',
    );
  },
} satisfies Importer;

function isProbing(job: Field): boolean {
  const writes = (label: string) =>
    job
      .get('relabel_configs')
      .items()
      .filter((rule) => rule.get('target_label').text() === label);
  const paths = [job.get('metrics_path'), ...writes('__metrics_path__').map((rule) => rule.get('replacement'))];
  return paths.some((path) => /(^|\/)probe\/?$/.test(path.text() ?? ''));
}

function addJob(job: Field, global: Field, modules: Map<string, Field>, targets: () => Target[], draft: Draft): void {
  const name = job.get('job_name').required();
  const params = job
    .get('params')
    .entries()
    .map(([key, values]) => [`__param_${key}`, values.texts()[0] ?? ''] as const);
  const setting = (key: string, label: string) => [label, job.get(key).text() ?? global.get(key).text() ?? ''] as const;
  const ofJob = [
    ['job', name] as const,
    ...params,
    setting('scrape_interval', '__scrape_interval__'),
    setting('scrape_timeout', '__scrape_timeout__'),
  ];
  const modulesField = job.get('params').get('module');
  if (modulesField.items().length > 1)
    draft.note(modulesField.place, 'as in the exporter, only the first module counts');

  let relabel: ReturnType<typeof relabelling> | undefined;
  const seen = new Set<string>();
  for (const { address, labels: own, place } of targets()) {
    const labels: Labels = new Map([...ofJob, ...own, ['__address__', address]]);
    try {
      const isKept = (relabel ??= relabelling(job.get('relabel_configs')))(labels);
      if (!isKept) throw new Unsupported('relabel_configs drops it, so Prometheus does not probe it either');
      const identity = JSON.stringify([...labels]);
      if (seen.has(identity)) throw new Unsupported('the job has it twice, and Prometheus probes it once');
      seen.add(identity);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      draft.skip(nameOf(address), error.place ?? place, error.message);
      continue;
    }
    draft.check(nameOf(labels.get('__param_target') || address), place, () => checkOf(labels, name, modules, draft));
  }
}

/** A credential is found in a URL, and a target may lack the scheme that makes it one. */
function nameOf(target: string): string {
  const url = withScheme(target);
  return withoutCredentials(url).slice(url.length - target.length);
}

function checkOf(labels: Labels, job: string, modules: Map<string, Field>, draft: Draft): Check {
  const [target, name] = [labels.get('__param_target'), labels.get('__param_module') || 'http_2xx'];
  if (!target) throw new Unsupported('its job sets no __param_target');
  const module = modules.get(name);
  if (!module) throw new Unsupported(`no file has the module ${name}`);
  const duration = (key: string, usual: number): number => {
    const ms = foreignDuration(labels.get(`__${key}__`) || '0');
    if (ms === undefined) throw new Unsupported(`${key} must be a duration with a unit, such as 30s`);
    return ms || usual;
  };
  const every = duration('scrape_interval', MINUTE);
  const scrapeTimeout = Math.min(duration('scrape_timeout', 10 * SECOND), every);
  const timeout = Math.min(module.get('timeout').duration() || Infinity, scrapeTimeout - TIMEOUT_OFFSET);
  const tags = [...labels].filter(
    ([key, value]) => value && !key.startsWith('__') && (key !== 'instance' || value !== target),
  );
  const probe = probeOf(module, target, labels.get('__param_hostname'), draft);
  return {
    key: `${job.replace(/^blackbox[-_](exporter[-_])?(?=.)/, '')} ${target.replace(/^\w+:\/\/([^/]*@)?|[?#].*/g, '')}`,
    group: job,
    template: name,
    task: {
      tags: Object.fromEntries(tags),
      every: exactDuration(every),
      timeout: exactDuration(timeout),
      retry: { times: 0 },
      concurrency: 'skip',
      ...probe,
    },
  };
}
