import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from './files.ts';

/**
 * Finds what code is loaded by the processes that are given `env`. Once they have ended, `read` gives a text for each
 * thread that names its files, and the sources that the build says that it put into them.
 */
export function loadedCode() {
  const reports = scratch();
  const sourcesIn = (url) => readFileSync(new URL(url), 'utf8').match(/^\/\/ \S+$/gm) ?? [];
  const read = () =>
    readdirSync(reports).map((name) =>
      JSON.parse(readFileSync(join(reports, name), 'utf8'))
        .result.flatMap(({ url }) => (url.startsWith('file:') ? [url, ...sourcesIn(url)] : []))
        .join('\n'),
    );
  return { env: { NODE_V8_COVERAGE: reports }, read };
}
