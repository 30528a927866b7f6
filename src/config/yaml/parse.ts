import { Composer, isSeq, type Document } from 'yaml';
import { expandedTooFar, LARGEST_EXPANDED_FILE, LimitError } from '../limits.ts';
import type { SourceText } from '../source-text.ts';
import { markAt, type Marks } from './marks.ts';
import type { Entry, ParsedFile } from './parsed-file.ts';
import { explainFaults, faultOf, type SyntaxFault } from './syntax-faults.ts';
import { tokens } from './tokens.ts';
import { ValueReader } from './values.ts';

// Duplicate keys are found by ValueReader: the library's check takes quadratic time.
export const YAML_OPTIONS = { schema: 'core', stringKeys: true, uniqueKeys: false, resolveKnownTags: false } as const;

/** Each document is an entry, or each of its items when it is a list. Never throws on bad input. */
export function parseYaml(source: SourceText): ParsedFile {
  const parsed: ParsedFile = { entries: [], faults: [] };
  const composer = new Composer(YAML_OPTIONS);
  const progress = { offset: 0 };
  let reader: ValueReader | undefined;
  let weight = 0;
  try {
    for (const document of composer.compose(tokens(source.text, progress))) {
      reader = new ValueReader();
      const { value, marks, weight: documentWeight } = reader.read(document.contents);
      if ((weight += documentWeight) > LARGEST_EXPANDED_FILE) throw expandedTooFar('the file', LARGEST_EXPANDED_FILE);
      const faults = explainFaults([...reader.faults, ...document.errors.map(faultOf)], source);
      for (const fault of faults) parsed.faults.push(fault);
      for (const entry of entriesOf(document, value, marks, faults)) parsed.entries.push(entry);
      reader = undefined;
    }
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    const { offset } = reader ?? progress;
    return { entries: [], faults: [{ offset, message: error.message, local: false, rule: 'config/limit' }] };
  }
  return parsed;
}

/** Leaves out entries that a syntax fault may have reshaped, since findings about them would mislead. */
function entriesOf(document: Document.Parsed, value: unknown, marks: Marks, faults: SyntaxFault[]): Entry[] {
  const items: unknown[] = Array.isArray(value) ? value : [value];
  const starts = isSeq(document.contents) ? document.contents.items.map((item) => item.range[0]) : [];
  let next = 0;
  return items.flatMap((item, i) => {
    const first = next;
    while ((faults[next]?.offset ?? Infinity) < (starts[i + 1] ?? Infinity)) next++;
    const own = faults.slice(first, next);
    if (item === null || own.some((fault) => !fault.local)) return [];
    const itemMarks = Array.isArray(value) ? markAt(marks, i) : marks;
    return [{ value: item, marks: JSON.stringify(itemMarks), listed: Array.isArray(value), damaged: own.length > 0 }];
  });
}
