import { readFileSync } from 'node:fs';
import { PACKAGE_ROOT } from '../package-root.ts';

/** A file that ships with the package, by its path from the package's root. */
export function packagedText(path: string): string {
  return readFileSync(new URL(path, PACKAGE_ROOT), 'utf8');
}
