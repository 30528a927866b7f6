/** Texts to start a new task from. Each has the fields that the policy wants and that the task would not inherit. */
import { stringify } from 'yaml';
import { BUILT_IN_PREFIX, BUILT_IN_TEMPLATES } from '../config/built-in-templates.ts';
import { shortestPeriod } from '../config/effective.ts';
import { SETTINGS_FILE, TASKS_DIRECTORY } from '../config/files.ts';
import { Layer } from '../config/layer.ts';
import type { LoadedSettings } from '../config/load-settings.ts';
import { mergeLayers } from '../config/merge.ts';
import { Substitution } from '../config/substitute.ts';
import { ancestryOf } from '../config/templates.ts';
import { isMapping, textOf } from '../config/yaml/spelt.ts';
import { lint, type Violation } from '../lint/lint.ts';
import { probes } from '../probes/registry.ts';
import { own, valueAt, type DataMap } from '../schema/data.ts';
import { blobId } from '../source/read-directory.ts';
import { printable, someOf } from '../text/words.ts';
import { formatDuration, SECOND } from '../time/duration.ts';
import type { Starter } from './api.ts';
import type { Checkout } from './checkout.ts';

const SITE = 'https://example.com/health';
const PROBES: Record<keyof typeof probes.fields, unknown> = {
  http: { url: SITE },
  steps: [{ name: 'home', url: SITE }],
  metrics: { url: 'https://example.com/metrics', select: { up: 'up' } },
  tcp: { host: 'example.com', port: 5432 },
  tls: { host: 'example.com', port: 443 },
  dns: { name: 'example.com' },
  ping: { host: 'example.com' },
  grpc: { host: 'example.com', port: 443, tls: {} },
  websocket: { url: 'wss://example.com/socket' },
  host: {},
  exec: { command: ['echo', 'ok'] },
  heartbeat: { grace: '5m' },
};

interface Seed extends Omit<Starter, 'text'> {
  fields: DataMap;
}

export async function startersOf(head: Checkout): Promise<Starter[]> {
  const { settings } = head.config;
  const taken = new Set(head.config.tasks.map(({ id }) => id));
  const seed = (kind: Starter['kind'], name: string, description?: string): Seed => {
    const stem = `new-${name
      .replace(BUILT_IN_PREFIX, '')
      .toLowerCase()
      .replace(/[^a-z0-9._-]+/g, '-')
      .slice(0, 100)}`;
    let id = stem;
    for (let n = 2; taken.has(id) || head.files.has(`${TASKS_DIRECTORY}/${id}.yaml`); n++) id = `${stem}-${n}`;
    taken.add(id);
    const { fields, inherited } = fieldsOf(id, kind, name, settings);
    const about = description ?? textOf(inherited['description']) ?? `Extends the template ${name}.`;
    return { kind, name, description: about, file: `${TASKS_DIRECTORY}/${id}.yaml`, fields };
  };
  const seeds = [
    ...[...settings.templates.keys()].map((name) => seed('template', name)),
    ...[...BUILT_IN_TEMPLATES].map(([name, { summary }]) => seed('built-in', name, firstSentence(summary))),
    ...Object.entries(probes.all).map(([name, { schema }]) =>
      seed('probe', name, firstSentence(schema.description ?? '')),
    ),
  ];

  const files = seeds.map(({ file: path, fields }) => {
    const bytes = Buffer.from(JSON.stringify(fields));
    return { path, bytes, blob: blobId(bytes) };
  });
  const config = await head.load([...[head.files.get(SETTINGS_FILE) ?? []].flat(), ...files]);
  const violations = lint(config, Date.now());
  const people = Object.keys(settings.settings.people ?? {});
  return seeds.map(({ fields, ...about }) => {
    const wanted = violations.filter(({ task }) => task?.file === about.file);
    return { ...about, text: textFor(fields, wanted, people) };
  });
}

function firstSentence(markdown: string): string {
  return markdown
    .replace(/\[(.*?)\]\(.*?\)/g, '$1')
    .replaceAll('`', '')
    .replace(/(?<=\.) [A-Z].*/s, '');
}

