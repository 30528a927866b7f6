/** The targets of a scrape job, before relabelling. */
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { escapeRegex } from '../cel.ts';
import type { Draft } from '../draft.ts';
import type { Place } from '../importer.ts';
import type { Field } from '../input/field.ts';
import { cannotRead, readDocuments } from '../input/files.ts';

export interface Target {
  address: string;
  labels: [string, string][];
  place: Place;
}

/** `named` are the files on the command line, and `used` gains those that the job reads. */
export function targetsOf(job: Field, named: Map<string, Field[]>, used: Set<string>, draft: Draft): Target[] {
  const name = `job ${job.get('job_name').text()}`;
  for (const [key, field] of job.entries())
    if (key.endsWith('_sd_configs') && key !== 'file_sd_configs' && field.isSet)
      draft.skip(
        name,
        field.place,
        `${key} finds its targets at run time; list them in static_configs, or in a matrix`,
      );

  const patterns = job
    .get('file_sd_configs')
    .items()
    .flatMap((config) => config.get('files').items());
  const discovered = patterns.flatMap((pattern) => {
    const paths = filesMatching(pattern, [...named.keys()]);
    if (paths.length === 0) draft.skip(name, pattern.place, `its targets are in ${pattern.text()}: name that file too`);
    else draft.note(pattern.place, 'the targets in these files were read once, and later changes are not followed');
    return paths.flatMap((path) => {
      used.add(path);
      const groups = named.get(path) ?? readDocuments(path);
      return groups.flatMap((group) => targetsIn(group, [['__meta_filepath', path]]));
    });
  });
  return [
    ...job
      .get('static_configs')
      .items()
      .flatMap((group) => targetsIn(group)),
    ...discovered,
  ];
}

function targetsIn(group: Field, more: [string, string][] = []): Target[] {
  const labels = [...more, ...Object.entries(group.get('labels').textMap())];
  return group
    .get('targets')
    .items()
    .map((target) => ({ address: target.text() ?? '', labels, place: target.place }));
}

/** A path often holds only inside a container, so a file on the command line is matched by the end of its path. */
function filesMatching(pattern: Field, named: string[]): string[] {
  const written = pattern.required();
  const glob = new RegExp(
    `^${escapeRegex(basename(written))
      .replace(/(\\\*)+/, '.*')
      .replaceAll('\\?', '.')}$`,
  );
  const isTargetFile = (path: string): boolean => glob.test(basename(path)) && /\.(json|ya?ml)$/i.test(path);
  const candidates = named.filter((path) => isTargetFile(path) && path !== pattern.place.file);
  const inFolder = candidates.filter((path) => basename(dirname(resolve(path))) === basename(dirname(written)));
  if (inFolder.length > 0) return inFolder;
  const folder = written.startsWith('/') ? dirname(written) : join(dirname(pattern.place.file), dirname(written));
  try {
    const onDisk = existsSync(folder) ? readdirSync(folder).filter(isTargetFile).toSorted() : [];
    const asNamed = (path: string) => named.find((each) => resolve(each) === resolve(path)) ?? path;
    return onDisk.length > 0 ? onDisk.map((name) => asNamed(join(folder, name))) : candidates;
  } catch (error) {
    throw cannotRead(folder, error);
  }
}
