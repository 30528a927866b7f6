/** Offsets are in text as the loader sees it: with no byte order mark, and with plain line feeds. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

export function plainText(raw: string): string {
  return raw.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

export function lineEnd(text: string, offset: number): number {
  const end = text.indexOf('\n', offset);
  return end < 0 ? text.length : end;
}

export function columnOf(text: string, offset: number): number {
  return offset - lineStart(text, offset);
}

/** What a sticky pattern matches at an offset, or nothing. */
export function matchAt(pattern: RegExp, text: string, offset: number): string {
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0] ?? '';
}

/** In the order of the text. Removals may overlap, and each then starts where the one before it ended. */
export function inOrder<T extends Splice>(splices: T[]): T[] {
  let reached = 0;
  return splices
    .toSorted((a, b) => a.start - b.start || a.end - b.end)
    .map((splice) => {
      const start = Math.max(splice.start, reached);
      return { ...splice, start, end: (reached = Math.max(splice.end, start)) };
    });
}

/** Keeps the byte order mark and each line ending outside the splices. New lines end as the first one does. */
export function spliced(raw: string, splices: Splice[]): string {
  const newline = /\r\n?|\n/.exec(raw)?.[0] ?? '\n';
  let extra = raw.startsWith('\uFEFF') ? 1 : 0;
  let pair = raw.indexOf('\r\n');
  const inRaw = (offset: number): number => {
    for (; pair >= 0 && pair < offset + extra; pair = raw.indexOf('\r\n', pair + 2)) extra++;
    return offset + extra;
  };
  let [result, reached] = ['', 0];
  for (const { start, end, text } of inOrder(splices)) {
    result += raw.slice(reached, inRaw(start)) + text.replaceAll('\n', newline);
    reached = inRaw(end);
  }
  return result + raw.slice(reached);
}

/** Without the start and the end that it would leave as they are. */
export function narrowed(whole: string, { start, end, text }: Splice): Splice {
  const most = Math.min(end - start, text.length);
  let [head, tail] = [0, 0];
  while (head < most && whole[start + head] === text[head]) head++;
  while (head + tail < most && whole[end - tail - 1] === text[text.length - tail - 1]) tail++;
  return { start: start + head, end: end - tail, text: text.slice(head, text.length - tail) };
}
