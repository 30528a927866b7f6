/** A value that a user typed, in each of the forms that a place in a file may need. */
import { isDeepStrictEqual } from 'node:util';
import { isSeq, parseDocument, stringify, type ScalarTag } from 'yaml';
import { SourceText } from '../config/source-text.ts';
import { parseYaml } from '../config/yaml/parse.ts';
import { isSpelt, textOf } from '../config/yaml/spelt.ts';
import { isJson } from '../schema/data.ts';
import { contentEnd, documentsOf, isBlockCollection, isBlockScalar } from './nodes.ts';
import { EditRefusal } from './refusal.ts';
import { columnOf, plainText } from './splice.ts';

export interface FieldValue {
  data: unknown;
  /** For a block map. A collection starts on the line after its key. */
  block: string;
  shape: 'line' | 'collection' | 'scalar';
  /** For a map in braces, and for one that is JSON. */
  flow: string;
  json: string;
}

export function fieldValue(typed: string): FieldValue {
  const text = plainText(typed);
  const [fault] = parseYaml(new SourceText('', text)).faults;
  if (fault)
    throw new EditRefusal(400, `the value is not YAML: ${fault.message}${fault.help ? `; ${fault.help}` : ''}`);
  const [document, ...others] = documentsOf(text);
  const node = document?.contents;
  if (!node || others.length > 0 || node.range[0] === node.range[1])
    throw new EditRefusal(400, 'the value must be one YAML value; send null to unset the field');
  const data: unknown = document.toJS();
  const written = text.slice(node.range[0], contentEnd(text, node));
  const json = isJson(written) && !written.includes('\n') ? written : JSON.stringify(data);
  const flow = !written.includes('\n') && readsInFlowAs(written, data) ? written : json;
  if (isBlockCollection(node)) {
    const margin = new RegExp(`^ {0,${columnOf(text, node.range[0])}}`, 'gm');
    return { data, block: written.replace(margin, ''), shape: 'collection', flow, json };
  }
  if (isBlockScalar(node)) return { data, block: written, shape: 'scalar', flow, json };
  return { data, block: written.includes('\n') ? json : written, shape: 'line', flow, json };
}

/** Writes `1.10` as it was spelt, since in a tag that is not `1.1`. */
const SPELT: ScalarTag = {
  tag: '!spelt',
  default: true,
  identify: isSpelt,
  resolve: (text) => text,
  stringify: ({ value }) => textOf(value) ?? '',
};

/** From data as the loader reads it. */
export function valueOf(data: unknown): FieldValue {
  return fieldValue(
    stringify(data, { lineWidth: 0, aliasDuplicateObjects: false, customTags: (tags) => [SPELT, ...tags] }),
  );
}

/** A comma or a brace ends a plain value there. */
function readsInFlowAs(written: string, data: unknown): boolean {
  const list = parseDocument(`[${written}]`);
  return (
    list.errors.length === 0 &&
    isSeq(list.contents) &&
    isDeepStrictEqual(list.toJS(), [data]) &&
    !/^[\w-]+:\s/.test(written)
  );
}
