import { revisionTroubles } from '../board/troubles.ts';
import type { StatusView } from '../server/status.ts';
import { shortCommit } from '../text/words.ts';
import { Client, type ClientOptions } from './client.ts';
import type { CommonOptions } from './options.ts';
import { print, printJson } from './output.ts';
import { troubleLines } from './status-report.ts';

export type ActionOptions = CommonOptions & ClientOptions;

/** Asks the runtime for it, and says what runs now. */
export async function actOnRevision(action: string, body: object, options: ActionOptions): Promise<number> {
  const reply = await new Client(options).act<Pick<StatusView, 'revision'>>(`/revision/${action}`, body);
  const { applied } = reply.revision;
  if (options.format === 'json') printJson(reply);
  else {
    const running = applied === null ? 'The files on disk are' : `${shortCommit(applied)} is`;
    print(`${running} running.`, ...troubleLines(revisionTroubles(reply.revision)));
  }
  return 0;
}
