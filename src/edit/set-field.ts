/** Sets or removes one field in the text of one task, by splicing. */
import { isAlias, isMap, isScalar, type Pair, type ParsedNode, type YAMLMap } from 'yaml';
import { isMapping } from '../config/yaml/spelt.ts';
import { valueAt, type DataMap } from '../schema/data.ts';
import { valueOf, type FieldValue } from './field-value.ts';
import { contentEnd, documentsOf, isBlockCollection, isBlockScalar } from './nodes.ts';
import { EditRefusal } from './refusal.ts';
import { columnOf, lineEnd, lineStart, matchAt, spliced, type Splice } from './splice.ts';

type Field = Pair<ParsedNode, ParsedNode | null>;

/** How far a path is written out: `field` is the one in `map` at `path[depth]`. */
interface Reached {
  map: YAMLMap.Parsed;
  field: Field | undefined;
  depth: number;
  /** A map on the way has a `<<`. */
  isMerging: boolean;
}

const STEP = '  ';

/** `written` is the task as the loader read it, with what its aliases and merges bring. */
export function withField(text: string, path: string[], value: FieldValue, written: DataMap): string {
  const { map, field, depth } = reach(text, path);
  const [key = '', ...rest] = path.slice(depth);
  const style = styleOf(map);
  const old = field?.value;
  if (field && rest.length === 0) return spliced(text, replacing(text, map, field, value));
  const around = valueAt(written, path.slice(0, depth + 1)) ?? null;
  if (rest.length > 0 && around !== null && !isMapping(around))
    throw new EditRefusal(409, `its ${path.slice(0, depth + 1).join('.')} is not written as a map`);
  if (field && isAlias(old)) {
    const copy = valueOf(replaced(around, rest, value.data));
    const merged = `{ <<: *${old.source}, ${keyText(rest[0] ?? '', 'flow')}: ${value.flow} }`;
    const own = rest.length === 1 ? { ...copy, shape: 'line' as const, block: merged, flow: merged } : copy;
    return spliced(text, replacing(text, map, field, own));
  }
  // A key of its own hides all that `<<` brings under that key, so the rest is written out too.
  const whole = around !== null && rest.length > 0 ? valueOf(replaced(around, rest, value.data)) : nested(rest, value);
  return spliced(text, field ? replacing(text, map, field, whole) : adding(text, map, keyText(key, style), whole));
}

