import { archiveField, archiveProblems } from '../archive/schema.ts';
import { channels } from '../channels/registry.ts';
import { probes } from '../probes/registry.ts';
import { resultKinds } from '../results/schema.ts';
import { isMap, valueAt, type DataMap } from '../schema/data.ts';
import { fields } from '../schema/fields.ts';
import type { Kinds } from '../schema/kinds.ts';
import { under, type Problem } from '../schema/problem.ts';
import { listed } from '../text/words.ts';
import { alertingProblems } from './alerting-checks.ts';
import type { Finding } from './finding.ts';
import { findingOf, Layer } from './layer.ts';
import { LimitError } from './limits.ts';
import { unknownNames, type Names } from './references.ts';
import { resolveTask } from './resolve-task.ts';
import { resolve, withoutEchoes } from './resolve.ts';
import { settingsSchema, sharedFields, type Settings } from './settings-schema.ts';
import type { SourceText } from './source-text.ts';
import { Substitution } from './substitute.ts';
import { ancestryOf, type Inheritance } from './templates.ts';
import { Validator } from './validator.ts';
import type { ParsedFile } from './yaml/parsed-file.ts';
import { isMapping } from './yaml/spelt.ts';

export interface LoadedSettings extends Inheritance {
  settings: Settings;
  layer: Layer | undefined;
  vars: DataMap;
  names: Names;
  /** False when part of the file could not be read, so that a name may exist without being known. */
  isWhole: boolean;
  findings: Finding[];
}

/** The settings that are sound, and all that were written. */
interface Read {
  settings: Settings;
  written: DataMap;
}

const validator = new Validator<Settings>(settingsSchema, Object.keys(sharedFields));
const sharedValidator = new Validator(fields('', sharedFields));

export function noSettings(isWhole: boolean, findings: Finding[] = []): LoadedSettings {
  const names = { people: new Set<string>(), channels: new Set<string>(), receivers: new Set<string>() };
  return {
    settings: {},
    layer: undefined,
    vars: {},
    defaults: undefined,
    templates: new Map(),
    names,
    isWhole,
    findings,
  };
}

export function loadSettings(source: SourceText, { entries, faults }: ParsedFile): LoadedSettings {
  const [entry] = entries;
  if (!entry) return noSettings(faults.length === 0);
  const layer = new Layer(isMapping(entry.value) ? entry.value : {}, source, entry.marks);
  const refuse = (rule: string, message: string, help?: string): LoadedSettings =>
    noSettings(false, [findingOf([layer], { rule, path: [], message, help })]);
  if (entries.length > 1 || entry.listed || !isMapping(entry.value)) {
    return refuse('config/value', 'the settings must be one map in one document', 'tasks go in files under tasks/');
  }
  try {
    return loadLayer(
      layer,
      faults.every((fault) => fault.local),
    );
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    return refuse('config/limit', error.message);
  }
}

function loadLayer(layer: Layer, isWhole: boolean): LoadedSettings {
  const { vars: _vars, defaults: _defaults, templates: _templates, ...rest } = layer.value;
  const shared = Object.fromEntries(Object.keys(sharedFields).map((key) => [key, layer.value[key] ?? {}]));
  const vars = layer.child('vars')?.value ?? {};
  const { written, sound: settings = {}, problems } = resolve(rest, validator, new Substitution({ vars }));

  const keysOf = (field: string): string[] => (isMap(written[field]) ? Object.keys(written[field]) : []);
  const [people, channelNames] = [keysOf('people'), keysOf('channels')];
  const names = {
    people: new Set(people),
    channels: new Set(channelNames),
    receivers: new Set([...people, ...channelNames]),
  };
  problems.push(
    ...sharedValidator.check(shared).problems,
    ...kindProblems('channels', 'channel', channels, { settings, written }),
    ...kindProblems('results', 'sink', resultKinds, { settings, written }),
    ...destinationProblems({ settings, written }),
    ...receiverProblems(settings, names),
    ...alertingProblems(settings, written),
  );

  const templates = new Map<string, Layer>();
  const templatesLayer = layer.child('templates');
  for (const name of Object.keys(templatesLayer?.value ?? {})) {
    const template = templatesLayer?.child(name);
    if (template) templates.set(name, template);
  }
  const loaded: LoadedSettings = {
    settings,
    layer,
    vars,
    defaults: layer.child('defaults'),
    templates,
    names,
    isWhole,
    findings: [],
  };
  const ownFindings = withoutEchoes(problems).map((problem) => findingOf([layer], problem));
  return { ...loaded, findings: [...ownFindings, ...inheritedFindings(loaded)] };
}

