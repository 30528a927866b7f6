/** What the demo does to its repository, and says of it. It says that something happened only once it has seen it. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Message } from '../alerts/message.ts';
import type { Client } from '../cli/client.ts';
import { colors, print } from '../cli/output.ts';
import type { StatusView } from '../server/status.ts';
import type { TaskView } from '../server/task-view.ts';
import { UsageError } from '../text/errors.ts';
import { plural, shortCommit } from '../text/words.ts';
import { SECOND } from '../time/duration.ts';
import { CHECKOUT_TASK, JOB_TASK, SHOP_FILE } from './config.ts';
import type { DemoRepository } from './repository.ts';
import type { Services } from './services.ts';

export interface Stage {
  repository: DemoRepository;
  services: Services;
  client: Client;
  /** Those that the receiver has had so far. */
  messages: Message[];
  isQuick: boolean;
  signal: AbortSignal;
}

const LOOK_EVERY_MS = 100;
/** Half a minute of them. They are counted, so that a laptop's sleep fails no step. */
const MOST_LOOKS = 300;

export async function tellStory({ repository, services, client, messages, isQuick, signal }: Stage): Promise<void> {
  const pause = (seconds: number): Promise<void> => sleep(isQuick ? 0 : seconds * SECOND, undefined, { signal });
  const status = (): Promise<StatusView> => client.call('GET', '/status');
  const until = async (what: string, hasHappened: () => boolean | Promise<boolean>): Promise<void> => {
    for (let looks = 1; !(await hasHappened()); looks++) {
      if (looks === MOST_LOOKS) throw new UsageError(`the demo waited in vain for ${what}`);
      await sleep(LOOK_EVERY_MS, undefined, { signal });
    }
  };
  const isApplied = (commit: string) => async () => (await status()).revision.applied === commit;
  const isAllUp = async (): Promise<boolean> => status().then(({ tasks }) => tasks.up === tasks.total);
  const alerts = () =>
    messages.flatMap((message) => message.alerts).filter(({ task, monitor }) => task === CHECKOUT_TASK && !monitor);

  await until('the first revision', async () => (await status()).revision.applied !== null);
  services.startJob((await client.call<TaskView>('GET', `/tasks/${JOB_TASK}`)).pingUrl ?? '');
  await until('every task to be up', isAllUp);
  const { tasks, revision } = await status();
  step(1, `${plural(tasks.total, 'task')} from commit ${named(revision.applied)} watch an imaginary shop. All are up.`);
  await pause(15);

  const typo = await repository.replace(SHOP_FILE, 'every: 10s', 'evrey: 5s', 'Try an order more often');
  step(2, `Commit ${named(typo)} has a typo in it.`);
  await until('the rejection', () => messages.some(({ text }) => text.includes(`rejected ${shortCommit(typo)}`)));
  const during = await status();
  say(
    `Nothing of it is applied, and ${plural(during.tasks.up, 'task')} of ${named(during.revision.applied)} are still up.`,
  );
  await pause(12);

  await until('the revert of the typo', isApplied(await repository.revert(typo)));
  const bad = await repository.replace(SHOP_FILE, '/checkout/health', '/checkout/v2/health', 'Use the v2 health page');
  step(3, `The typo is reverted. Commit ${named(bad)} is valid, but points a check at a page that does not exist.`);
  await until('the page', () => alerts().some(({ change }) => change?.commit === bad));
  say('The page names the commit that came just before the failure.');
  await pause(18);

  const mended = await repository.revert(bad);
  step(4, `"git revert ${shortCommit(bad)}" makes commit ${named(mended)}. That is the whole rollback.`);
  await until('the recovery', () => alerts().some(({ resolution }) => resolution === 'recovered'));
  await until('every task to be up again', isAllUp);
  say('All are up again.');
}

function step(number: number, words: string): void {
  print('', `${colors.bold(`${number}.`)} ${words}`);
}

function say(words: string): void {
  print(`   ${words}`);
}

function named(commit: string | null): string {
  return colors.cyan(shortCommit(commit ?? ''));
}
