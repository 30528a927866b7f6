import { extname, relative, sep } from 'node:path';
import type { FSWatcher } from 'chokidar';
import { CONFIG_ROOTS, isYamlName } from '../config/files.ts';
import type { Snapshot, Source, Tip } from './source.ts';
import { watchPaths } from './watch.ts';

/** An editor's save or a checkout is many events, and the files are half-written in between. */
const QUIET_MS = 100;

/** Follows the files on disk, committed or not. */
export class WorktreeSource implements Source {
  readonly location: string;
  readonly branch = null;
  #watcher: FSWatcher | undefined;
  #quiet: NodeJS.Timeout | undefined;

  constructor(directory: string) {
    this.location = directory;
  }

  get tip(): Tip {
    return { kind: 'directory', directory: this.location };
  }

  head(): Promise<Snapshot> {
    return Promise.resolve({ kind: 'directory', directory: this.location });
  }

  async watch(onHint: () => void): Promise<void> {
    const isConfig = (path: string): boolean =>
      CONFIG_ROOTS.includes(relative(this.location, path).split(sep)[0] ?? '');
    // A ConfigMap swaps its `..data` link, which shows only as a raw event on the directory.
    this.#watcher = await watchPaths(this.location, isConfig, (name) => {
      // A log beside the config is written all the time, and would put the reload off for ever.
      if (extname(name) !== '' && !isYamlName(name) && !name.startsWith('..')) return;
      clearTimeout(this.#quiet);
      this.#quiet = setTimeout(onHint, QUIET_MS);
    });
  }

  unapplied(): Promise<string[]> {
    return Promise.resolve([]);
  }

  async close(): Promise<void> {
    await this.#watcher?.close();
    clearTimeout(this.#quiet);
  }
}
