import type { FastifyInstance, FastifyReply, FastifyRequest, RouteShorthandOptions } from 'fastify';
import type { Issued } from '../access/credentials.ts';
import type { Caller, Holder, Identity } from '../access/roles.ts';
import { linkWith } from '../access/start-link.ts';
import { rfc3339 } from '../time/clock.ts';
import { actionSchema, describeActor } from './actor.ts';
import type { Gate } from './gate.ts';
import { HttpError, stored, type Parts } from './parts.ts';
import { addressOf, requireOwnPage } from './refusals.ts';
import { callerOf } from './route-terms.ts';

interface SignIn {
  token?: string;
  code?: string;
}

const SECRET = { type: 'string', maxLength: 4000 };
const SIGN_IN = { type: 'object', properties: { token: SECRET, code: SECRET }, additionalProperties: false };

function sessionView({ name, role, via }: Caller) {
  return { name, role, via };
}

export type SessionView = ReturnType<typeof sessionView>;

function linkView({ name, role }: Identity, { secret, expiresAt }: Issued, publicUrl: string) {
  return { link: linkWith(secret, publicUrl), name, role, expiresAt: rfc3339(expiresAt) };
}

export type LinkView = ReturnType<typeof linkView>;

export function sessionRoutes(api: FastifyInstance, parts: Parts, gate: Gate): void {
  const { credentials, site, events, journal, clock } = parts;
  const fromOwnPage: RouteShorthandOptions = {
    config: { role: 'anyone' },
    onRequest(request, reply, next) {
      reply.header('cache-control', 'no-store');
      requireOwnPage(site, request);
      next();
    },
  };
  const holderOf = ({ token, code }: SignIn, reply: FastifyReply): Holder => {
    if (token !== undefined && code === undefined) return gate.holderOfToken(token.trim(), reply);
    if (token !== undefined || code === undefined) throw new HttpError(400, 'give either token or code');
    const holder = credentials.spendCode(code);
    if (holder) return holder;
    throw gate.wrong(reply, 'the link has been used or has expired: "watchbill open" gives another');
  };
  const endSessionsOf = (request: FastifyRequest): void => {
    for (const secret of gate.cookie.secretsIn(request)) credentials.endSession(secret);
  };

  api.get('/v1/session', { schema: { summary: "Give the caller's name and role" } }, (request) =>
    sessionView(callerOf(request)),
  );

  api.post<{ Body: SignIn }>(
    '/v1/session',
    { ...fromOwnPage, schema: { summary: "Sign in with a token or a link's code, for a cookie", body: SIGN_IN } },
    async (request, reply) => {
      const caller = { ...holderOf(request.body, reply), via: 'cookie' } as const;
      endSessionsOf(request);
      const { secret, expiresAt } = await credentials.startSession(caller);
      const actor = describeActor(caller, undefined, addressOf(request));
      events.add({ kind: 'action.sign-in', text: `signed in as ${caller.role}`, actor }, 'info');
      await stored(journal);
      gate.cookie.set(reply, secret, expiresAt - clock.now());
      return sessionView(caller);
    },
  );

  api.delete('/v1/session', { ...fromOwnPage, schema: { summary: 'Sign out' } }, async (request, reply) => {
    endSessionsOf(request);
    await stored(journal);
    gate.cookie.clear(reply);
    return { status: 'ok' };
  });

  api.post(
    '/v1/session/link',
    {
      config: { role: 'viewer' },
      schema: { summary: "Make a single-use sign-in link for the caller's bearer token", ...actionSchema() },
    },
    (request) => {
      const caller = callerOf(request);
      // A session could otherwise renew itself for ever, and a proxy's user outlast their account.
      if (caller.via !== 'token') throw new HttpError(403, 'only a bearer token can make a sign-in link');
      return linkView(caller, credentials.issueCode(caller), parts.publicUrl());
    },
  );
}
