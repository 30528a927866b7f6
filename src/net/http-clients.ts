/** undici's clients are used again, each time on a new connection, since making one costs a tenth of a check. */
import type { Socket } from 'node:net';
import Client from 'undici/lib/dispatcher/client.js';

export type HttpClient = InstanceType<typeof Client>;

interface Lendable {
  client: HttpClient;
  /** Until the client asks for it. */
  socket: Socket | undefined;
}

const LARGEST_HEADERS = 256 * 1024;
const MOST_IDLE = 500;

const idle: Lendable[] = [];

/** Good for one request, which must name its Host. */
export function clientOn(socket: Socket): HttpClient {
  const lendable = idle.pop() ?? newLendable();
  lendable.socket = socket;
  return lendable.client;
}

function newLendable(): Lendable {
  const client = new Client('http://unused.invalid', {
    // The scope owns the deadline. undici's timers measure idle time, which a dripping server never exceeds.
    headersTimeout: 0,
    bodyTimeout: 0,
    maxHeaderSize: LARGEST_HEADERS,
    connect(_, callback) {
      const { socket } = lendable;
      lendable.socket = undefined;
      // undici cannot take the answer during its own call.
      queueMicrotask(() => {
        if (socket && !socket.destroyed) callback(null, socket);
        else callback(socket?.errored ?? Object.assign(new Error('connection reset'), { code: 'ECONNRESET' }), null);
      });
    },
  });
  const lendable: Lendable = { client, socket: undefined };
  // One that still holds a request would send it on the next check's connection.
  client.on('disconnect', () => client.stats.size === 0 && idle.length < MOST_IDLE && idle.push(lendable));
  return lendable;
}
