/** An entry's text as a document of its own, and the way back. A line that is not changed gets its old bytes. */
import type { Slot } from './outline.ts';
import { columnOf } from './splice.ts';

/** `margin` is what the file has to the left of `text`. */
export interface Line {
  margin: string;
  text: string;
}

const spaces = (count: number): string => ' '.repeat(count);
const isContent = (line: string): boolean => !/^[ \t]*(#|$)/.test(line);

/** With a line break at its end. */
export function ownText(file: string, slot: Slot): string {
  return `${linesOf(file, slot)
    .map(({ text }) => text)
    .join('\n')}\n`;
}

export function joined(lines: Line[]): string {
  return lines.map(({ margin, text }) => margin + text).join('\n');
}

/** `own` as it is to stand in the slot. */
export function fitted(file: string, slot: Slot, own: string): Line[] {
  const [old, texts] = [linesOf(file, slot), own.replace(/\n$/, '').split('\n')];
  const firstContent = Math.max(texts.findIndex(isContent), 0);
  const oldLead = leadOf(file, slot);
  const sameLead = texts.slice(0, firstContent + 1).indexOf(old[oldLead]?.text ?? '');
  const lead = slot.kind !== 'item' ? oldLead : sameLead < 0 ? firstContent : sameLead;
  const dashColumn = slot.kind === 'item' ? columnOf(file, slot.dash) : 0;
  const indent = slot.kind === 'item' && sameLead < 0 ? Math.max(slot.indent, dashColumn + 2) : slot.indent;
  const usual = (text: string, isAbove: boolean, column: number): string =>
    text === '' ? '' : spaces(isAbove ? dashColumn : column);

  // Such as that of a line which was commented out at the left edge.
  const oddMargins = new Map<string, (string | undefined)[]>();
  for (const [i, { margin, text }] of [...old.entries()].toReversed()) {
    if (i === oldLead) continue;
    const margins = oddMargins.get(text) ?? [];
    margins.push(margin === usual(text, i < oldLead, slot.indent) ? undefined : margin);
    oddMargins.set(text, margins);
  }
  return texts.map((text, i) => {
    if (i !== lead) return { text, margin: oddMargins.get(text)?.pop() ?? usual(text, i < lead, indent) };
    if (slot.kind !== 'item') return { text, margin: '' };
    return { text, margin: sameLead < 0 ? `${spaces(dashColumn)}-`.padEnd(indent) : (old[oldLead]?.margin ?? '') };
  });
}

/** The line that has the dash, or that starts in the middle of one of the file's. -1 if there is none. */
function leadOf(file: string, slot: Slot): number {
  if (slot.kind === 'item') return file.slice(slot.start, slot.dash).split('\n').length - 1;
  return slot.kind === 'flow' ? 0 : -1;
}

function linesOf(file: string, slot: Slot): Line[] {
  const lead = leadOf(file, slot);
  const dashColumn = slot.kind === 'item' ? columnOf(file, slot.dash) : 0;
  return file
    .slice(slot.start, slot.end)
    .split('\n')
    .map((line, i) => {
      const width =
        i === lead && slot.kind === 'item'
          ? (/^ *-[ \t]*/.exec(line)?.[0].length ?? 0)
          : Math.min(line.search(/[^ ]|$/), i < lead ? dashColumn : slot.indent);
      return { margin: line.slice(0, width), text: line.slice(width) };
    });
}
