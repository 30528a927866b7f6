/** Keeps a large config's parsed files between commands, since parsing YAML is most of the time that they take. */
import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { ReadFile } from '../config/read-file.ts';
import { PACKAGE_ROOT } from '../package-root.ts';
import { parseOwnJson } from '../schema/data.ts';
import { KiB } from '../text/size.ts';
import { VERSION } from '../version.ts';

/** Less text than this parses sooner than the cache is written. */
const WORTH_WRITING = 128 * KiB;

type Parsed = ReadonlyMap<string, ReadFile>;

interface Stored {
  parser: string;
  files: [blob: string, file: ReadFile][];
}

export class ParseCache {
  readonly files: Parsed = new Map();
  readonly #file: string;

  constructor(configDirectory: string) {
    const home = process.env['XDG_CACHE_HOME'] || join(homedir(), '.cache');
    this.#file = join(
      home,
      'watchbill',
      `${createHash('sha256').update(configDirectory).digest('hex').slice(0, 20)}.json`,
    );
    try {
      const stored = parseOwnJson<Stored>(readFileSync(this.#file, 'utf8'));
      if (stored.parser === parserId()) this.files = new Map(stored.files);
    } catch {
      // With no cache, or a damaged one, the files are parsed.
    }
  }

  update(parsed: Parsed): void {
    const missed = [...parsed].reduce((size, [blob, { text }]) => size + (this.files.has(blob) ? 0 : text.length), 0);
    if (missed < WORTH_WRITING) return;
    try {
      const unfinished = `${this.#file}.${randomUUID()}`;
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      writeFileSync(unfinished, JSON.stringify({ parser: parserId(), files: [...parsed] } satisfies Stored));
      renameSync(unfinished, this.#file);
    } catch {
      // A home that cannot be written only makes the next command slower.
    }
  }
}

/** Changes with the code, also between two builds of one version, since a chunk is named for the hash of its content. */
function parserId(): string {
  const chunks = readdirSync(new URL('dist/chunks/', PACKAGE_ROOT));
  return createHash('sha256').update(VERSION).update(chunks.join()).digest('hex');
}
