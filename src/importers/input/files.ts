import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { isYamlName } from '../../config/files.ts';
import { LARGEST_FILE } from '../../config/limits.ts';
import { SourceText } from '../../config/source-text.ts';
import type { Marks } from '../../config/yaml/marks.ts';
import { parseYaml } from '../../config/yaml/parse.ts';
import { parseOwnJson } from '../../schema/data.ts';
import { TOO_LARGE } from '../../source/refusals.ts';
import { codeOf, messageOf, UsageError } from '../../text/errors.ts';
import { withoutCredentials } from '../credentials.ts';
import { Field } from './field.ts';

const MOST_FAULTS = 5;
const FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a directory; name the files in it',
  EACCES: 'permission is denied',
};

export function cannotRead(path: string, error: unknown): UsageError {
  return new UsageError(`cannot read ${path}: ${FAULTS[codeOf(error) ?? ''] ?? messageOf(error)}`);
}

export function readText(path: string): string {
  let bytes: Buffer | undefined;
  try {
    if (statSync(path).size <= LARGEST_FILE) bytes = readFileSync(path);
  } catch (error) {
    throw cannotRead(path, error);
  }
  // A pipe has no size until it is read.
  if (!bytes || bytes.length > LARGEST_FILE) throw new UsageError(`${path}: ${TOO_LARGE}`);
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new UsageError(`${path}: the file is not UTF-8 text; save it as UTF-8`);
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
}

/** Each document of a YAML or JSON file, or each item of one that is a list. */
export function readDocuments(path: string, text = readText(path)): Field[] {
  // yq writes this tag before each merge key. It changes nothing, and the reader refuses it.
  const source = new SourceText(path, text.replace(/^([ \t-]*)!!merge (?=<<:)/gm, '$1'));
  const { entries, faults } = parseYaml(source);
  // The first fault may only follow from a later one, as it does from a tab.
  const lines = faults
    .slice(0, MOST_FAULTS)
    .map(({ offset, message }) => `${path}:${source.placeOf(offset).line}: ${message}`);
  if (lines.length > 0) throw new UsageError(lines.map(withoutCredentials).join('\n'));
  const locate = (offset: number) => ({ file: path, line: source.placeOf(offset).line });
  return entries.map(({ value, marks }) => new Field(value, locate, parseOwnJson<Marks>(marks)));
}

/** The same, but a Kubernetes ConfigMap gives the files in it, and a Helm chart's values give what is under `config`. */
export function readConfigs(path: string, text = readText(path)): Field[] {
  return readDocuments(path, text).flatMap((document) => {
    if (!document.isMap) return [document];
    if (document.get('kind').value !== 'ConfigMap')
      return document.get('config').isMap ? [document, document.get('config')] : [document];
    return document
      .get('data')
      .entries()
      .filter(([name]) => isYamlName(name))
      // Blank lines stand in for what is above the block, so that places are those of the whole file.
      .flatMap(([, file]) => readDocuments(path, '\n'.repeat(file.place.line ?? 0) + (file.text() ?? '')));
  });
}
