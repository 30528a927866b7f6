import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { send, whyUnreachable } from '../../net/send.ts';
import { UsageError } from '../../text/errors.ts';
import { SECOND } from '../../time/duration.ts';
import { runJob } from '../job.ts';

interface Options {
  output: boolean;
  patience: number;
}

const LONGEST_ATTEMPT_MS = 5 * SECOND;
const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [SECOND / 2, 10 * SECOND];
/** Wider than a usable URL, so that a mistyped one is not run in place of the job. */
const MEANT_AS_URL = /^\s*\w+:\/\/|\/ping\/[0-9a-f]{32}/;

/** Whatever is wrong with the URL or the runtime, the job runs, and its exit status is ours. */
export default async function wrap({ output, patience }: Options, words: string[]): Promise<number> {
  const hasUrl = MEANT_AS_URL.test(words[0] ?? '');
  const address = (hasUrl ? words[0] : process.env['WATCHBILL_PING_URL'])?.trim() ?? '';
  const rest = words.slice(hasUrl ? 1 : 0);
  const [program, ...args] =
    rest[0] === '--' || (rest[0] === '' && rest[1] === '--') ? rest.slice(rest.indexOf('--') + 1) : rest;
  if (!program || program.startsWith('-'))
    throw new UsageError('write the options first, then the ping URL, then the job: watchbill wrap URL -- backup.sh');

  const run = randomUUID();
  const pingWith = (signal: string | number, query: Record<string, number>, body: Buffer | undefined, within: number) =>
    ping(urlOf(address, signal, { run, ...query }), body, within);
  const isUsable = /^https?:\/\//i.test(address) && URL.canParse(address);
  // The job does not wait for this, and the last ping does without it.
  const starting = isUsable && pingWith('start', {}, undefined, 0);
  const { exitCode, ms, tail } = await runJob(program, args, output);
  await starting;
  const fault = isUsable
    ? await pingWith(exitCode, { ms }, tail, patience)
    : 'give an http:// or https:// ping URL, before the job or in WATCHBILL_PING_URL';
  if (fault !== undefined) console.error(`watchbill wrap: the job's result was not reported: ${fault}`);
  return exitCode;
}

/** The signal goes in the path. After a query or a fragment it would be lost, and every ping would say success. */
function urlOf(address: string, signal: string | number, query: Record<string, string | number>): URL {
  const url = new URL(address);
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/${signal}`;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
  return url;
}

/** Tries again while that may help and `within` allows. Gives why it failed, in words that leave out the URL's key. */
async function ping(url: URL, body: Buffer | undefined, within: number): Promise<string | undefined> {
  const end = performance.now() + within;
  const request = { method: 'POST', headers: { 'content-type': 'text/plain' }, body, timeout: LONGEST_ATTEMPT_MS };
  for (let wait = FIRST_WAIT_MS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    let fault: string;
    try {
      const { statusCode: status = 0 } = (await send(url, request)).destroy();
      if (status >= 200 && status < 300) return undefined;
      fault = `${url.host} answered ${status}${status === 404 ? ', so no heartbeat has this URL' : ''}`;
      if (status !== 429 && status < 500) return fault;
    } catch (error) {
      fault = `${url.host}: ${whyUnreachable(error)}`;
    }
    if (performance.now() + wait > end) return fault;
    await sleep(wait);
  }
}
