import type { LinkView } from '../../server/session.ts';
import { printable } from '../../text/words.ts';
import { Client, type ClientOptions } from '../client.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson } from '../output.ts';

/** The link alone goes to stdout, to be handed to a browser. */
export default async function open(options: CommonOptions & ClientOptions): Promise<number> {
  const view = await new Client(options).call<LinkView>('POST', '/session/link', {});
  if (options.format === 'json') printJson(view);
  else {
    console.error(`This link signs one browser in as ${view.role}, until ${view.expiresAt}:`);
    print(printable(view.link));
  }
  return 0;
}
