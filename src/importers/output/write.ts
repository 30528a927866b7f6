import { existsSync, lstatSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeNewFiles, type NewFile } from '../../init/new-files.ts';
import { UsageError } from '../../text/errors.ts';
import { someOf } from '../../text/words.ts';

/** Writes none of the files if one is in the way. Even with `force`, it keeps the files that were imported. */
export function writeRepository(root: string, files: NewFile[], inputs: string[], force: boolean): void {
  const present = files.map(({ path }) => join(root, path)).filter(isTaken);
  if (present.length > 0 && !force) {
    const verb = present.length === 1 ? 'exists' : 'exist';
    throw new UsageError(`${someOf(present)} ${verb}, so nothing was written: choose another --out, or pass --force`);
  }
  const sources = new Set(
    inputs.filter((path) => existsSync(path) && !path.startsWith('/dev/')).map((path) => realpathSync(path)),
  );
  for (const path of present) {
    if (lstatSync(path).isDirectory()) throw new UsageError(`cannot write ${path}: a directory is in the way`);
    if (existsSync(path) && sources.has(realpathSync(path)))
      throw new UsageError(`cannot write ${path}: it is one of the files to import`);
  }
  for (const path of present) rmSync(path);
  writeNewFiles(root, files);
}

/** A link that leads nowhere counts too. */
function isTaken(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}