/** Undefined when an alias or a merge may give the field, so that taking a line out would not unset it. */
export function withoutField(text: string, path: string[], written: DataMap): string | undefined {
  const { map, field, depth, isMerging } = reach(text, path);
  if (!field || depth < path.length - 1) return (valueAt(written, path) ?? null) === null ? text : undefined;
  if (isMerging) return undefined;
  const [start, end] = [field.key.range[0], endOf(text, field)];
  const index = map.items.indexOf(field);
  if (map.flow) {
    const comma = matchAt(/\s*,[ \t]*(?:\n *(?=[^\s#}]))?/y, text, end);
    const before = map.items[index - 1];
    const from =
      before && !comma && /^[\s,]*$/.test(text.slice(endOf(text, before), start)) ? endOf(text, before) : start;
    const later = comma ? '' : matchAt(/(?:\s|#.*$)*,/my, text, end);
    const cuts = [{ start: from, end: end + comma.length, text: '' }];
    return spliced(
      text,
      later ? [...cuts, { start: end + later.length - 1, end: end + later.length, text: '' }] : cuts,
    );
  }
  const comment = commentOn(text, field);
  const stop = lineEnd(text, end);
  // With no key left it would be null, which unsets all that it inherits.
  const left = [map.items.length === 1 ? '{}' : '', comment].filter(Boolean).join(' ');
  return spliced(text, [
    left ? { start, end: stop, text: left } : { start: lineStart(text, start), end: stop + 1, text: '' },
  ]);
}

function reach(text: string, path: string[]): Reached {
  const root = documentsOf(text)[0]?.contents;
  if (!isMap(root)) throw new EditRefusal(409, 'it is not written as a map');
  let [map, isMerging] = [root, false];
  for (let depth = 0; ; depth++) {
    const { items } = map;
    const named = (name: string | undefined): Field | undefined =>
      items.find(({ key }) => isScalar(key) && key.source === name);
    const field = named(path[depth]);
    isMerging ||= named('<<') !== undefined;
    if (depth === path.length - 1 || !isMap(field?.value)) return { map, field, depth, isMerging };
    map = field.value;
  }
}

function styleOf({ flow, items: [first] }: YAMLMap.Parsed): 'block' | 'flow' | 'json' {
  if (!flow) return 'block';
  return !first || (isScalar(first.key) && first.key.type === 'QUOTE_DOUBLE') ? 'json' : 'flow';
}

function keyText(key: string, style: ReturnType<typeof styleOf>): string {
  return style !== 'json' && /^\w[\w./-]*$/.test(key) ? key : JSON.stringify(key);
}

function endOf(text: string, { key, value }: Field): number {
  const isEmpty = !value || value.range[0] === value.range[1];
  return isEmpty ? key.range[1] + matchAt(/[ \t]*:/y, text, key.range[1]).length : contentEnd(text, value);
}

/** The comment at the end of a field's first line, or of its last when the value is no block. */
function commentOn(text: string, field: Field): string {
  const isBlock = isBlockCollection(field.value) || isBlockScalar(field.value);
  const from = isBlock ? field.key.range[1] : endOf(text, field);
  return /(?<=[ \t])#.*/.exec(text.slice(from, lineEnd(text, from)))?.[0] ?? '';
}

/** All that follows a key's colon in a block map. */
function afterColon({ block, shape }: FieldValue, column: number, comment = ''): string {
  const [first = '', ...lines] = shape === 'collection' ? ['', ...block.split('\n')] : block.split('\n');
  const margin = ' '.repeat(column) + (shape === 'scalar' && lines.every((line) => /^( |$)/.test(line)) ? '' : STEP);
  return [['', ...[first, comment].filter(Boolean)].join(' '), ...lines.map((line) => line && margin + line)].join(
    '\n',
  );
}

function replacing(text: string, map: YAMLMap.Parsed, field: Field, value: FieldValue): Splice[] {
  const [style, old] = [styleOf(map), field.value];
  const colon = matchAt(/\s*:/y, text, field.key.range[1]);
  const start = field.key.range[1] + colon.length;
  const isInline = old && old.range[0] < old.range[1] && !isBlockCollection(old) && !isBlockScalar(old);
  if (style !== 'block') {
    const end = endOf(text, field);
    return [
      isInline
        ? { start: old.range[0], end, text: value[style] }
        : { start, end, text: `${colon ? '' : ':'} ${value[style]}` },
    ];
  }
  if (isInline && value.shape === 'line') return [{ start: old.range[0], end: old.range[1], text: value.block }];
  const written = afterColon(value, columnOf(text, field.key.range[0]), commentOn(text, field));
  return [{ start, end: lineEnd(text, endOf(text, field)), text: (old?.anchor ? ` &${old.anchor}` : '') + written }];
}

function adding(text: string, map: YAMLMap.Parsed, key: string, value: FieldValue): Splice[] {
  const [style, last] = [styleOf(map), map.items.at(-1)];
  const insert = (at: number, what: string): Splice => ({ start: at, end: at, text: what });
  if (!last) return [insert(map.range[0] + 1, `${key}: ${value.json}`)];
  const [end, column] = [endOf(text, last), columnOf(text, last.key.range[0])];
  const newLine = `\n${' '.repeat(column)}`;
  if (style === 'block') return [insert(lineEnd(text, end), `${newLine}${key}:${afterColon(value, column)}`)];
  const rest = matchAt(/[ \t]*,?[ \t]*(?:#.*)?(?=\n)/y, text, end);
  const isOnOwnLine = text.slice(last.key.range[0] - column, last.key.range[0]).trim() === '';
  if (!isOnOwnLine) return [insert(end, `, ${key}: ${value[style]}`)];
  const hasComma = /^\s*,/.test(rest);
  const field = `${newLine}${key}: ${value[style]}${hasComma ? ',' : ''}`;
  return [insert(end, hasComma ? '' : ','), insert(end + rest.length, field)];
}

/** A value under further keys. */
function nested(keys: string[], value: FieldValue): FieldValue {
  return keys.reduceRight<FieldValue>(
    (inner, key) => ({
      data: { [key]: inner.data },
      shape: 'collection',
      block: `${keyText(key, 'block')}:${afterColon(inner, 0)}`,
      flow: `{ ${keyText(key, 'flow')}: ${inner.flow} }`,
      json: `{ ${keyText(key, 'json')}: ${inner.json} }`,
    }),
    value,
  );
}

function replaced(around: unknown, [key, ...rest]: string[], data: unknown): unknown {
  if (key === undefined) return data;
  return { ...(isMapping(around) ? around : {}), [key]: replaced(valueAt(around, [key]), rest, data) };
}
