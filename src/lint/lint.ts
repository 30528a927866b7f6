import { tidyOrder, type Finding } from '../config/finding.ts';
import { findingOf, type Layers } from '../config/layer.ts';
import type { LoadedTask } from '../config/load-tasks.ts';
import type { LoadedConfig } from '../config/loader.ts';
import { definitionOf } from '../config/revision.ts';
import { own } from '../schema/data.ts';
import { rfc3339 } from '../time/clock.ts';
import { hideCredentials } from './credentials.ts';
import { customRules } from './custom.ts';
import { RULES } from './registry.ts';
import type { Objection, Rule } from './rule.ts';

/** A finding that has no place yet. Finding the place costs more than the rule, and a count needs none. */
export interface Violation extends Objection {
  rule: string;
  severity: Finding['severity'];
  task: LoadedTask | undefined;
  layers: Layers;
}

/** The policy's verdict on a config. Tasks that are not valid are passed over, since parts of them are missing. */
export function lint(
  config: LoadedConfig,
  now: number,
  isWanted: (task: LoadedTask) => boolean = () => true,
): Violation[] {
  const { settings, layer } = config.settings;
  const today = rfc3339(now).slice(0, 10);
  const violations: Violation[] = [];
  const rules = [...RULES, ...customRules(settings)].flatMap((rule) => {
    const severity = own(settings.policy?.rules, rule.id) ?? rule.severity;
    return severity === 'off' ? [] : { rule, severity };
  });
  const report = (
    { id }: Rule,
    severity: Finding['severity'],
    objection: Objection,
    task: LoadedTask | undefined,
  ): void => {
    const layers = task?.layers ?? (layer && [layer]);
    const waivedUntil = task?.spec.waivers
      ?.filter(({ rule }) => rule === id)
      .map(({ expires }) => expires)
      .toSorted()
      .at(-1);
    if (!layers || (waivedUntil !== undefined && waivedUntil >= today)) return;
    const message =
      waivedUntil === undefined ? objection.message : `${objection.message}, and its waiver expired on ${waivedUntil}`;
    violations.push({ ...objection, message, rule: id, severity, task, layers });
  };

  if (config.settings.findings.length > 0) return [];
  const surroundings = { settings, now };
  for (const task of config.tasks) {
    if (!task.isValid || !isWanted(task)) continue;
    for (const { rule, severity } of rules) {
      if (rule.isAboutRuns && task.spec.heartbeat) continue;
      for (const each of rule.task?.(task, surroundings) ?? []) report(rule, severity, each, task);
    }
  }
  if (config.findings.length > 0) return violations;
  for (const { rule, severity } of rules)
    for (const each of rule.config?.(config) ?? []) report(rule, severity, each, each.task);
  return violations;
}

/** Everything about the tasks that a change adds or alters, and whatever else it newly brings about; or only the new. */
export function lintChange(base: LoadedConfig, head: LoadedConfig, now: number, onlyNew = false): Violation[] {
  // The loader hands out the same object for a task whose file and settings are the same.
  const [inBase, inHead] = [new Set(base.tasks), new Set(head.tasks)];
  const keyOf = ({ rule, severity, task, message }: Violation): string =>
    [rule, severity, task?.id, message].join('\0');
  const known = new Set(lint(base, now, (task) => !inHead.has(task)).map(keyOf));
  const before = new Map(base.tasks.map((task) => [task.id, task]));
  const isAltered = (task: LoadedTask): boolean => {
    const old = before.get(task.id);
    return old !== task && (!old || definitionOf(old).json !== definitionOf(task).json);
  };
  return lint(head, now, (task) => !inBase.has(task)).filter(
    (each) => (!onlyNew && each.task && isAltered(each.task)) || !known.has(keyOf(each)),
  );
}

export function placed(violations: Violation[], config: LoadedConfig): Finding[] {
  const findings = violations.map((each) => findingOf(each.layers, each, each.task?.id, each.severity));
  return hideCredentials(findings, config).toSorted(tidyOrder);
}
