import { join, resolve } from 'node:path';
import { move } from '../../backup/move.ts';
import { readToken, TOKEN_FILE } from '../../runtime/data-directory.ts';
import { plural } from '../../text/words.ts';
import { findDataDirectory } from '../find-data.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson } from '../output.ts';

interface Options extends CommonOptions {
  database: string;
  data?: string;
  name?: string;
}

export default async function migrate(options: Options): Promise<number> {
  const data = resolve(options.data ?? findDataDirectory(options.directory));
  const { place, rows } = await move(data, options.database, options.name);
  const total = Object.values(rows).reduce((sum, count) => sum + count, 0);
  if (options.format === 'json') printJson({ data, database: place, rows });
  else
    print(
      `Copied ${data} to ${place}: ${plural(total, 'row')}, counted on both sides.`,
      'Nothing is watched until a node runs. Start the first with the source and the options that the runtime had:',
      '',
      `  WATCHBILL_DATABASE=URL watchbill run SOURCE --name ${options.name ?? 'NAME'} --data ${data}`,
      '',
      'Then start the others, each with a name and a data directory of its own.',
      ...(readToken(data)
        ? [`For one admin token on all, set WATCHBILL_TOKEN to what is in ${join(data, TOKEN_FILE)}.`]
        : []),
      'The SQLite file is unchanged. Do not run it beside the cluster, since both would send alerts.',
    );
  return 0;
}
