/** Where each entry of a task file is written. It is small beside the syntax tree, so it can be kept. */
import { isMap, isSeq, type ParsedNode, type YAMLSeq } from 'yaml';
import { contentEnd, documentsOf, isBlockCollection } from './nodes.ts';
import { columnOf, lineEnd, lineStart, matchAt } from './splice.ts';

/** The text of one entry with its comments, without its last line break. */
export type Slot = {
  /** Where its node starts, which is the mark that the loader has for it. */
  mark: number;
  start: number;
  end: number;
  /** The column of its keys. */
  indent: number;
} & (
  | { kind: 'document'; section: Section; isOnMarkerLine: boolean }
  | { kind: 'item'; dash: number; section: Section }
  /** `list` is every slot between the same brackets. */
  | { kind: 'flow'; list: Slot[] }
);

/** What lies between two `---` or `...` markers. */
export interface Section {
  /** Where its own `---` is. */
  marker: number | undefined;
  start: number;
  end: number;
}

export interface Outline {
  text: string;
  /** By mark, in the order of the file. */
  slots: Map<number, Slot>;
  hasFaults: boolean;
}

/** At the start of a line these are markers wherever they stand, even in a quoted or block value. */
const MARKER = /^(?:---|\.\.\.)(?=[ \t\n]|$)/gm;
const BLANK_OR_COMMENT = /[ \t]*(?:#.*)?(?:\n|$)/y;

export function outlineOf(text: string): Outline {
  const documents = documentsOf(text);
  const sections = sectionsOf(text);
  let at = 0;
  const slots = documents.flatMap(({ contents }): Slot[] => {
    if (!isMap(contents) && !isSeq(contents)) return [];
    while ((sections[at]?.end ?? Infinity) <= contents.range[0]) at++;
    const section = sections[at];
    if (!section) return [];
    if (isMap(contents)) return [documentSlot(text, contents, section)];
    return contents.flow ? flowSlots(text, contents) : itemSlots(text, contents, section);
  });
  return {
    text,
    slots: new Map(slots.map((slot) => [slot.mark, slot])),
    hasFaults: documents.some(({ errors }) => errors.length > 0),
  };
}

function sectionsOf(text: string): Section[] {
  let last: Section = { marker: undefined, start: 0, end: text.length };
  const sections = [last];
  for (const { 0: marker, index } of text.matchAll(MARKER)) {
    last.end = index;
    const rest = matchAt(BLANK_OR_COMMENT, text, index + 3) || matchAt(/[ \t]*/y, text, index + 3);
    last = { marker: marker === '---' ? index : undefined, start: index + 3 + rest.length, end: text.length };
    sections.push(last);
  }
  return sections;
}

function documentSlot(text: string, node: ParsedNode, section: Section): Slot {
  const [mark] = node.range;
  const start = section.start + matchAt(/(?:[ \t]*\n)*/y, text, section.start).length;
  const written = start + text.slice(start, section.end).trimEnd().length;
  const end = lineEnd(text, Math.max(written, Math.min(contentEnd(text, node), section.end - 1)));
  const indent = isBlockCollection(node) ? columnOf(text, mark) : 0;
  return { kind: 'document', mark, start, end, indent, section, isOnMarkerLine: columnOf(text, start) > 0 };
}

function itemSlots(text: string, list: YAMLSeq.Parsed, section: Section): Slot[] {
  const dashes = list.srcToken?.items.flatMap(({ start }) => start.filter(({ type }) => type === 'seq-item-ind')) ?? [];
  let reached = section.start;
  return list.items.flatMap((node, i): Slot[] => {
    const dash = dashes[i]?.offset;
    if (dash === undefined) return [];
    const [mark, column] = [node.range[0], columnOf(text, dash)];
    let start = dash - column;
    while (start > reached && /^[ \t]*#/.test(text.slice(lineStart(text, start - 1), start)))
      start = lineStart(text, start - 1);
    let end = lineEnd(text, contentEnd(text, node));
    // Comments that are indented past the dash are still inside the item.
    end += matchAt(new RegExp(`(?:\\n(?:[ \\t]*\\n)* {${column + 1},}#.*)*`, 'y'), text, end).length;
    reached = end + 1;
    const afterDash = column + Math.max(matchAt(/- */y, text, dash).length, 2);
    const indent = isBlockCollection(node) ? columnOf(text, mark) : afterDash;
    return [{ kind: 'item', mark, start, end, indent, dash, section }];
  });
}

function flowSlots(text: string, { items, srcToken }: YAMLSeq.Parsed): Slot[] {
  const list: Slot[] = [];
  const hasLines = srcToken !== undefined && lineEnd(text, srcToken.offset) < (items.at(-1)?.range[1] ?? 0);
  for (const [i, { range }] of items.entries()) {
    const property = srcToken?.items[i]?.start.find(({ type }) => type === 'anchor' || type === 'tag');
    const start = property?.offset ?? range[0];
    const indent = hasLines ? matchAt(/ */y, text, lineStart(text, start)).length : 0;
    list.push({ kind: 'flow', mark: range[0], start, end: range[1], indent, list });
  }
  return list;
}