type Registry = Pick<Kinds<{ problems(spec: unknown): Problem[] }, {}>, 'names' | 'presentIn'>;

/** For a map of values by name, each of which picks a kind by its key. */
function kindProblems(field: 'channels' | 'results', noun: string, kinds: Registry, { settings, written }: Read) {
  return Object.entries<object>(settings[field] ?? {}).flatMap(([name, holder]): Problem[] => {
    const path = [field, name];
    if (!picksOne(valueAt(written, path), kinds.names)) {
      const message = `the ${noun} ${name} needs exactly one kind: ${listed(kinds.names, 'or')}`;
      return [{ rule: 'config/value', path, atKey: true, message }];
    }
    return kinds
      .presentIn(holder)
      .flatMap(({ name: kindName, kind, spec }) => under([...path, kindName], kind.problems(spec)));
  });
}

function destinationProblems({ settings: { archive }, written }: Read): Problem[] {
  if (!archive) return [];
  const names = Object.keys(archiveField.properties);
  if (picksOne(written['archive'], names)) return under(['archive'], archiveProblems(archive));
  const message = `archive needs exactly one of ${listed(names, 'and')}`;
  return [{ rule: 'config/value', path: ['archive'], atKey: true, message }];
}

/** A key that is none of the names passes here, as it has a finding of its own. */
function picksOne(written: unknown, names: string[]): boolean {
  const keys = Object.keys(written ?? {});
  return keys.length > 0 && keys.filter((key) => names.includes(key)).length <= 1;
}

function receiverProblems({ people = {}, alerts = {} }: Settings, names: Names): Problem[] {
  return [
    ...Object.entries(people).flatMap(([name, { notify }]) =>
      unknownNames(notify, ['people', name, 'notify'], names, 'channels'),
    ),
    ...unknownNames(alerts.default, ['alerts', 'default'], names, 'receivers'),
    ...unknownNames(alerts.engine, ['alerts', 'engine'], names, 'receivers'),
    ...(alerts.routes ?? []).flatMap(({ notify }, i) =>
      unknownNames(notify, ['alerts', 'routes', i, 'notify'], names, 'receivers'),
    ),
  ];
}

/** Checks the defaults and each template on its own, so that a slip is found before a task comes to use it. */
function inheritedFindings({ defaults, templates, vars }: LoadedSettings): Finding[] {
  return [...(defaults ? [defaults] : []), ...templates.values()].flatMap((layer) => {
    const { finding } = ancestryOf(layer, { defaults: undefined, templates });
    const { problems } = resolveTask([layer], new Substitution({ vars, matrix: 'unknown' }));
    const misplaced = (layer === defaults ? ['id', 'previousIds', ...probes.names] : []).filter(
      (key) => key in layer.value,
    );
    const all = [
      ...misplaced.map((key) => ({
        rule: 'config/value',
        path: [key],
        atKey: true,
        message: `defaults cannot set ${key}`,
        help: 'put it in a template',
      })),
      ...problems.filter(({ rule }) => rule !== 'config/required'),
    ];
    return [...(finding ? [finding] : []), ...withoutEchoes(all).map((problem) => findingOf([layer], problem))];
  });
}
