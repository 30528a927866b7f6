/** Kuma's JSON queries and DNS conditions as CEL. */
import { DEEPEST_NESTING, nestedTooDeep } from '../../config/limits.ts';
import { own } from '../../schema/data.ts';
import { isAmong, pathFrom, quoted } from '../cel.ts';
import { Unsupported } from '../importer.ts';
import type { Field } from '../input/field.ts';
import type { Row } from './installation.ts';

/** An index, a key in one of three spellings, or the items whose key has a certain text. */
const PATH_STEP =
  /\[(?<index>\d+)\]|\.(?:(?<bare>[A-Za-z_]\w*)|(?<quote>[`"])(?<key>[^`"]+)\k<quote>)|\[\s*(?<field>[A-Za-z_]\w*)\s*=\s*(?<mark>['"])(?<text>[^'"\\]*)\k<mark>\s*\]/gy;

/** Kuma compares the result as text, or for an order as a number. */
export function jsonQueryTest(monitor: Row): string {
  const query = monitor.get('json_path').text()?.trim() || '$';
  // Kuma takes a body that is not JSON as text.
  const value = query === '$' ? 'body.trim()' : queried(query);
  const text = query === '$' ? value : `string(${value})`;
  const expected = monitor.get('expected_value').text() ?? '';
  const operator = monitor.get('json_path_operator').oneOf(['==', '!=', '<', '<=', '>', '>=', 'contains']) ?? '==';
  if (operator === 'contains') return `${text}.contains(${quoted(expected)})`;
  const spellings = query === '$' ? [expected, JSON.stringify(expected)] : [expected];
  if (operator === '==' || operator === '!=') return isAmong(text, spellings.map(quoted), operator === '==');
  if (!/^-?\d+(\.\d+)?$/.test(expected.trim())) throw monitor.get('expected_value').fault('must be a number');
  return `double(${value}) ${operator} ${Number(expected)}`;
}

function queried(query: string): string {
  const [, counted] = /^\$count\((.*)\)$/s.exec(query) ?? [];
  const path = (counted ?? query).replace(/^\$(?=$|[.[])|^/, (root) => (root || /^[.[]/.test(query) ? '' : '.'));
  const steps = [...path.matchAll(PATH_STEP)];
  if (steps.reduce((length, [step]) => length + step.length, 0) < path.length)
    throw new Unsupported('its JSONata query is more than a path; write it in CEL');
  const cel = steps.reduce((list, { groups: { index, bare, key = '', field, text = '' } = {} }, i) => {
    if (field === undefined) return pathFrom(list, [index ? Number(index) : (bare ?? key)]);
    const matches = `${list}.filter(item, ${pathFrom('item', [field], '?')}.orValue(null) == ${quoted(text)})`;
    const next = steps[i + 1];
    // JSONata takes a single match for the item itself.
    return (next ? next.groups?.['index'] : counted) === undefined ? `${matches}[0]` : matches;
  }, 'json');
  return counted === undefined ? cel : `size(${cel})`;
}

/** The part of a record that Kuma's conditions see, where that is not all of it. */
const RECORD_FIELDS: Record<string, string> = { MX: 'exchange', SRV: 'target', SOA: 'mname', CAA: 'content' };
const METHODS: Record<string, string> = { contains: 'contains', starts_with: 'startsWith', ends_with: 'endsWith' };

export function recordTests(conditions: Field, type: string): string[] {
  if (conditions.items().length === 0) return [];
  return [
    `records.exists(r, r.type == "${type}" && ${combined(conditions, `r.${RECORD_FIELDS[type] ?? 'value'}`, 0)})`,
  ];
}

/** From left to right: "and" binds no tighter than "or". */
function combined(conditions: Field, subject: string, depth: number): string {
  if (depth > DEEPEST_NESTING) throw new Unsupported(nestedTooDeep().message);
  const test = conditions.items().reduce((earlier, condition) => {
    const isGroup = condition.get('type').text() === 'group';
    const next = isGroup ? combined(condition.get('children'), subject, depth + 1) : comparison(condition, subject);
    return earlier ? `(${earlier} ${condition.get('andOr').text() === 'or' ? '||' : '&&'} ${next})` : next;
  }, '');
  return test || 'true';
}

function comparison(condition: Field, subject: string): string {
  const [, not, operator = ''] = /^(not_)?(.*)$/s.exec(condition.get('operator').required()) ?? [];
  const value = quoted(condition.get('value').text() ?? '');
  if (operator === 'equals') return `${subject} ${not ? '!=' : '=='} ${value}`;
  const method = own(METHODS, operator);
  if (!method) throw new Unsupported(`its condition has the operator ${operator}, which has no counterpart`);
  return `${not ? '!' : ''}${subject}.${method}(${value})`;
}
