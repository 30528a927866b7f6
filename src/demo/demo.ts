import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino, type Logger } from 'pino';
import type { Message } from '../alerts/message.ts';
import { Client } from '../cli/client.ts';
import { colors, print } from '../cli/output.ts';
import { shellWord } from '../init/shell.ts';
import type { Endpoint } from '../net/tcp.ts';
import { TOKEN_FILE } from '../runtime/data-directory.ts';
import type { Runtime } from '../runtime/premises.ts';
import { startRuntime } from '../runtime/runtime.ts';
import { parseOwnJson } from '../schema/data.ts';
import type { LinkView } from '../server/session.ts';
import { printable } from '../text/words.ts';
import { MINUTE, SECOND } from '../time/duration.ts';
import { demoFiles } from './config.ts';
import { DemoRepository } from './repository.ts';
import { startServices, type Services } from './services.ts';
import { tellStory } from './story.ts';

export interface DemoOptions {
  listen: Endpoint;
  quick?: boolean;
}

/** Runs until the signal, or with `quick` to the end of the story, and leaves nothing behind. */
export async function runDemo({ listen, quick: isQuick = false }: DemoOptions, signal: AbortSignal): Promise<void> {
  forgetUserSettings();
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'watchbill-demo-')));
  const [repository, data] = [new DemoRepository(join(folder, 'config')), join(folder, 'data')];
  const messages: Message[] = [];
  let [services, runtime]: [Services?, Runtime?] = [];
  let isTelling = true;
  try {
    services = await startServices((message) => {
      printMessage(message);
      if (isTelling) messages.push(message);
    });
    await repository.create(demoFiles(services.addresses, Date.now()), 'Watch the shop');
    runtime = await startRuntime({
      target: repository.directory,
      data,
      listen,
      poll: 2 * SECOND,
      threads: 1,
      deadManEvery: MINUTE,
      deadMan: undefined,
      signInLink: 'none',
      token: undefined,
      hookSecret: undefined,
      forgeToken: undefined,
      log: revisionLog(() => !isTelling),
    });
    const client = new Client({ directory: repository.directory, data });
    const { link } = await client.call<LinkView>('POST', '/session/link', {});
    const { origin } = new URL(link);
    print(`Dashboard:   ${colors.bold(link)}`, `Status page: ${origin}/status`);

    await tellStory({ repository, services, client, messages, isQuick, signal });
    isTelling = false;
    if (isQuick) return;
    print(...invitation(repository.directory, data, origin));
    if (!signal.aborted) await once(signal, 'abort');
  } catch (error) {
    // A Ctrl-C also ends any git that is running.
    if (!signal.aborted) throw error;
  } finally {
    await runtime?.stop();
    services?.close();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** So that neither the demo nor a commit to it can reach a real runtime, secret or repository. */
function forgetUserSettings(): void {
  for (const name of Object.keys(process.env)) if (/^(WATCHBILL|GIT)_/.test(name)) delete process.env[name];
  Object.assign(process.env, { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' });
}

function printMessage({ text }: Message): void {
  print(...text.split('\n').map((line, i) => `   ${colors.dim(i === 0 ? 'pager |' : '      |')} ${printable(line)}`));
}

/** Of all that the runtime logs, it shows that a commit was applied. The pager tells the rest. */
function revisionLog(isWanted: () => boolean): Logger {
  const write = (line: string): void => {
    const { event, msg } = parseOwnJson<{ event?: string; msg: string }>(line);
    if (event === 'revision.applied' && isWanted()) print(`   ${msg}`);
  };
  return pino({}, { write });
}

function invitation(directory: string, data: string, url: string): string[] {
  return [
    '',
    `${colors.bold('Your turn.')} Commit to this repository, and watch here and on the dashboard. In another terminal:`,
    '',
    `   cd ${shellWord(directory)}`,
    `   export WATCHBILL_URL=${shellWord(url)} WATCHBILL_TOKEN="$(cat ${shellWord(join(data, TOKEN_FILE))})"`,
    '   watchbill status    # or: explain checkout-api, lint, open (for a new sign-in link)',
    '',
    'Ctrl-C stops the demo, and deletes the repository and its data.',
  ];
}
