/**
 * From the YAML syntax tree to plain data with positions. The library's own conversion has no positions, looks each
 * alias up by a search of the whole document, and limits how often an anchor is used instead of how much it expands to.
 */
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import type { DataMap } from '../../schema/data.ts';
import { didYouMean } from '../../text/suggest.ts';
import { DEEPEST_NESTING, expandedTooFar, LARGEST_EXPANDED_FILE, nestedTooDeep, VALUE_WEIGHT } from '../limits.ts';
import { markAt, type Marks } from './marks.ts';
import { isMapping, plainScalar, textOf } from './spelt.ts';
import type { SyntaxFault } from './syntax-faults.ts';

export interface Marked {
  value: unknown;
  marks: Marks;
  /** Its size and depth with aliases expanded. */
  weight: number;
  depth: number;
}

const KNOWN_TAGS = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/;

export class ValueReader {
  readonly faults: SyntaxFault[] = [];
  /** Where it was last, to say where a limit was passed. */
  offset = 0;
  readonly #anchors = new Map<string, Marked>();
  /** A merge copies keys, so none is made until the whole document is known to be within the limits. */
  readonly #merges: (() => void)[] = [];

  read(root: ParsedNode | null): Marked {
    const marked = this.#read(root, 0);
    for (const merge of this.#merges.splice(0)) merge();
    return marked;
  }

  #read(node: ParsedNode | null, offsetIfEmpty: number): Marked {
    this.offset = node?.range[0] ?? offsetIfEmpty;
    const at = this.offset;
    if (isAlias(node)) {
      const anchored = this.#anchors.get(node.source);
      if (anchored) return anchored;
      const help =
        didYouMean(node.source, this.#anchors.keys()) ?? 'define it above, in the same document, or quote the value';
      this.faults.push({
        offset: at,
        message: `YAML reads * as an alias, and no anchor is named "${node.source}"`,
        help,
        local: true,
      });
      return leaf(null, at);
    }
    if (node?.tag !== undefined && !KNOWN_TAGS.test(node.tag)) {
      const message = 'YAML reads a leading ! as a tag, and drops it from the value';
      this.faults.push({ offset: at, message, help: 'quote the whole value', local: true });
    }
    let marked = leaf(null, at);
    if (isMap(node)) marked = this.#map(node, at);
    else if (isSeq(node)) marked = this.#list(node, at);
    else if (isScalar(node)) {
      const { value, source } = node;
      marked = leaf(typeof value === 'number' || typeof value === 'boolean' ? plainScalar(value, source) : value, at);
    }
    if (marked.depth > DEEPEST_NESTING) throw nestedTooDeep();
    if (node?.anchor) this.#anchors.set(node.anchor, marked);
    return marked;
  }

  #list(node: YAMLSeq.Parsed, at: number): Marked {
    const values: unknown[] = [];
    const inside: Marks[] = [];
    const list: Marked = { value: values, marks: [at, at, inside], weight: VALUE_WEIGHT, depth: 1 };
    for (const item of node.items) {
      const marked = this.#read(item, at);
      values.push(marked.value);
      inside.push(marked.marks);
      grow(list, marked, 1);
    }
    return list;
  }

  #map(node: YAMLMap.Parsed, at: number): Marked {
    const values: DataMap = {};
    const inside: Record<string, Marks> = {};
    const map: Marked = { value: values, marks: [at, at, inside], weight: VALUE_WEIGHT, depth: 1 };
    const merges: Marked[] = [];
    for (const pair of node.items) {
      const keyAt = pair.key.range[0];
      const key = isScalar(pair.key) ? pair.key.source : undefined;
      const marked = this.#read(pair.value, keyAt);
      const isMerge = key === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN';
      grow(map, marked, isMerge ? 0 : 1);
      if (isMerge) merges.push(marked);
      else if (key === undefined) continue;
      else if (key === '__proto__' || key.includes('\0')) {
        this.faults.push({ offset: keyAt, message: `${JSON.stringify(key)} cannot be a key`, local: true });
      } else if (Object.hasOwn(values, key)) {
        const help = key === 'id' ? 'start each task with "- ", or put --- between tasks' : 'keep one of the two';
        this.faults.push({ offset: keyAt, message: `the key ${key} appears twice`, help, local: true });
      } else {
        values[key] = marked.value;
        inside[key] = [marked.marks[0], keyAt, marked.marks[2]];
        map.weight += key.length;
      }
    }
    for (const { value, marks } of merges) {
      this.#merges.push(() => {
        if (Array.isArray(value))
          value.forEach((each, i) => this.#merge(each, markAt(marks, i) ?? marks, values, inside));
        else this.#merge(value, marks, values, inside);
      });
    }
    return map;
  }

  /** A map's own keys win over merged ones, and an earlier merge wins over a later one. */
  #merge(source: unknown, marks: Marks, values: DataMap, inside: Record<string, Marks>): void {
    if (!isMapping(source)) {
      this.faults.push({ offset: marks[0], message: '<< takes a map or a list of maps', local: false });
      return;
    }
    for (const [key, value] of Object.entries(source)) {
      if (Object.hasOwn(values, key)) continue;
      values[key] = value;
      inside[key] = markAt(marks, key) ?? marks;
    }
  }
}

function leaf(value: unknown, at: number): Marked {
  return { value, marks: [at, at], weight: VALUE_WEIGHT + (textOf(value)?.length ?? 0), depth: 0 };
}

function grow(parent: Marked, child: Marked, levels: number): void {
  parent.weight += child.weight;
  parent.depth = Math.max(parent.depth, child.depth + levels);
  if (parent.weight > LARGEST_EXPANDED_FILE) throw expandedTooFar('the file', LARGEST_EXPANDED_FILE);
}
