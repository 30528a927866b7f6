import { closeSync, fsyncSync, mkdtempSync, openSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/**
 * Has `make` write a file in a private folder beside its place, and then moves it there. Even after a power cut, the
 * name never stands for half a file.
 */
export async function stage<T>(file: string, make: (staged: string) => T | Promise<T>): Promise<T> {
  const folder = mkdtempSync(`${file}.partial-`);
  try {
    const staged = join(folder, basename(file));
    const result = await make(staged);
    syncToDisk(staged);
    renameSync(staged, file);
    syncToDisk(dirname(file));
    return result;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** For a file's bytes, or a directory's names. */
export function syncToDisk(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
