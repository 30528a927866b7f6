import { resolve } from 'node:path';
import { restore, type Restored } from '../../backup/restore.ts';
import { defaultDataOf, type SourceOptions } from '../../runtime/choose-source.ts';
import { UsageError } from '../../text/errors.ts';
import { listed, plural, shortCommit, someOf } from '../../text/words.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson } from '../output.ts';

interface Options extends CommonOptions, Pick<SourceOptions, 'branch' | 'path'> {
  data?: string;
}

export default async function restoreCommand(options: Options, name: string, target?: string): Promise<number> {
  // It is never guessed, since a wrong guess would replace another source's history.
  const chosen = options.data ?? (target === undefined ? undefined : defaultDataOf({ ...options, target }));
  if (chosen === undefined)
    throw new UsageError('say where to restore to: name the source as you do for "watchbill run", or pass --data');
  const [file, data] = [resolve(name), resolve(chosen)];
  const restored = await restore(file, data);
  if (options.format === 'json') printJson({ file, data, ...restored });
  else print(`Restored ${file} to ${data}.`, ...remarks(restored));
  return 0;
}

function remarks(restored: Restored): string[] {
  const { commit, replaced, unreadable, droppedMessages, openAlerts, carriedAlerts, unresolvedAlerts } = restored;
  return [
    commit !== null && `Its applied revision is ${shortCommit(commit)}.`,
    replaced !== null && `The database that was there is kept in ${replaced}.`,
    unreadable !== null &&
      `Its alerts cannot be read (${unreadable}), so close by hand any incident that was opened after the backup.`,
    carriedAlerts.length > 0 && `Its open alerts go on, and will be resolved as usual: ${someOf(carriedAlerts, 20)}.`,
    droppedMessages > 0 && `${plural(droppedMessages, 'old message')} will not be sent.`,
    openAlerts.length > 0 && `Open alerts are sent again if they are still true: ${someOf(openAlerts, 20)}.`,
    unresolvedAlerts.length > 0 &&
      `If these have recovered, nobody is told, so close their incidents by hand: ${listed(unresolvedAlerts, 'and')}.`,
  ].filter((line) => line !== false);
}
