import { randomBytes } from 'node:crypto';
import { lstat, mkdir, open, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { codeOf } from '../text/errors.ts';

/** Resolves once the file would outlast a power cut. Under its name there is never a part of it. */
export async function putInDirectory(data: string, directory: string, name: string, bytes: Buffer): Promise<void> {
  const [root, path] = isAbsolute(directory) ? [directory, name] : [data, join(directory, name)];
  const found = await stat(root).catch((error: unknown) =>
    codeOf(error) === 'ENOENT' ? undefined : Promise.reject(error),
  );
  if (!found) throw new Error(`${root} does not exist: create it, or mount its disk`);
  if (!found.isDirectory()) throw new Error(`${root} is not a directory`);

  let folder = root;
  for (const part of path.split(sep).slice(0, -1)) await makeFolder((folder = join(folder, part)));
  const temporary = join(folder, `.${basename(path)}.${randomBytes(6).toString('hex')}.tmp`);
  try {
    await writeFile(temporary, bytes, { mode: 0o600, flag: 'wx', flush: true });
    await rename(temporary, join(root, path));
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    throw error;
  }
  await sync(folder);
}

/** One level at a time, so that a disk that has just gone away is not replaced by a folder. */
async function makeFolder(folder: string): Promise<void> {
  await mkdir(folder, { mode: 0o700 }).catch((error: unknown) => codeOf(error) === 'EEXIST' || Promise.reject(error));
  if (!(await lstat(folder)).isDirectory()) throw new Error(`${folder} is a file or a link, not a directory`);
  // Also when it was there: whoever made it may not have come this far.
  await sync(dirname(folder));
}

async function sync(folder: string): Promise<void> {
  const handle = await open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}
