import { isMap, valueAt } from '../schema/data.ts';
import { pathText } from '../schema/problem.ts';
import type { Redact } from '../secrets/redact.ts';
import { messageOf } from '../text/errors.ts';
import { shorten } from '../text/words.ts';
import { celMessage, type Expression } from './language.ts';
import type { Read } from './syntax-tree.ts';

const LONGEST_VALUE = 200;

/** Headers that hold a target's own credentials, which are no business of an alert. */
const PRIVATE_KEYS = new Set(['set-cookie', 'cookie', 'authorization']);

/**
 * Why a condition came out as it did: `status == 200 (status is 503)`. It shows only whole variables and their sizes,
 * because a secret that the expression cut or transformed could no longer be recognised and hidden.
 */
export function explain(expression: Expression, values: Values, redact: Redact, error?: unknown): string {
  const facts = new Set(expression.reads.map((read) => describeRead(read, values, redact)));
  const isExplained = [...facts].some((fact) => fact.endsWith(' is missing') || fact === messageOf(error));
  if (error !== undefined && !isExplained) facts.add(shorten(redact(celMessage(error)), LONGEST_VALUE));
  const source = oneLine(expression);
  return facts.size === 0 ? source : `${source} (${[...facts].join('; ')})`;
}

/** The expression as a reason quotes it. */
export function oneLine({ source }: Expression): string {
  return source.trim().replace(/\s*\n\s*/g, ' ');
}

/** The variables of one run. Reading one may throw, with the reason that it has no value. */
export type Values = Record<string, unknown>;

function describeRead({ path, text, sized }: Read, values: Values, redact: Redact): string {
  let value: unknown;
  try {
    value = values[String(path[0])];
  } catch (error) {
    return redact(messageOf(error));
  }
  let depth = 1;
  for (; depth < path.length && value !== undefined; depth++) value = valueAt(value, path.slice(depth, depth + 1));
  if (value === undefined) return `${pathText(path.slice(0, depth))} is missing`;
  return `${text} is ${(sized ? sizeOf(value) : undefined) ?? preview(value, redact)}`;
}

function sizeOf(value: unknown): number | undefined {
  if (typeof value === 'string') return Array.from(value).length;
  if (Array.isArray(value)) return value.length;
  if (value instanceof Map) return value.size;
  return isMap(value) ? Object.keys(value).length : undefined;
}

export function preview(value: unknown, redact: Redact): string {
  // Hide first, then cut: half a secret would not be recognised.
  if (typeof value === 'string') return JSON.stringify(shorten(redact(value), LONGEST_VALUE));
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  try {
    const json = JSON.stringify(value, (key, item: unknown) => {
      if (PRIVATE_KEYS.has(key)) return '…';
      if (item instanceof Map) return Object.fromEntries(item) as unknown;
      return typeof item === 'bigint' ? Number(item) : item;
    });
    return shorten(redact(json), LONGEST_VALUE);
  } catch {
    return 'nested too deeply to show';
  }
}
