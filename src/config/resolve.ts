import { s3Field } from '../archive/schema.ts';
import { channels } from '../channels/registry.ts';
import { probes } from '../probes/registry.ts';
import { resultKinds } from '../results/schema.ts';
import { isMap, type DataMap } from '../schema/data.ts';
import type { Schema } from '../schema/fields.ts';
import { pathText, type Problem } from '../schema/problem.ts';
import { conform } from './conform.ts';
import type { Substitution } from './substitute.ts';
import type { Validator } from './validator.ts';

const RUNTIME_PARTS = new Set<Schema>([
  ...[probes, channels, resultKinds].flatMap(({ fields }) => Object.values<Schema>(fields)),
  s3Field,
]);

export interface Resolved<T> {
  /** With every key that was written, sound or not. */
  written: DataMap;
  sound: T | undefined;
  problems: Problem[];
}

/** The steps that tasks and settings share: substitute, read values as their fields mean them, validate. */
export function resolve<T>(
  value: DataMap,
  validator: Validator<T>,
  substitution: Substitution,
  ignoredKeys: string[] = [],
): Resolved<T> {
  const wanted: DataMap = {};
  for (const key of Object.keys(value))
    if (!key.startsWith('x-') && !ignoredKeys.includes(key)) wanted[key] = value[key];
  const substituted = substitution.apply(wanted);
  const problems = [...substitution.problems];
  const written = conform(validator.schema, substituted, [], { problems, runtimeParts: RUNTIME_PARTS });
  const validated = validator.check(written);
  return {
    written: isMap(written) ? written : {},
    sound: validated.sound,
    problems: [...problems, ...validated.problems],
  };
}

/** Drops problems that only follow from another: a second one about a value, or a key that is missing by a typo. */
export function withoutEchoes(problems: Problem[]): Problem[] {
  const meant = new Set(
    problems
      .filter(({ rule }) => rule === 'config/unknown-key')
      .flatMap(({ path, help = '' }) => {
        const key = /^(?:did you mean|it belongs under) (\w+)/.exec(help)?.[1];
        return key === undefined ? [] : pathText([...path.slice(0, -1), key === 'cron' ? 'every' : key]);
      }),
  );
  const rulesByPath = new Map<string, string>();
  return problems.filter(({ rule, path }) => {
    const where = pathText(path);
    const first = rulesByPath.get(where);
    if (first === undefined) rulesByPath.set(where, rule);
    // One text can hold several bad references.
    return rule === 'config/required'
      ? !meant.has(where)
      : first === undefined || (first === rule && rule === 'config/reference');
  });
}
