import type { Core } from '../runtime/core.ts';
import { messageOf } from '../text/errors.ts';
import { putInDirectory } from './directory.ts';

/** Resolves once the file is confirmed to be stored, whole. `name` is a relative path, and is never used for other bytes. */
export type PutFile = (name: string, bytes: Buffer) => Promise<void>;

/** Undefined when the applied settings have no archive. */
export function openArchive(core: Pick<Core, 'clock' | 'data' | 'vault' | 'resolver' | 'engine'>): PutFile | undefined {
  const { directory, s3 } = core.engine.roster.settings.archive ?? {};
  if (s3) return guarded(async (name, bytes) => (await import('./s3.ts')).putInBucket(core, s3, name, bytes));
  if (directory !== undefined) return guarded((name, bytes) => putInDirectory(core.data, directory, name, bytes));
  return undefined;
}

function guarded(put: PutFile): PutFile {
  return async (name, bytes) => {
    try {
      if (!name.split('/').every((part) => /^\w[\w.-]*$/.test(part)))
        throw new Error('it is not a plain relative path');
      await put(name, bytes);
    } catch (error) {
      throw new Error(`cannot archive ${name}: ${messageOf(error)}`, { cause: error });
    }
  };
}
