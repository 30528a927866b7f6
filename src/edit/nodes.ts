import { isCollection, isMap, isPair, isScalar, parseAllDocuments, type Document, type ParsedNode } from 'yaml';
import { YAML_OPTIONS } from '../config/yaml/parse.ts';

export function documentsOf(text: string): Document.Parsed[] {
  return parseAllDocuments(text, { ...YAML_OPTIONS, keepSourceTokens: true, prettyErrors: false });
}

export function isBlockCollection(node: unknown): boolean {
  return isCollection(node) && !node.flow;
}

export function isBlockScalar(node: unknown): boolean {
  return isScalar(node) && (node.type === 'BLOCK_LITERAL' || node.type === 'BLOCK_FOLDED');
}

/** Where the last value in a node ends. The range of a block also takes in the comments that follow it. */
export function contentEnd(text: string, node: ParsedNode): number {
  const [start, end] = node.range;
  if (isCollection(node) && !node.flow) {
    const last = node.items.at(-1);
    const inner = isPair(last) ? (last.value ?? last.key) : last;
    return inner ? contentEnd(text, inner) : end;
  }
  if (!isBlockScalar(node)) return end;
  const keepsBlankLines = /^[|>]\d?\+/.test(text.slice(start, start + 3));
  if (keepsBlankLines) return text[end - 1] === '\n' ? end - 1 : end;
  const trimmed = start + text.slice(start, end).trimEnd().length;
  return trimmed + (/^[ \t]*/.exec(text.slice(trimmed, end))?.[0].length ?? 0);
}

/** `other` is anything but one map. */
export function shapeOf(text: string): 'block' | 'flow' | 'other' {
  const [first, ...others] = documentsOf(text);
  if (!isMap(first?.contents) || others.length > 0 || /^(---|\.\.\.)/m.test(text)) return 'other';
  return first.contents.flow ? 'flow' : 'block';
}

export function mayHaveAnchor(text: string): boolean {
  return /(?:^|[\s[{,])&[^\s&]/.test(text);
}
