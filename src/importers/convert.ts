import { resolve } from 'node:path';
import { isYamlName } from '../config/files.ts';
import { findingText } from '../config/finding.ts';
import type { NewFile } from '../init/new-files.ts';
import { UsageError } from '../text/errors.ts';
import { listed } from '../text/words.ts';
import { withoutCredentials } from './credentials.ts';
import { Draft, type Note, type Skipped } from './draft.ts';
import { groupsOf } from './groups.ts';
import { placeText, Unsupported, type Hints, type Importer } from './importer.ts';
import { repositoryOf } from './output/repository.ts';
import { IMPORTERS, type Format } from './registry.ts';
import type { Secret } from './secrets.ts';
import { loadFiles } from './vet.ts';

export interface Conversion {
  title: string;
  imported: number;
  skipped: Skipped[];
  notes: string[];
  secrets: Secret[];
  /** None when nothing could be imported. */
  files: NewFile[];
}

/** Reads the files and nothing else: it writes no file and contacts no host. Their order does not matter. */
export async function convert(format: Format, paths: string[], hints: Hints = {}): Promise<Conversion> {
  const importer: Importer = (await IMPORTERS[format]()).default;
  const draft = new Draft(hints);
  const distinct = [...new Map(paths.map((path) => [resolve(path), path])).values()];
  try {
    await importer.read(distinct.toSorted(), draft);
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    throw new UsageError(`${placeText(error.place ?? { file: listed(paths, 'and') })}: ${error.message}`);
  }
  for (const name of draft.secrets.needless)
    draft.note(undefined, `--var ${name} is not used: no file has that variable`);
  if (draft.channels.size === 0 && draft.checks.length > 0)
    draft.note(undefined, 'no channel was imported, so alerts reach nobody until you add one to watchbill.yaml');
  if (hints.owner ?? hints.backup)
    draft.note(undefined, 'under people in watchbill.yaml, say which channels reach each owner');

  const files = draft.checks.length > 0 ? repositoryOf(draft, format) : [];
  const [finding] = loadFiles(files.filter(({ path }) => isYamlName(path))).findings;
  if (finding) throw new UsageError(`the result would not be valid, so nothing was written: ${findingText(finding)}`);
  return {
    title: importer.title,
    imported: draft.checks.length,
    skipped: draft.skipped,
    notes: noteLines(draft.notes),
    secrets: draft.secrets.used,
    files,
  };
}

/** What is said of several places in a file is said once, with all of them. */
function noteLines(notes: Note[]): string[] {
  return groupsOf(notes, ({ place, text }) => `${place?.file}\0${text}`).map((group) => {
    const { place, text = '' } = group[0] ?? {};
    if (!place) return withoutCredentials(text);
    const spots = [...new Set(group.flatMap((note) => note.place?.line ?? note.place?.row ?? []))];
    const separator = spots.length === 0 ? '' : place.line === undefined ? ', ' : ':';
    return `${place.file}${separator}${spots.join(', ')}: ${withoutCredentials(text)}`;
  });
}
