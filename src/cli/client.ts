import { existsSync, realpathSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { sep } from 'node:path';
import { text } from 'node:stream/consumers';
import { send, whyUnreachable } from '../net/send.ts';
import { defaultDataDirectories, liveAddress, readToken, type Address } from '../runtime/data-directory.ts';
import { parseOwnJson } from '../schema/data.ts';
import { UsageError } from '../text/errors.ts';
import { DAY, SECOND } from '../time/duration.ts';

export interface ClientOptions {
  directory: string;
  data?: string | undefined;
}

export class NoRuntime extends UsageError {}

/** Talks to a runtime's API. Whatever goes wrong is a {@link UsageError}. */
export const NOT_STORED =
  'warning: this is in force but not stored yet, so a restart may undo it: see "watchbill status"';

export class Client {
  readonly #url: string;
  readonly #token: string;

  constructor(options: ClientOptions) {
    const givenUrl = process.env['WATCHBILL_URL']?.replace(/\/+$/, '') || undefined;
    const local = findLocal(options, givenUrl);
    const url = givenUrl ?? local?.url;
    const token = process.env['WATCHBILL_TOKEN']?.trim() || (local && readToken(local.data));
    if (url === undefined) {
      const where = options.data === undefined ? 'on this machine' : `on the data directory ${options.data}`;
      throw new NoRuntime(`no runtime is running ${where}: start one with "watchbill run", or set WATCHBILL_URL`);
    }
    if (!/^https?:\/\//.test(url) || !URL.canParse(url))
      throw new UsageError('WATCHBILL_URL must be an http:// or https:// URL');
    if (!token) throw new UsageError(`set WATCHBILL_TOKEN to the token of the runtime at ${url}`);
    [this.#url, this.#token] = [url, token];
  }

  /** Names the person who asks, for the audit trail. */
  act<Reply>(path: string, body: object): Promise<Reply> {
    const { SUDO_USER, USER, LOGNAME } = process.env;
    return this.call('POST', path, { ...body, actor: SUDO_USER ?? USER ?? LOGNAME ?? `user ${process.getuid?.()}` });
  }

  async call<Reply>(method: 'GET' | 'POST' | 'DELETE', path: string, body?: object): Promise<Reply> {
    try {
      return parseOwnJson<Reply>(await text(await this.#request(method, path, body, 60 * SECOND)));
    } catch (error) {
      throw this.#explained(error);
    }
  }

  /** For a reply of any length. It throws if the reply is cut short. */
  async *stream(path: string): AsyncGenerator<string> {
    try {
      yield* (await this.#request('GET', path, undefined, DAY)).setEncoding('utf8');
    } catch (error) {
      throw this.#explained(error);
    }
  }

  async #request(method: string, path: string, body: object | undefined, timeout: number): Promise<IncomingMessage> {
    const url = new URL(`${this.#url}/api/v1${path}`);
    const headers = { authorization: `Bearer ${this.#token}`, ...(body && { 'content-type': 'application/json' }) };
    const response = await send(url, { method, headers, body: body && JSON.stringify(body), timeout });
    if (!/json|csv/.test(response.headers['content-type'] ?? ''))
      throw new Error(`something else answered, with status ${response.resume().statusCode}`);
    if (response.statusCode === 202) console.error(NOT_STORED);
    if (response.statusCode === 200 || response.statusCode === 202) return response;
    const { error = `the runtime answered ${response.statusCode}` } = parseOwnJson<{ error?: string }>(
      await text(response),
    );
    throw new UsageError(error);
  }

  #explained(error: unknown): UsageError {
    return error instanceof UsageError
      ? error
      : new UsageError(`cannot reach the runtime at ${this.#url}: ${whyUnreachable(error)}`);
  }
}

/** A query with `?`, of the parameters that have a value. A list gives one for each item. */
export function queryOf(parameters: Record<string, string | number | string[] | undefined>): string {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    [value ?? []].flat().map((each): [string, string] => [name, String(each)]),
  );
  return `?${new URLSearchParams(pairs).toString()}`;
}

/** A token from a data directory is only ever sent to the address that the same directory names. */
function findLocal(
  { directory, data }: ClientOptions,
  url: string | undefined,
): (Address & { data: string }) | undefined {
  const running = (data === undefined ? defaultDataDirectories() : [data]).flatMap((folder) => {
    const address = liveAddress(folder);
    return address && (url ?? address.url) === address.url ? [{ ...address, data: folder }] : [];
  });
  if (running.length < 2) return running[0];
  const here = existsSync(directory) ? realpathSync(directory) + sep : '';
  const [match, another] = running.filter(({ source }) => here.startsWith(source + sep));
  if (match && !another) return match;
  throw new UsageError(
    [
      'several runtimes are running; choose one:',
      ...running.map((each) => `  --data ${each.data}  (${each.source})`),
    ].join('\n'),
  );
}
