/** Ways to put one task back as it was, by editing text. The caller takes the first that changes nothing else. */
import { isMap as isYamlMap, isSeq, parseAllDocuments, stringify } from 'yaml';
import type { LoadedTask } from '../config/load-tasks.ts';
import { probes } from '../probes/registry.ts';
import { isMap, mapStrings, type DataMap } from '../schema/data.ts';

/** New text by path, with plain line feeds. Null deletes the file. */
export type Edits = Map<string, string | null>;

export interface TaskVersions {
  /** Undefined where the task does not exist. */
  now: LoadedTask | undefined;
  old: LoadedTask | undefined;
  /** The text, as it is now, of the file that the task was in. */
  oldFileNow: string | undefined;
  defaults: DataMap | undefined;
}

interface Span {
  start: number;
  end: number;
  indent: number;
  isOnlyEntry: boolean;
}

export function* waysToRestore({ now, old, oldFileNow, defaults }: TaskVersions): Generator<Edits> {
  if (!old) {
    if (now) yield new Map([[now.file, without(now)]]);
    return;
  }
  // The old file comes back whole only where no other task's comments or tests would go back with it.
  const isFileRestorable = now
    ? spanOf(now).isOnlyEntry && spanOf(old).isOnlyEntry
    : (oldFileNow ?? '').replace(/\s/g, '') === (without(old) ?? '').replace(/\s/g, '');
  if (isFileRestorable) yield new Map([[(now ?? old).file, textOf(old)]]);

  const span = spanOf(old);
  const asWritten = textOf(old)
    .slice(span.start, span.end)
    .replaceAll(new RegExp(`\n {1,${Math.max(span.indent, 1)}}`, 'g'), (indent) => (span.indent ? '\n' : indent));
  // A template, a var or an anchor has changed since, so the old text no longer means what it did.
  const spelledOut = standalone(old, defaults);
  for (const text of [asWritten, stringify(spelledOut, { lineWidth: 0 }).trimEnd(), JSON.stringify(spelledOut)]) {
    if (now) {
      const { start, end, indent } = spanOf(now);
      yield new Map([
        [
          now.file,
          textOf(now).slice(0, start) + text.replaceAll(/\n(?=.)/g, `\n${' '.repeat(indent)}`) + textOf(now).slice(end),
        ],
      ]);
    } else yield new Map([[old.file, `${oldFileNow?.trim() ? `${oldFileNow.trimEnd()}\n---\n` : ''}${text}\n`]]);
  }
}

function textOf({ layers }: LoadedTask): string {
  return layers[0].source.text;
}

function spanOf(task: LoadedTask): Span {
  const text = textOf(task);
  const [start] = task.layers[0].find([]).marks;
  const entries = parseAllDocuments(text)
    .flatMap(({ contents }) => (isSeq(contents) ? contents.items : [contents]))
    .filter((node) => isYamlMap(node));
  const node = entries.find(({ range }) => range[0] === start);
  const end = start + text.slice(start, node?.range[1] ?? start).trimEnd().length;
  return { start, end, indent: start - text.lastIndexOf('\n', start - 1) - 1, isOnlyEntry: entries.length === 1 };
}

function without(task: LoadedTask): string | null {
  const { start, end, indent, isOnlyEntry } = spanOf(task);
  if (isOnlyEntry) return null;
  const text = textOf(task);
  const isOnOwnLines = /^\s*(- +)?$/.test(text.slice(start - indent, start));
  const rest = text.slice(end).replace(isOnOwnLines ? /^.*\n?/ : /^\s*,/, '');
  return text.slice(0, isOnOwnLines ? start - indent : start) + rest;
}

/** The resolved task, with a null for each default that it did not have. */
function standalone({ spec }: LoadedTask, defaults: DataMap = {}): DataMap {
  const { id, scripts: _scripts, ...rest } = spec;
  const fields = Object.entries(rest).map(([name, value]) => {
    const keepsReferences = name === 'fallback' || probes.names.includes(name);
    return [name, keepsReferences ? value : mapStrings(value, (text) => text.replaceAll('${{', () => '$${{'))] as const;
  });
  return unsetting(defaults, { id, ...Object.fromEntries(fields) });
}

function unsetting(inherited: DataMap, own: DataMap): DataMap {
  const result = { ...own };
  for (const [key, value] of Object.entries(inherited)) {
    const mine = own[key];
    if (mine === undefined && !key.startsWith('x-')) result[key] = null;
    else if (isMap(value) && isMap(mine)) result[key] = unsetting(value, mine);
  }
  return result;
}
