/** Writes CEL. */
import type { Path } from '../schema/problem.ts';
import { Unsupported } from './importer.ts';
import { hasMark, needsValue } from './marks.ts';

const RESERVED = new Set(
  'as break const continue else false for function if import in let loop namespace null package return true var void while'.split(
    ' ',
  ),
);

/** Mentions what a probe insists on unless an assertion reads it, for sources that do not insist. */
export const ANY_STATUS = 'status > 0';
export const ANY_ANSWERS = 'size(answers) >= 0';
export const ANY_RCODE = 'rcode != ""';

export function quoted(text: string): string {
  if (hasMark(text)) throw new Unsupported(needsValue('the text to compare with', text));
  return /^[^'\\\p{Cc}]*$/u.test(text) && text.includes('"') ? `'${text}'` : JSON.stringify(text);
}

/** As a raw string where that spares doubled backslashes. */
export function pattern(source: string): string {
  return source.includes('\\') && !/["\p{Cc}\uFDD0]|\\$/u.test(source) ? `r"${source}"` : quoted(source);
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** `json.items[0].name`, or with `?` at each step. */
export function pathFrom(root: string, steps: Path, optional: '?' | '' = ''): string {
  const spell = (step: string | number): string =>
    typeof step === 'string' && /^[A-Za-z_]\w*$/.test(step) && !RESERVED.has(step)
      ? `.${optional}${step}`
      : `[${optional}${typeof step === 'string' ? quoted(step) : step}]`;
  return root + steps.map(spell).join('');
}

/** The values must be CEL already. */
export function isAmong(subject: string, values: string[], isWanted = true): string {
  const distinct = [...new Set(values)];
  if (distinct.length === 1) return `${subject} ${isWanted ? '==' : '!='} ${distinct[0]}`;
  const test = `${subject} in [${distinct.join(', ')}]`;
  return isWanted ? test : `!(${test})`;
}

/** The shortest readable test for these status codes. */
export function statusIn(codes: number[]): string {
  const runs: number[][] = [];
  for (const code of [...new Set(codes)].toSorted((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run?.at(-1) === code - 1) run.push(code);
    else runs.push([code]);
  }
  const singles = runs.filter((run) => run.length < 5).flat();
  const tests = runs.filter((run) => run.length >= 5).map((run) => `status >= ${run[0]} && status <= ${run.at(-1)}`);
  if (singles.length > 0) tests.push(isAmong('status', singles.map(String)));
  if (tests.length === 0) throw new Unsupported('it accepts no status code');
  return tests.map((test) => (tests.length > 1 && test.includes('&&') ? `(${test})` : test)).join(' || ');
}

export function codesFrom(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}
