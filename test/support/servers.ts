import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { createServer as createTcpServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { PROMPTLY } from './config.ts';

/** Listens on loopback until the test ends. `open` holds the connections that are still open. */
export async function listen(server, host = '127.0.0.1', port = 0) {
  const open = new Set<any>();
  server.on('connection', (socket) => {
    open.add(socket);
    socket.on('error', () => {}).on('close', () => open.delete(socket));
  });
  await once(server.listen(port, host), 'listening');
  const close = () => {
    server.close();
    for (const socket of open) socket.destroy();
  };
  onTestFinished(close);
  return { server, port: server.address().port, open, close };
}

/** An HTTP server that keeps its requests. `handler` can be replaced. */
export async function webServer(
  handler: any = (_, response) => response.end('ok'),
  { tls, host = '127.0.0.1', port }: any = {},
) {
  const requests: any[] = [];
  const serve = async (request, response) => {
    const body = await buffer(request).catch(() => Buffer.alloc(0));
    const { method, url: path, headers, socket } = request;
    const seen = { method, path, headers, body: body.toString(), bytes: body, at: Date.now(), socket };
    requests.push(seen);
    web.handler(seen, response);
  };
  const listening = await listen(tls ? createSecureServer(tls, serve) : createServer(serve), host, port);
  const url = `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${listening.port}`;
  const web = { ...listening, url, requests, handler, hits: (path) => requests.filter((each) => each.path === path) };
  return web;
}

export function reply(status, body: any = '', headers = {}) {
  return (_, response) => response.writeHead(status, headers).end(body);
}

/** A target whose paths answer 200, or the status that `statuses` gives them. */
export async function target() {
  const statuses = {};
  const web = await webServer((request, response) => response.writeHead(statuses[request.path] ?? 200).end('ok'));
  const task = (id, more = {}) => ({ id, every: '1s', timeout: '900ms', http: { url: `${web.url}/${id}` }, ...more });
  return Object.assign(web, { statuses, task });
}

/** A webhook receiver. `messages` holds what it accepted. */
export async function receiver() {
  const messages: any[] = [];
  const accept = (request, response) => {
    messages.push(JSON.parse(request.body));
    response.end();
  };
  const web = await webServer(accept);
  const alerts = () => messages.flatMap((message) => message.alerts);
  const summary = () => alerts().map((alert) => `${alert.task} ${alert.resolution ?? alert.status}`);
  const notices = () => messages.filter(({ kind }) => kind === 'notice').map(({ text }) => text);
  return Object.assign(web, {
    messages,
    accept,
    alerts,
    summary,
    notices,
    settings: { channels: { team: { webhook: { url: web.url } } }, ...PROMPTLY },
  });
}

export async function closedPort() {
  const server = createTcpServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port }: any = server.address();
  server.close();
  return port;
}
