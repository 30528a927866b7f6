/** The imaginary shop's services, and the receiver of its pages. All listen on loopback. */
import { once } from 'node:events';
import { createServer as createWebServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer, type Server, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Message } from '../alerts/message.ts';
import { send } from '../net/send.ts';
import { parseOwnJson } from '../schema/data.ts';
import { systemClock } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';

export interface Addresses {
  web: string;
  cachePort: number;
  mailPort: number;
}

export interface Services {
  addresses: Addresses;
  /** Has the export job report to this URL from now on. */
  startJob(pingUrl: string): void;
  close(): void;
}

const JOB_EVERY_MS = 10 * SECOND;
const RUNBOOK = 'A real runbook would say what to do when this check fails.\n';

/** By path: the usual time to answer, in milliseconds, and the answer. */
const PAGES = new Map<string, [number, (query: URLSearchParams) => string | object]>([
  ['/', [45, () => '<!doctype html><title>Demo shop</title><h1>Kettle</h1><button>Add to cart</button>']],
  ['/search', [90, () => ({ hits: around(42, 400), indexAgeSeconds: new Date().getSeconds() })]],
  ['/checkout/health', [60, () => ({ db: 'up', openCarts: around(130, 240) })]],
  ['/payments/status', [150, () => ({ accepting: true, approvedPercent: 90 + around(5, 170) })]],
  ['/carts', [35, () => ({ id: `cart-${Date.now()}` })]],
  ['/orders', [110, (query) => ({ cart: query.get('cart'), state: 'confirmed' })]],
  ['/cdn/europe', [14, () => ({ cache: 'hit' })]],
  ['/cdn/america', [75, () => ({ cache: 'hit' })]],
  ['/db/health', [9, () => ({ writable: true, connections: around(38, 240), replicaLagMs: around(120, 90) })]],
]);

export async function startServices(onMessage: (message: Message) => void): Promise<Services> {
  const web = createWebServer((request, response) => {
    answer(request, response, onMessage).catch(() => response.writeHead(400).end());
  });
  const cache = createServer((socket) =>
    socket.once('data', () => setTimeout(() => socket.end('+PONG\r\n'), around(4, 70))),
  );
  const mail = createServer((socket) => setTimeout(() => socket.resume().end('220 demo ready\r\n'), around(25, 130)));
  const sockets = new Set<Socket>();
  const listen = async (server: Server): Promise<number> => {
    server.on('connection', (socket) => {
      sockets.add(socket.on('error', () => undefined).on('close', () => sockets.delete(socket)));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const address = server.address();
    return typeof address === 'object' && address ? address.port : 0;
  };
  const [webPort, cachePort, mailPort] = await Promise.all([listen(web), listen(cache), listen(mail)]);
  let cancelJob: (() => void) | undefined;
  return {
    addresses: { web: `http://127.0.0.1:${webPort}`, cachePort, mailPort },
    startJob: function runJob(pingUrl) {
      cancelJob = systemClock.after(JOB_EVERY_MS, () => runJob(pingUrl));
      void report(pingUrl);
    },
    close() {
      cancelJob?.();
      for (const server of [web, cache, mail]) server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

async function answer(request: IncomingMessage, response: ServerResponse, onMessage: (message: Message) => void) {
  const { pathname, searchParams } = new URL(request.url ?? '/', 'http://shop');
  if (pathname === '/pager') {
    onMessage(parseOwnJson<Message>(await text(request)));
    return response.end();
  }
  if (pathname.startsWith('/runbooks/')) return response.end(RUNBOOK);
  const [usualMs, page] = PAGES.get(pathname) ?? [];
  if (!usualMs || !page) return response.writeHead(404).end('no such page\n');
  // Now and then one is slow, which sets the percentiles apart.
  await sleep(around(usualMs, 40 + usualMs) * (Math.random() < 0.06 ? 2.2 : 1));
  const body = page(searchParams);
  response.setHeader('content-type', typeof body === 'string' ? 'text/html' : 'application/json');
  return response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

/** As any job would, it goes on if its ping is lost. */
async function report(pingUrl: string): Promise<void> {
  const body = JSON.stringify({ records: around(1200, 200), delayMs: around(340, 110) });
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body, timeout: 5 * SECOND };
  await send(new URL(`${pingUrl}?ms=${around(800, 150)}`), request).then(
    (response) => response.resume(),
    () => undefined,
  );
}

/** Within half of the usual value: a slow wave, with noise on it. */
function around(usual: number, waveSeconds: number): number {
  const wave = Math.sin((2 * Math.PI * Date.now()) / (waveSeconds * SECOND));
  return Math.round(usual * (1 + 0.35 * wave + 0.3 * (Math.random() - 0.5)));
}
