import type { ServerResponse } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { allows, type Caller, type Holder } from '../access/roles.ts';
import { Throttle } from '../access/throttle.ts';
import { printable } from '../text/words.ts';
import { HttpError, type Parts } from './parts.ts';
import { counted, requireKnownHost, requireOwnPage } from './refusals.ts';
import { isReading, roleNeeded } from './route-terms.ts';
import { SessionCookie } from './session-cookie.ts';

const MOST_WRONG_A_MINUTE = 10;

/** Every request passes here before its body is read. */
export class Gate {
  readonly cookie: SessionCookie;
  readonly #parts: Pick<Parts, 'credentials' | 'site' | 'proxy'>;
  readonly #wrong: Throttle;
  /** Replies that are being read, which for a stream may be days, each with a check that its caller is still let in. */
  readonly #underWay = new Map<ServerResponse, () => boolean>();

  constructor(parts: Pick<Parts, 'credentials' | 'site' | 'proxy' | 'clock'>) {
    this.#parts = parts;
    this.#wrong = new Throttle(parts.clock, MOST_WRONG_A_MINUTE);
    this.cookie = new SessionCookie(parts.credentials.realm, parts.site);
    parts.credentials.onEnded = () => {
      for (const [response, isLetIn] of this.#underWay) if (!isLetIn()) response.destroy();
    };
  }

  /** Sets `request.caller`, or throws the refusal. */
  admit(request: FastifyRequest, reply: FastifyReply): void {
    const { site } = this.#parts;
    const { method, routeOptions } = request;
    const needed = roleNeeded(method, routeOptions.url ?? request.url, routeOptions.config);
    if (needed === 'anyone') return routeOptions.config.anyHost ? undefined : requireKnownHost(site, request);

    reply.header('cache-control', 'no-store');
    const caller = this.#identify(request, reply);
    if (caller.via !== 'token') {
      requireKnownHost(site, request);
      if (!isReading(method)) requireOwnPage(site, request);
    }
    if (!allows(caller.role, needed))
      throw new HttpError(403, `this needs the role ${needed}, and ${printable(caller.name)} has ${caller.role}`);
    request.caller = caller;
    if (isReading(method) && caller.via !== 'proxy') this.#follow(request, reply.raw, caller.via);
  }

  /** Throws for one that is wrong. */
  holderOfToken(token: string, reply: FastifyReply): Holder {
    const holder = this.#parts.credentials.holderOfToken(token);
    if (typeof holder === 'object') return holder;
    throw this.wrong(reply, holder === 'expired' ? 'the token has expired' : 'the token is wrong');
  }

  /** The refusal of a secret that was tried and is no good. */
  wrong(reply: FastifyReply, message: string): HttpError {
    return counted(this.#wrong, reply, new HttpError(401, message));
  }

  #identify(request: FastifyRequest, reply: FastifyReply): Caller {
    const [token, user] = [bearerIn(request), this.#parts.proxy.userOf(request.raw)];
    // Some proxies pass on a bearer token of their own beside the user's name.
    if (token !== undefined && (!user || this.#parts.credentials.holderOfToken(token)))
      return { ...this.holderOfToken(token, reply), via: 'token' };
    const holder = this.#holderOfCookie(request);
    if (holder) return { ...holder, via: 'cookie' };
    if (!user) throw new HttpError(401, 'send the token as "Authorization: Bearer …", or sign in');
    if (user.role !== 'none') return { name: user.name, role: user.role, via: 'proxy' };
    throw new HttpError(403, `this needs at least the role viewer, and ${printable(user.name)} has none`);
  }

  #holderOfCookie(request: FastifyRequest): Holder | undefined {
    return this.cookie.secretsIn(request).flatMap((each) => this.#parts.credentials.holderOfSession(each) ?? [])[0];
  }

  #follow(request: FastifyRequest, response: ServerResponse, via: 'token' | 'cookie'): void {
    const holder = () =>
      via === 'token' ? this.#parts.credentials.holderOfToken(bearerIn(request) ?? '') : this.#holderOfCookie(request);
    this.#underWay.set(response, () => typeof holder() === 'object');
    // A reply that waits behind another never closes if the connection is lost, but its request is aborted.
    const forget = (): void => void this.#underWay.delete(response);
    response.once('close', forget);
    request.raw.once('error', forget);
  }
}

function bearerIn({ headers }: FastifyRequest): string | undefined {
  return /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];
}
