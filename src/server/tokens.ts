import type { FastifyInstance } from 'fastify';
import { ROLES, type Role } from '../access/roles.ts';
import type { NamedToken, Tokens } from '../access/tokens.ts';
import { rfc3339, rfc3339OrNull } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { actionSchema, actorOf, type ActionBody } from './actor.ts';
import { pageOfRecent, RECENT_QUERY, type PageQuery } from './paging.ts';
import { HttpError, isStored, type Parts } from './parts.ts';
import { ENDING, endOf } from './selection.ts';

const STORE_WAIT_MS = 5 * SECOND;
const NAME = /^[a-z0-9][a-z0-9._@-]{0,63}$/;

function tokenView(token: NamedToken, tokens: Tokens) {
  const { name, role, createdAt, createdBy, expiresAt } = token;
  const times = { createdAt: rfc3339(createdAt), expiresAt: rfc3339OrNull(expiresAt) };
  return { name, role, createdBy, ...times, isExpired: tokens.isExpired(token) };
}

export type TokenView = ReturnType<typeof tokenView>;
/** A change that is not stored is in force, but a restart before the store works again would undo it. */
export type ChangedTokenView = TokenView & { isStored: boolean };
export type NewTokenView = ChangedTokenView & { token: string };

export function tokenRoutes(api: FastifyInstance, { credentials, events, journal, clock }: Parts): void {
  const { tokens } = credentials;
  const config = { role: 'admin' } as const;

  api.get<{ Querystring: PageQuery }>(
    '/v1/tokens',
    { config, schema: { summary: 'List the named tokens', ...RECENT_QUERY } },
    ({ query }) => {
      const all = tokens.all.map((token) => ({
        token,
        id: Buffer.from(token.name).toString('hex'),
        since: token.createdAt,
      }));
      return pageOfRecent(all, query, ({ token }) => tokenView(token, tokens));
    },
  );

  const fields = { name: { type: 'string' }, role: { enum: ROLES }, expires: ENDING.for };
  api.post<{ Body: ActionBody & { name: string; role: Role; expires?: string } }>(
    '/v1/tokens',
    { config, schema: { summary: 'Create a token, which is shown once', ...actionSchema(fields, ['name', 'role']) } },
    async (request): Promise<NewTokenView> => {
      const [{ name, role, expires }, actor] = [request.body, actorOf(request)];
      if (!NAME.test(name))
        throw new HttpError(400, "a token's name is up to 64 of a-z, 0-9 and . _ @ -, with a letter or digit first");
      const expiresAt = endOf({ for: expires }, clock.now());
      const { token, secret } = tokens.create({ name, role, expiresAt, createdBy: actor });
      const term = expiresAt === null ? '' : `, until ${rfc3339(expiresAt)}`;
      events.add({ kind: 'action.token', text: `the ${role} token ${name} was created${term}`, actor }, 'info');
      return { ...tokenView(token, tokens), token: secret, isStored: await isStored(journal, STORE_WAIT_MS) };
    },
  );

  api.post<{ Params: { name: string }; Body: ActionBody }>(
    '/v1/tokens/:name/revoke',
    { config, schema: { summary: 'Revoke a token, and end its sessions', ...actionSchema() } },
    async (request): Promise<ChangedTokenView> => {
      const [{ name }, actor] = [request.params, actorOf(request)];
      const token = tokens.named(name);
      if (!token) throw new HttpError(404, `no token is named ${name}`);
      credentials.revoke(token);
      events.add({ kind: 'action.token', text: `the ${token.role} token ${name} was revoked`, actor }, 'info');
      return { ...tokenView(token, tokens), isStored: await isStored(journal, STORE_WAIT_MS) };
    },
  );
}
