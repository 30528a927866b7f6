/** A webhook's receiver, and beside it a target whose paths can be made to fail. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Message } from '../src/alerts/message.ts';
import { parseOwnJson } from '../src/schema/data.ts';
import { freePort } from './processes.ts';

export async function startInbox() {
  const [messages, failing, port] = [[] as (Message & { at: number })[], new Set<string>(), await freePort()];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      if (request.method === 'POST') messages.push({ ...parseOwnJson<Message>(body), at: Date.now() });
      response.writeHead(failing.has(request.url ?? '') ? 500 : 200).end();
    });
  });
  await once(server.listen(port, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${port}`;
  return {
    url,
    messages,
    failing,
    settings: { channels: { team: { webhook: { url } } } },
    alerts: () => messages.flatMap(({ alerts, at }) => alerts.map((alert) => ({ ...alert, at }))),
  };
}
