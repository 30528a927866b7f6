/** Requests to receivers, and what their answers mean. */
import { parseUrl } from '../net/http-connection.ts';
import { exchange, headerText, requestHeaders, type ResponseHead } from '../net/http-exchange.ts';
import { PROXY_SCHEMES, WEB_SCHEMES, type ConnectionSpec } from '../net/options.ts';
import type { Network } from '../net/tcp.ts';
import { isMap, type DataMap } from '../schema/data.ts';
import { SECOND } from '../time/duration.ts';
import { Refusal } from './channel.ts';

export interface Outgoing extends Omit<ConnectionSpec, 'url'> {
  url: string | URL;
  method?: string | undefined;
  contentType?: string | undefined;
  body: string | Buffer | undefined;
  /** Which answers have a body worth waiting for. */
  reads: 'none' | 'refusals' | 'all';
}

export interface Answer {
  status: number;
  isOk: boolean;
  text: string;
  /** Empty unless the body is a JSON object. */
  json: DataMap;
  retryAfterMs: number | undefined;
  /** By its name in lower case. */
  header(name: string): string | undefined;
}

const LARGEST_ANSWER = 1024 * 1024;
const LONGEST_QUOTE = 400;

export async function request(outgoing: Outgoing, network: Network): Promise<Answer> {
  const { url, proxy, tls, method = 'POST', contentType = 'application/json', headers, body, reads } = outgoing;
  let refused: ResponseHead | undefined;
  const use = (head: ResponseHead): 'keep' | 'ignore' => {
    if (head.status >= 300) refused = head;
    return reads === 'all' || (reads === 'refusals' && refused) ? 'keep' : 'ignore';
  };
  const response = await exchange(
    {
      url: typeof url === 'string' ? parseUrl('url', url, WEB_SCHEMES) : url,
      proxy: proxy === undefined ? undefined : parseUrl('proxy', proxy, PROXY_SCHEMES),
      tls,
      method,
      headers: requestHeaders({ 'Content-Type': body === undefined ? undefined : contentType }, headers),
      body,
    },
    { use, limit: LARGEST_ANSWER },
    network,
    // A refusal's status and wait count even when its body cannot be read.
  ).catch((error: unknown) => (refused ? { ...refused, chunks: [] } : Promise.reject(error)));
  const text = Buffer.concat(response.chunks).toString();
  const header = (name: string): string | undefined => headerText(response, name);
  const retryAfterMs = parseRetryAfter(header('retry-after'));
  return { status: response.status, isOk: response.status < 300, text, json: parseMap(text), retryAfterMs, header };
}

/** `path` goes after the base's own, unless that already ends with it. */
export function urlOf(base: string, path = ''): URL {
  const url = parseUrl('url', base, WEB_SCHEMES);
  if (!url.pathname.endsWith(path)) url.pathname = url.pathname.replace(/\/$/, '') + path;
  return url;
}

export function asForm(values: Record<string, string>): { contentType: string; body: string } {
  return { contentType: 'application/x-www-form-urlencoded', body: new URLSearchParams(values).toString() };
}

/** A 500 may be about this one message, and must not hold back the others. */
export function isOverloaded(status: number): boolean {
  return status === 429 || (status >= 502 && status <= 504);
}

/** To a known service, these say that the URL or the credential is wrong, whatever the message. */
function isShut(status: number): boolean {
  return (status >= 300 && status < 400) || [401, 403, 404, 405, 407, 410].includes(status);
}

export interface Verdict {
  /** The service's own explanation. */
  words?: unknown[];
  affectsChannel?: boolean;
  waitMs?: number | undefined;
}

export function refusalBy(service: string, answer: Answer, verdict: Verdict = {}): Refusal {
  const { status, retryAfterMs = 0 } = answer;
  const { words = [], affectsChannel = false, waitMs = 0 } = verdict;
  return new Refusal(
    `${service} answered ${status}${answer.isOk ? ' but did not take the message' : ''}${quoteOf(answer, words)}`,
    affectsChannel || isOverloaded(status) || isShut(status),
    Math.max(retryAfterMs, waitMs) || undefined,
  );
}

/** The service's words, or else its whole answer, to follow a sentence. */
export function quoteOf({ text }: Answer, words: unknown[]): string {
  const said = words.flat().filter((word) => typeof word === 'string' || typeof word === 'number');
  const quote = said.join(' ') || text.trim();
  // Whole or not at all: secrets are hidden later, and a cut one would no longer be recognised.
  return quote && quote.length <= LONGEST_QUOTE ? `: ${quote}` : '';
}

export function secondsToMs(seconds: unknown): number | undefined {
  return typeof seconds === 'number' && seconds > 0 ? Math.ceil(seconds * SECOND) : undefined;
}

/** Retry-After is a number of seconds or a date (RFC 9110, section 10.2.3). */
function parseRetryAfter(header = ''): number | undefined {
  const ms = /^[\d.]+$/.test(header) ? Number(header) * SECOND : Date.parse(header) - Date.now();
  return ms > 0 ? ms : undefined;
}

function parseMap(text: string): DataMap {
  try {
    const value: unknown = JSON.parse(text);
    return isMap(value) ? value : {};
  } catch {
    return {};
  }
}
