import { readFileSync } from 'node:fs';
import { PACKAGE_ROOT } from './package-root.ts';
import { parseOwnJson } from './schema/data.ts';

export const VERSION = parseOwnJson<{ version: string }>(
  readFileSync(new URL('package.json', PACKAGE_ROOT), 'utf8'),
).version;
