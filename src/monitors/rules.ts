/** The values in force: built in, then the settings', then the task's. */
import type { Settings } from '../config/settings-schema.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { valueAt } from '../schema/data.ts';
import type { Schema } from '../schema/fields.ts';
import { parseDuration } from '../time/duration.ts';
import type { Window } from '../time/windows.ts';
import { isTimed, monitorsField, type MonitorName } from './schema.ts';

/** A monitor's fields as they are written. */
export interface Override {
  enabled?: boolean;
  threshold?: string | number;
  for?: string;
  interval?: string;
  notify?: string[];
  activeHours?: Window[];
  minRuns?: number;
  minMs?: number;
}

export type Overrides = Partial<Record<MonitorName, Override>>;

export type Origin = 'built-in' | 'settings' | 'task';

/** Times are in milliseconds. */
export interface Rule {
  enabled: boolean;
  /** A time, a count or a factor. Where the unit can vary, as for a disk, read `written`. */
  threshold: number;
  for: number;
  interval: number;
  notify: string[];
  activeHours: Window[];
  minRuns: number;
  minMs: number;
  written: Override;
}

type TaskOverrides = TaskSpec['monitors'];

/** Where each field's value comes from. */
export function originsOf(name: MonitorName, settings: Settings, task?: TaskSpec): Record<string, Origin> {
  const isSet = (holder: object | undefined, field: string): boolean =>
    valueAt(holder, ['monitors', name, field]) !== undefined;
  return Object.fromEntries(
    Object.keys(monitorsField.properties[name].properties).map((field) => [
      field,
      isSet(task, field) ? 'task' : isSet(settings, field) ? 'settings' : 'built-in',
    ]),
  );
}

/** Every person or channel that a `monitors` field names. */
export function monitorReceiverNames({ monitors = {} }: Pick<Settings | TaskSpec, 'monitors'>): string[] {
  return Object.values<unknown>(monitors).flatMap((override) => {
    const names = valueAt(override, ['notify']);
    return Array.isArray(names) ? names.map(String) : [];
  });
}

function ruleOf(name: MonitorName, settings: Settings, task: TaskOverrides): Rule {
  const defaults = Object.entries<Schema>(monitorsField.properties[name].properties).map(
    ([field, schema]): [string, unknown] => [field, schema.default],
  );
  const written: Override = Object.assign(
    Object.fromEntries(defaults),
    settings.monitors?.[name],
    valueAt(task, [name]),
  );
  const { enabled = true, threshold = 0, notify = [], activeHours = [], minRuns = 0, minMs = 0 } = written;
  return {
    enabled,
    threshold: isTimed(name) ? parseDuration(String(threshold)) : parseFloat(String(threshold)),
    for: parseDuration(written.for ?? '0s'),
    interval: parseDuration(written.interval ?? '0s'),
    notify,
    activeHours,
    minRuns,
    minMs,
    written,
  };
}

type RuleSet = Partial<Record<MonitorName, Rule>>;

/** The rules under one revision's settings. Tasks with the same overrides share theirs. */
export class Rules {
  readonly settings: Settings;
  readonly #usual: RuleSet = {};
  readonly #byText = new Map<string, RuleSet>();
  readonly #byOverrides = new WeakMap<object, RuleSet>();

  constructor(settings: Settings) {
    this.settings = settings;
  }

  /** With no task, the worker's. */
  of(name: MonitorName, task?: TaskSpec): Rule {
    const overrides = task?.monitors;
    const rules = overrides ? (this.#byOverrides.get(overrides) ?? this.#share(overrides)) : this.#usual;
    return (rules[name] ??= ruleOf(name, this.settings, overrides));
  }

  #share(overrides: object): RuleSet {
    const text = JSON.stringify(overrides);
    const rules = this.#byText.get(text) ?? {};
    this.#byText.set(text, rules);
    this.#byOverrides.set(overrides, rules);
    return rules;
  }
}
