/** Kuma's JSON queries and DNS conditions as CEL. */
import { DEEPEST_NESTING, nestedTooDeep } from '../../config/limits.ts';
import { own } from '../../schema/data.ts';
import { pathFrom, quoted } from '../cel.ts';
import { Unsupported } from '../importer.ts';
import type { Field } from '../input/field.ts';
import type { Row } from './installation.ts';

const PATH_STEP = /\[(\d+)\]|\.(?:([A-Za-z_]\w*)|`([^`]+)`|"([^"]+)")/gy;

/** Kuma compares the result as text, or for an order as a number. */
export function jsonQueryTest(monitor: Row): string {
  const value = queried(monitor.get('json_path').text()?.trim() ?? '$');
  const expected = monitor.get('expected_value').text() ?? '';
  const operator = monitor.get('json_path_operator').oneOf(['==', '!=', '<', '<=', '>', '>=', 'contains']) ?? '==';
  if (operator === 'contains') return `string(${value}).contains(${quoted(expected)})`;
  if (operator === '==' || operator === '!=') return `string(${value}) ${operator} ${quoted(expected)}`;
  if (!/^-?\d+(\.\d+)?$/.test(expected.trim())) throw monitor.get('expected_value').fault('must be a number');
  return `double(${value}) ${operator} ${Number(expected)}`;
}

function queried(query: string): string {
  const [, counted] = /^\$count\((.*)\)$/s.exec(query) ?? [];
  const path = (counted ?? query).replace(/^\$(?=$|[.[])|^/, (root) => (root || /^[.[]/.test(query) ? '' : '.'));
  const steps = [...path.matchAll(PATH_STEP)];
  if (steps.reduce((length, [step]) => length + step.length, 0) < path.length)
    throw new Unsupported('its JSONata query is more than a path; write it in CEL');
  const cel = pathFrom(
    'json',
    steps.map(([, index, ...keys]) => (index ? Number(index) : keys.join(''))),
  );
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
