/** The two sides of a Gatus condition. */
import { DEEPEST_NESTING } from '../../config/limits.ts';
import type { Path } from '../../schema/problem.ts';
import { escapeRegex } from '../cel.ts';
import { Unsupported } from '../importer.ts';

export type Operand =
  | { kind: 'literal'; text: string }
  | { kind: 'any'; options: string[] }
  | { kind: 'pat'; glob: string }
  | Placeholder;

export interface Placeholder {
  kind: 'placeholder';
  /** In upper case, without its brackets. */
  name: string;
  /** `EVERY_ITEM` stands for `[*]`. */
  path: Path;
  wrapper: 'len' | 'has' | undefined;
}

export const EVERY_ITEM = -1;

/** In the order in which Gatus looks for them. */
const OPERATORS = ['==', '!=', '<=', '>=', '>', '<'] as const;
export type Operator = (typeof OPERATORS)[number];

const PLACEHOLDER =
  /^\[(?:(STATUS|IP|DNS_RCODE|DNS_ANSWER|RESPONSE_TIME|CONNECTED|CERTIFICATE_EXPIRATION|DOMAIN_EXPIRATION)\]$|(BODY|CONTEXT|HEADERS?)\]([.[].*)?$)/is;
const PATH_STEP = /\.?\[(\d+|\*)\]|\.?\[(?:"([^"]*)"|'([^']*)')\]|\.([^.[]+)/gy;

export function parseCondition(condition: string): [Operand, Operator, Operand] {
  const operator = OPERATORS.find((each) => condition.includes(` ${each} `));
  if (!operator) throw new Unsupported('it has no comparison with a space on each side');
  const [left = '', right = ''] = condition.split(` ${operator} `);
  return [parseOperand(left.trim()), operator, parseOperand(right.trim())];
}

export function parseOperand(text: string): Operand {
  const [, call, inner = text] = /^(len|has|pat|any)\((.*)\)$/s.exec(text) ?? [];
  if (call === 'pat') return { kind: 'pat', glob: inner };
  if (call === 'any') return { kind: 'any', options: inner.split(',').map((option) => option.trim()) };
  const [, plain, structured, path = ''] = PLACEHOLDER.exec(inner) ?? [];
  const name = (plain ?? structured)?.toUpperCase();
  if (name !== undefined)
    return {
      kind: 'placeholder',
      name,
      path: parsePath(path),
      wrapper: call === 'len' || call === 'has' ? call : undefined,
    };
  if (call) throw new Unsupported(`${call}() needs a placeholder`);
  return { kind: 'literal', text };
}

function parsePath(text: string): Path {
  const steps = [...text.matchAll(PATH_STEP)];
  if (steps.reduce((length, [step]) => length + step.length, 0) < text.length)
    throw new Unsupported('its JSON path is not one that Gatus can follow');
  if (steps.length > DEEPEST_NESTING)
    throw new Unsupported(`its JSON path is over the limit of ${DEEPEST_NESTING} levels`);
  return steps.map(([, index, double, single, key = '']) =>
    index === undefined ? (double ?? single ?? key) : index === '*' ? EVERY_ITEM : Number(index),
  );
}

const GLOB_PART = /\*+|\?|\\(.)|\[(\^?)((?:\\.|[^\]\\])+)\]|[^*?\\[]+/gsy;

/** The parts of a pattern of Go's `filepath.Match`: each as a regular expression, and as text if it is plain. */
export function parseGlob(glob: string): { regex: string; text?: string }[] {
  const parts = [...glob.matchAll(GLOB_PART)];
  if (parts.reduce((length, [part]) => length + part.length, 0) < glob.length)
    throw new Unsupported('its pattern is malformed, and never matches in Gatus');
  return parts.map(([part, escaped, negation, members]) => {
    if (part.startsWith('*')) return { regex: '.*' };
    if (part === '?') return { regex: '.' };
    if (members === undefined) return { regex: escapeRegex(escaped ?? part), text: escaped ?? part };
    const member = (_: string, literal?: string): string => (literal ?? '[').replace(/[-\\\][^]/, '\\$&');
    return { regex: `[${negation}${members.replace(/\\(.)|\[/gs, member)}]` };
  });
}
