/** Puts new texts into a file's slots, takes entries out and adds others, and touches nothing else. */
import { shapeOf } from './nodes.ts';
import type { Outline, Slot } from './outline.ts';
import { EditRefusal } from './refusal.ts';
import { fitted, joined, type Line } from './slot-text.ts';
import { columnOf, inOrder, lineEnd, lineStart, matchAt, narrowed, spliced, type Splice } from './splice.ts';

/** `edit` is the number of the edit that a user typed this text in. */
export interface Typed {
  text: string;
  edit?: number | undefined;
}

export interface FileEdits {
  /** Null takes the entry out. */
  slots: Map<Slot, Typed | null>;
  additions: Typed[];
}

/** Where typed text has ended up. */
export interface Region {
  edit: number;
  /** In the new file, from 1. */
  line: number;
  /** How far each line has moved to the right. */
  shifts: number[];
}

/** `skip` is the length of what comes before the typed lines in `text`. */
type Placement = Splice & { typed?: { edit: number | undefined; lines: Line[]; skip: number } };

const UP_TO_COMMA = /(?:\s|#.*$)*,/my;
const BLANK_LINES = /(?:[ \t]*\n)*/y;

/** `raw` is null when nothing is left of the file. */
export function rewriteFile(
  raw: string,
  outline: Outline,
  { slots, additions }: FileEdits,
): { raw: string | null; regions: Region[] } {
  const { text } = outline;
  const kept = [...outline.slots.values()].filter((slot) => slots.get(slot) !== null);
  if (kept.length + additions.length === 0) return { raw: null, regions: [] };
  const lists = new Set([...slots].flatMap(([slot, typed]) => (slot.kind === 'flow' && !typed ? [slot.list] : [])));
  const placements = inOrder<Placement>([
    ...[...slots].flatMap(([slot, typed]) => (typed ? replacement(text, slot, typed) : removal(text, slot))),
    ...[...lists].flatMap((list) => lastComma(text, list, slots)),
    ...appended(text, kept.at(-1), additions),
  ]);
  const splices = placements.map((each) => narrowed(text, each));
  return { raw: spliced(raw, splices), regions: regionsOf(text, placements) };
}

function placed(
  start: number,
  end: number,
  [before, after]: [string, string],
  lines: Line[],
  edit?: number,
): Placement {
  return { start, end, text: before + joined(lines) + after, typed: { edit, lines, skip: before.length } };
}

function replacement(text: string, slot: Slot, typed: Typed): Placement {
  const isMidLine = slot.kind === 'flow' || (slot.kind === 'document' && slot.isOnMarkerLine);
  const shape = isMidLine && typed.edit !== undefined ? shapeOf(typed.text) : undefined;
  if (slot.kind === 'flow' && shape === 'block')
    throw new EditRefusal(400, 'this task is an item of a list in brackets, so its text must be in braces');
  const after = slot.kind === 'flow' ? breakAfterComment(typed.text, slot.indent) : '';
  return placed(
    slot.start,
    slot.end,
    [shape === 'block' ? '\n' : '', after],
    fitted(text, slot, typed.text),
    typed.edit,
  );
}

/** A comment on the last line would swallow the comma or bracket that follows. */
function breakAfterComment(own: string, indent: number): string {
  return own.includes('#') && /(^|\s)#[^"'\n]*\n?$|\}\s+#.*\n?$/.test(own) ? `\n${' '.repeat(indent)}` : '';
}

function removal(text: string, slot: Slot): Splice[] {
  if (slot.kind === 'flow') {
    const between = matchAt(UP_TO_COMMA, text, slot.end);
    const comma = slot.end + between.length;
    if (between.includes('#')) return [cut(slot.start, slot.end), cut(comma - 1, comma)];
    const end = comma + matchAt(/[ \t]*/y, text, comma).length;
    const isAlone = text[end] === '\n' && text.slice(slot.start - slot.indent - 1, slot.start).trimEnd() === '';
    return [
      isAlone && columnOf(text, slot.start) === slot.indent
        ? cut(slot.start - slot.indent, end + 1)
        : cut(slot.start, end),
    ];
  }
  const { section } = slot;
  if (slot.kind === 'document') {
    // Directives need the marker that follows them.
    if (
      section.marker !== undefined &&
      !/^%/m.test(text.slice(lineStart(text, Math.max(section.marker - 1, 0)), section.marker))
    )
      return [cut(section.marker, section.end)];
    if (slot.isOnMarkerLine) return [cut(slot.start, slot.end)];
    // The comments at the top of a file may be about all of it.
    const header = section.start === 0 ? matchAt(/(?:[ \t]*(?:#.*)?\n)*/y, text, 0) : '';
    return [cut(section.start + header.length, section.end)];
  }
  const end = Math.min(slot.end + 1, text.length);
  // A comment above it is a heading if it tops the file, or if more tasks follow with no gap.
  const isHeading = slot.start === 0 || (end < section.end && matchAt(/ *-/y, text, end) !== '');
  const start = isHeading ? lineStart(text, slot.dash) : slot.start;
  const isAfterGap = start === section.start || text.slice(lineStart(text, start - 1), start).trim() === '';
  const gap = matchAt(BLANK_LINES, text, end).length;
  if (!isAfterGap) return [cut(start, end)];
  return [
    end + gap < text.length || start === section.start ? cut(start, end + gap) : cut(lineStart(text, start - 1), end),
  ];
}

function cut(start: number, end: number): Splice {
  return { start, end, text: '' };
}

/** JSON allows no comma after what has become the last item. */
function lastComma(text: string, list: Slot[], slots: FileEdits['slots']): Splice[] {
  const [was, is] = [list.at(-1), list.findLast((slot) => slots.get(slot) !== null)];
  if (!was || !is || was === is || matchAt(UP_TO_COMMA, text, was.end) !== '') return [];
  const comma = is.end + matchAt(UP_TO_COMMA, text, is.end).length;
  return [cut(comma - 1, comma + matchAt(/ +(?=[^\s#])/y, text, comma).length)];
}

/** As further items of the list that ends the file where they can be, and otherwise as further documents. */
function appended(text: string, last: Slot | undefined, additions: Typed[]): Placement[] {
  const shapes = additions.map((typed) => shapeOf(typed.text));
  const isOneList = last?.kind === 'flow' ? shapes.every((shape) => shape === 'flow') : !shapes.includes('other');
  const endOfLine = text === '' || text.endsWith('\n') ? '' : '\n';
  return additions.map(({ text: own, edit }, i) => {
    const texts = own.replace(/\n$/, '').split('\n');
    const linesWith = (marginOf: (line: number) => string): Line[] =>
      texts.map((each, line) => ({ text: each, margin: each === '' ? '' : marginOf(line) }));
    const margin = ' '.repeat(last?.indent ?? 0);
    if (last?.kind === 'flow' && isOneList) {
      const around: [string, string] = [',\n', breakAfterComment(own, last.indent)];
      return placed(
        last.end,
        last.end,
        around,
        linesWith(() => margin),
        edit,
      );
    }
    const before = i === 0 ? endOfLine : '';
    if (last?.kind === 'item' && last.section.end === text.length && isOneList) {
      const [edge, lead] = [' '.repeat(columnOf(text, last.dash)), texts.findIndex((each) => !/^\s*(#|$)/.test(each))];
      const gap = text.startsWith('\n\n', last.start - 2) && lineEnd(text, last.end) + 1 >= text.length ? '\n' : '';
      const lines = linesWith((line) => edge + (line < lead ? '' : line === lead ? '- ' : '  '));
      return placed(text.length, text.length, [before + gap, '\n'], lines, edit);
    }
    const isFirst = i === 0 && /^(?:[ \t]*(?:#.*)?(?:\n|$))*$/.test(text);
    const marker = isFirst || own.startsWith('---') ? '' : '---\n';
    return placed(
      text.length,
      text.length,
      [before + marker, '\n'],
      linesWith(() => ''),
      edit,
    );
  });
}

function regionsOf(text: string, placements: Placement[]): Region[] {
  const regions: Region[] = [];
  let [line, column, reached] = [1, 0, 0];
  const pass = (written: string): void => {
    const lines = written.split('\n');
    line += lines.length - 1;
    column = (lines.length > 1 ? 0 : column) + (lines.at(-1)?.length ?? 0);
  };
  for (const { start, end, text: written, typed } of placements) {
    pass(text.slice(reached, start) + written.slice(0, typed?.skip));
    if (typed?.edit !== undefined) {
      const shifts = typed.lines.map(({ margin }, i) => margin.length + (i === 0 ? column : 0));
      regions.push({ edit: typed.edit, line, shifts });
    }
    if (typed) pass(written.slice(typed.skip));
    reached = end;
  }
  return regions;
}
