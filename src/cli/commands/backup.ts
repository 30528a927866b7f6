import { statSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { resolve } from 'node:path';
import { backUp } from '../../backup/back-up.ts';
import { UsageError } from '../../text/errors.ts';
import { plural } from '../../text/words.ts';
import { findDataDirectory } from '../find-data.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson } from '../output.ts';

interface Options extends CommonOptions {
  data?: string;
  force?: boolean;
}

export default async function backup(options: Options, name: string): Promise<number> {
  if (name === '-')
    throw new UsageError('a backup is verified as a file, so it cannot go to standard output: name a file');
  const [data, file] = [resolve(options.data ?? findDataDirectory(options.directory)), resolve(name)];
  yieldToProbes();
  await backUp(data, file, options.force ?? false);
  const bytes = statSync(file).size;
  if (options.format === 'json') printJson({ file, data, bytes });
  else print(`Backed up ${data} to ${file}: ${plural(bytes, 'byte')}, verified.`);
  return 0;
}

function yieldToProbes(): void {
  try {
    setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
  } catch {
    // It is lower already, or a sandbox forbids the call.
  }
}
