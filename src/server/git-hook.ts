import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { isSameSecret } from '../access/same-secret.ts';
import { HttpError, type Parts } from './parts.ts';

/** A push event is only a hint to fetch. Nothing in its body is believed, so a replayed one does no harm. */
export function gitHookRoute(server: FastifyInstance, { hookSecret, poller }: Parts): void {
  const options = { config: { anyHost: true }, schema: { summary: 'Take a signed push event, and fetch' } };
  server.post<{ Body: Buffer | undefined }>('/hooks/git', options, ({ headers, body = Buffer.alloc(0) }, reply) => {
    if (hookSecret === undefined) throw new HttpError(404, 'push hooks are off: set WATCHBILL_HOOK_SECRET');
    if (!isAuthentic(headers, body, hookSecret)) throw new HttpError(401, 'the signature is missing or wrong');
    void poller.sync();
    return reply.code(202).send({ status: 'syncing' });
  });
}

function isAuthentic(headers: IncomingHttpHeaders, body: Buffer, secret: string): boolean {
  const header = (name: string): string => String(headers[name] ?? '');
  const hex = createHmac('sha256', secret).update(body).digest('hex');
  const proofs = [
    [header('x-hub-signature-256'), `sha256=${hex}`],
    [header('x-gitea-signature'), hex],
    [header('x-forgejo-signature'), hex],
    [header('x-gitlab-token'), secret],
  ];
  // GitLab's signing tokens follow Standard Webhooks.
  if (secret.startsWith('whsec_')) {
    const signature = createHmac('sha256', Buffer.from(secret.slice('whsec_'.length), 'base64'))
      .update(`${header('webhook-id')}.${header('webhook-timestamp')}.`)
      .update(body)
      .digest('base64');
    proofs.push(
      ...header('webhook-signature')
        .split(' ')
        .map((given) => [given, `v1,${signature}`]),
    );
  }
  return proofs.some(([given = '', expected = '']) => isSameSecret(given, expected));
}
