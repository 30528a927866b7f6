import { existsSync, realpathSync } from 'node:fs';
import { join, sep } from 'node:path';
import {
  DATABASE_FILE,
  defaultDataDirectories,
  defaultDataDirectory,
  liveAddress,
  stateHome,
} from '../runtime/data-directory.ts';
import { NODE_FILE } from '../runtime/node-mark.ts';
import { UsageError } from '../text/errors.ts';

/** That of the runtime which other commands would talk to, or with none running, that of a stopped one. */
export function findDataDirectory(configDirectory: string): string {
  const all = defaultDataDirectories()
    .filter((data) => [DATABASE_FILE, NODE_FILE].some((name) => existsSync(join(data, name))))
    .map((data) => ({ data, address: liveAddress(data) }));
  const url = process.env['WATCHBILL_URL']?.replace(/\/+$/, '') || undefined;
  const running = all.filter(({ address }) => address && (url ?? address.url) === address.url);
  if (url !== undefined && running.length === 0)
    throw new UsageError('WATCHBILL_URL names no runtime whose data is here: go to its machine, or pass --data');
  const candidates = running.length > 0 ? running : all;
  if (candidates.length === 0) throw new UsageError(`there is no data directory in ${stateHome()}: pass --data`);

  const here = existsSync(configDirectory) ? realpathSync(configDirectory) : '';
  const isHere = ({ data, address }: (typeof all)[number]): boolean =>
    address ? (here + sep).startsWith(address.source + sep) : data === defaultDataDirectory(here, '');
  const [match, another] = candidates.length === 1 ? candidates : candidates.filter(isHere);
  if (match && !another) return match.data;
  const choices = candidates.map(({ data }) => `  --data ${data}`);
  throw new UsageError(['there are several data directories; choose one:', ...choices].join('\n'));
}
