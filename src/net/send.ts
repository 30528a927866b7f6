import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { codeOf, messageOf } from '../text/errors.ts';

interface Request {
  method: string;
  headers: OutgoingHttpHeaders;
  body: string | Buffer | undefined;
  /** For the whole exchange, the reply's body included. */
  timeout: number;
}

/** Not through `fetch`, which takes long to load and refuses some ports. */
export function send(url: URL, { method, headers, body, timeout }: Request): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = url.protocol === 'https:' ? httpsRequest : httpRequest;
    request(url, { method, headers, agent: false, signal: AbortSignal.timeout(timeout) }, resolve)
      .on('error', reject)
      .end(body);
  });
}

export function whyUnreachable(error: unknown): string {
  const code = codeOf(error);
  return code === 'ECONNREFUSED' ? 'connection refused' : code === 'ABORT_ERR' ? 'no answer in time' : messageOf(error);
}
