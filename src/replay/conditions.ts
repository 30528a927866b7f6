/** What each assertion of a task needs from a stored run, or why no run has it. */
import { oneLine } from '../assertions/explain.ts';
import type { Expression, Language, StoredValue } from '../assertions/language.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { languageOf, probes } from '../probes/registry.ts';
import { own } from '../schema/data.ts';
import { pathText, type Path } from '../schema/problem.ts';
import { printable } from '../text/words.ts';

export interface Input {
  /** As assertions read it. */
  path: Path;
  stored: StoredValue;
}

interface Needs {
  inputs: Input[];
  /** Entries of `record` that have to be worked out anew. */
  formulas: string[];
  /** It reads `previous`. */
  looksBack: boolean;
  /** Follows "it reads". */
  obstacle: string | undefined;
}

export interface Condition extends Needs {
  list: 'expect' | 'warnIf';
  expression: Expression;
  /** As a stored reason quotes it. */
  quoted: string;
  /** The same for two that mean the same: it covers the entries of `record` behind them. */
  meaning: string;
}

/** Stored numbers are taken to be those that `base` records. It has the same kind of probe. */
export function conditionsOf(task: TaskSpec, base: TaskSpec): Condition[] {
  const language = languageOf(probes.chosenBy(task).kind);
  const inputs = new Map<string, Input>();
  const formulaOf = (name: string, { record }: TaskSpec): Expression | undefined => {
    const source = own(record, name);
    return source === undefined ? undefined : language.compile(source, 'number');
  };
  const isAsRecorded = (name: string): boolean =>
    meaningOf([name], task, language) === meaningOf([name], base, language);

  function gather({ reads }: Expression, needs: Needs): Needs {
    for (const read of reads) {
      needs.looksBack ||= read.path[0] === 'previous';
      const path = currentPath(read.path);
      const [variable = '', name = ''] = path.map(String);
      if (variable === 'ms' || variable === 'outcome') continue;
      const formula = variable === 'numbers' && !isAsRecorded(name) ? formulaOf(name, task) : undefined;
      if (formula) {
        if (needs.formulas.includes(name)) continue;
        const wasClear = needs.obstacle === undefined;
        needs.formulas.push(name);
        if (gather(formula, needs).obstacle !== undefined && wasClear)
          needs.obstacle = `${pathText(path)}, which was not recorded in this way, and needs ${needs.obstacle}`;
        continue;
      }
      const stored = own(language.variables, variable)?.stored?.(path.slice(1));
      // An entry of `record` takes the place of the probe's own number of that name.
      const isOverwritten =
        stored?.at[0] === 'numbers' &&
        own(base.record, String(stored.at[1])) !== undefined &&
        !(variable === 'numbers' && isAsRecorded(name));
      if (!stored || isOverwritten) {
        needs.obstacle ??= `${pathText(path) || 'previous'}, which is not stored`;
        continue;
      }
      const input = inputs.get(pathText(path)) ?? { path, stored };
      inputs.set(pathText(path), input);
      needs.inputs.push(input);
    }
    return needs;
  }

  return (['expect', 'warnIf'] as const).flatMap((list) =>
    (task[list] ?? []).map((source) => {
      const expression = language.compile(source);
      const quoted = printable(oneLine(expression));
      const meaning = `${list} ${quoted} ${meaningOf(numbersIn(expression), task, language)}`;
      const needs = gather(expression, { inputs: [], formulas: [], looksBack: false, obstacle: undefined });
      return { list, expression, quoted, meaning, ...needs };
    }),
  );
}

/** Whether the two read a variable in common, so that one may have taken the other's place. */
export function areKin(a: Condition, b: Condition): boolean {
  const isRead = (variable: unknown): boolean => b.expression.reads.some(({ path }) => path[0] === variable);
  return a.expression.reads.some(({ path }) => isRead(path[0]));
}

function currentPath(path: Path): Path {
  return path[0] === 'previous' ? path.slice(1) : path;
}

function numbersIn({ reads }: Expression): string[] {
  return reads.flatMap(({ path }) => {
    const [variable, name] = currentPath(path);
    return variable === 'numbers' && name !== undefined ? String(name) : [];
  });
}

/** The formulas of these numbers, and of all that they read. */
function meaningOf(names: string[], { record }: TaskSpec, language: Language): string {
  const reached = new Set(names);
  const formulas: [string, string][] = [];
  for (const name of reached) {
    const source = own(record, name);
    if (source === undefined) continue;
    formulas.push([name, source]);
    for (const next of numbersIn(language.compile(source, 'number'))) reached.add(next);
  }
  return JSON.stringify(formulas);
}
