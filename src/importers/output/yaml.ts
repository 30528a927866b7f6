import { Document, isMap, isScalar, isSeq, visit, type Scalar } from 'yaml';
import { printable } from '../../text/words.ts';

const LONGEST_INLINE = 70;
/** These read best with an item on each line. */
const NEVER_INLINE = new Set<unknown>(['expect', 'warnIf', 'dialogue', 'headers', 'http', 'defaults', 'people']);

function isShortAndPlain(items: unknown[]): boolean {
  const texts = items.map((item) => (isScalar(item) ? String(item.value) : '\n'));
  return texts.every((text) => /^[\w ./@+-]*$/.test(text)) && texts.join(', ').length <= LONGEST_INLINE;
}

/** Block style, with short maps and lists of plain values on one line. */
export function yamlText(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value: inner }) {
      if (isScalar(key) && NEVER_INLINE.has(key.value)) return;
      if (isMap(inner)) inner.flow = isShortAndPlain(inner.items.flatMap((pair) => [pair.key, pair.value]));
      else if (isSeq(inner)) inner.flow = isShortAndPlain(inner.items);
    },
    Scalar(_, node: Scalar) {
      // A line that is sent must show its line break.
      if (typeof node.value === 'string' && /^[^\n]*\n$/.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}

export function comment(text: string): string {
  return `# ${printable(text)}`.trimEnd() + '\n';
}