/** What a task needs to be valid, beyond what it inherits. */
function fieldsOf(id: string, kind: Starter['kind'], name: string, settings: LoadedSettings) {
  const inheritedBy = (fields: DataMap): DataMap =>
    mergeLayers(
      ancestryOf(Layer.unwritten(fields), { defaults: settings.defaults, templates: settings.templates }).layers,
      new Substitution({ vars: settings.vars }),
    );
  const fields: DataMap = kind === 'probe' ? { id } : { id, extends: name };
  // A template that the defaults name may bring a probe of another kind.
  if (kind === 'probe' && probes.presentIn(inheritedBy(fields)).some((probe) => probe.name !== name))
    fields['extends'] = null;
  const inherited = inheritedBy(fields);
  const axes = Object.keys(isMapping(inherited['matrix']) ? inherited['matrix'] : {});
  fields['id'] = [id, ...axes.map((axis) => `\${{ matrix.${axis} }}`)].join('-');
  if (!inherited['every'] && !inherited['cron']) fields['every'] = name === 'heartbeat' ? '1h' : '1m';

  const probe = kind === 'probe' ? name : (probes.presentIn(inherited)[0]?.name ?? 'http');
  const [sample, given] = [own<unknown>(PROBES, probe), inherited[probe]];
  const required = probes.all[probe]?.schema.required ?? [];
  if (given === undefined) fields[probe] = sample;
  else if (isMapping(given)) {
    const missing = required.filter((key) => given[key] === undefined);
    if (missing.length > 0) fields[probe] = Object.fromEntries(missing.map((key) => [key, valueAt(sample, [key])]));
  }
  return { fields, inherited };
}

/** What only the user can know is left blank, with a comment. A guess at an owner could page the wrong person. */
function textFor({ id, extends: template, ...fields }: DataMap, violations: Violation[], people: string[]): string {
  const broken = (rule: string): Violation[] => violations.filter((each) => each.rule === rule);
  const yaml = (data: DataMap): string => stringify(data, { lineWidth: 0 }).trimEnd();
  const lines = [yaml({ id, extends: template })];
  if (broken('docs/description').length > 0) lines.push('description: # what is true when it passes');
  if (broken('docs/runbook').length > 0) lines.push('runbook: # a link to what to do when it fails');

  const roles = ['primary', 'backup'].filter((role) =>
    broken('required/owner').some(({ path }) => (path[1] ?? role) === role),
  );
  const who = people.length > 0 ? `one of ${printable(someOf(people))}` : `someone under people in ${SETTINGS_FILE}`;
  if (roles.length > 0) lines.push('owner:', ...roles.map((role) => `  ${role}: # ${who}`));
  const spec = broken('required/tags')[0]?.task?.spec;
  const tags = Object.entries({ business: 'shop', env: 'prod', priority: 'P2' }).filter(
    ([tag]) => spec && !spec.tags?.[tag],
  );
  if (tags.length > 0) lines.push('tags:', ...tags.map(([tag, example]) => `  ${tag}: # such as ${example}`));

  const { every, ...probe } = fields;
  const timing = violations.find(({ rule }) =>
    ['required/timeout', 'schedule/timeout-ratio', 'retry/no-room'].includes(rule),
  );
  const period = timing?.task && shortestPeriod(timing.task.spec);
  if (every !== undefined) lines.push(yaml({ every }));
  if (period) lines.push(`timeout: ${formatDuration(Math.min(period / 10, 10 * SECOND), 1)}`);
  for (const { fix } of broken('required/retry').slice(0, 1)) lines.push(`retry: { times: ${fix} }`);
  for (const { fix } of broken('required/concurrency').slice(0, 1)) lines.push(`concurrency: ${fix}`);
  if (Object.keys(probe).length > 0) lines.push(yaml(probe));
  const custom = violations.filter(({ rule }) => rule.startsWith('custom/')).map(({ message }) => message);
  return `${[...lines, ...[...new Set(custom)].map((message) => `# The policy says: ${printable(message)}`)].join('\n')}\n`;
}
