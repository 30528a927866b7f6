import { existsSync } from 'node:fs';

/** The folder that holds `package.json`. It is searched for, since the build moves this module to another depth. */
export const PACKAGE_ROOT = rootAround(new URL('.', import.meta.url));

function rootAround(folder: URL): URL {
  if (existsSync(new URL('package.json', folder))) return folder;
  const parent = new URL('..', folder);
  if (parent.href === folder.href) throw new Error(`there is no package.json above ${import.meta.url}`);
  return rootAround(parent);
}
