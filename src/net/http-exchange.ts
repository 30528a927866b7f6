import { VERSION } from '../version.ts';
import { networkFailure, tooLarge } from './failure.ts';
import { basicAuthIn, endpointOf, openHttp, type Route } from './http-connection.ts';
import { endpointText, type Network } from './tcp.ts';

/** By lower-case name, each with the name as the user spelt it. */
export type RequestHeaders = Map<string, readonly [name: string, value: string]>;

export interface HttpRequest<Body = string> extends Route {
  method: string;
  headers: RequestHeaders;
  body?: Body | undefined;
}

export interface ResponseHead {
  status: number;
  /** As undici gives them: lower-case names, each byte a character. Read them with {@link headerText}. */
  headers: Record<string, string | string[] | undefined>;
}

export interface HttpResponse extends ResponseHead {
  /** As sent, so possibly compressed. Empty unless it was kept. */
  chunks: Buffer[];
  bytes: number;
}

export interface BodyPolicy {
  /** `drain` reads it to the end without holding it; `ignore` hangs up after the headers. */
  use(head: ResponseHead): 'keep' | 'drain' | 'ignore';
  limit: number;
}

/** Later entries replace earlier ones, whatever their case. */
export function requestHeaders(...layers: (Record<string, string | undefined> | undefined)[]): RequestHeaders {
  const headers: RequestHeaders = new Map([['user-agent', ['User-Agent', `Watchbill/${VERSION}`]]]);
  for (const layer of layers) {
    for (const [name, value] of Object.entries(layer ?? {})) {
      if (value !== undefined) headers.set(name.toLowerCase(), [name, recode(value.trim(), 'utf8', 'latin1')]);
    }
  }
  return headers;
}

export function headerText({ headers }: ResponseHead, name: string): string | undefined {
  const value = Object.hasOwn(headers, name) ? headers[name] : undefined;
  return value === undefined ? undefined : recode(Array.isArray(value) ? value.join(', ') : value, 'latin1', 'utf8');
}

/** undici reads and writes a header byte for character, while people put UTF-8 there. */
function recode(text: string, from: BufferEncoding, to: BufferEncoding): string {
  return /[^ -~]/.test(text) ? Buffer.from(text, from).toString(to) : text;
}

/** One request on a connection of its own. Follows no redirect. Rejects with a {@link Failure}. */
export async function exchange(
  request: HttpRequest<string | Buffer>,
  policy: BodyPolicy,
  network: Network,
): Promise<HttpResponse> {
  const { scope } = network;
  const { client, socket, path, proxyHeaders } = await openHttp(request, network);
  const headers = [...proxyHeaders];
  for (const [name, value] of request.headers.values()) headers.push(name, value);
  if (!request.headers.has('host')) headers.push('Host', request.url.host);
  const credentials = basicAuthIn(request.url);
  if (credentials && !request.headers.has('authorization')) headers.push('Authorization', credentials);

  scope.enter('wait');
  return new Promise((resolve, reject) => {
    const response: HttpResponse = { status: 0, headers: {}, chunks: [], bytes: 0 };
    let keep = false;
    client.dispatch(
      { path, method: request.method, headers, body: request.body, reset: true },
      {
        // undici tells its two handler styles apart by this method.
        onRequestStart() {},
        onResponseStart(_, status, responseHeaders) {
          if (status < 200) return;
          scope.enter('transfer');
          response.status = status;
          response.headers = responseHeaders;
          const use = policy.use(response);
          keep = use === 'keep';
          if (use !== 'ignore') return;
          socket.destroy();
          resolve(response);
        },
        onResponseData(controller, chunk) {
          response.bytes += chunk.length;
          if (response.bytes > policy.limit) controller.abort(tooLarge(policy.limit));
          else if (keep) response.chunks.push(chunk);
        },
        onResponseEnd: () => resolve(response),
        onResponseError: (_, error) => reject(networkFailure(error, endpointText(endpointOf(request.url)))),
      },
    );
  });
}
