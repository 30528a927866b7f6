/** An HTTP request as one node takes it and another answers it. */
import { request as send, type IncomingMessage, type Server } from 'node:http';
import { duplexPair } from 'node:stream';

export interface Question {
  method: string;
  url: string;
  rawHeaders: string[];
  body: Uint8Array;
  /** The client's, or its proxy's. */
  address: string | undefined;
}

export interface Answer {
  status: number;
  rawHeaders: string[];
  body: AsyncIterable<Uint8Array>;
}

/** These are about one connection, and the body has been read whole. */
const OF_ONE_HOP = /^(connection|keep-alive|transfer-encoding|upgrade|expect|te|trailer)$/i;

/** Has a server of this process answer it, just as if the client had connected there. */
export async function answerHere(
  server: Server,
  { method, url, rawHeaders, body, address }: Question,
): Promise<Answer> {
  const [near, far] = duplexPair();
  near.once('close', () => far.destroy());
  server.emit(
    'connection',
    Object.assign(
      far.once('close', () => near.push(null)),
      { remoteAddress: address },
    ),
  );
  const headers = [...without(rawHeaders, /^content-length$/i), 'content-length', String(body.length)];
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    send({ method, path: url, headers, createConnection: () => near }, resolve)
      .on('error', reject)
      .end(body);
  });
  return { status: response.statusCode ?? 500, rawHeaders: without(response.rawHeaders), body: response };
}

function without(rawHeaders: string[], unwanted?: RegExp): string[] {
  return rawHeaders.filter((_, i) => {
    const name = rawHeaders[i - (i % 2)] ?? '';
    return !OF_ONE_HOP.test(name) && !unwanted?.test(name);
  });
}
