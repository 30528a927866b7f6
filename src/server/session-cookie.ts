import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Site } from '../access/site.ts';
import { SECOND } from '../time/duration.ts';

export class SessionCookie {
  /** Cookies know no ports, so each runtime needs a name of its own. */
  readonly name: string;
  readonly #attributes: string;

  constructor(realm: string, { prefix, isHttps }: Site) {
    this.name = `watchbill-${realm}`;
    // Lax, so that a link in an alert opens signed in.
    this.#attributes = `Path=${prefix || '/'}; HttpOnly; SameSite=Lax${isHttps ? '; Secure' : ''}`;
  }

  /** A browser holds one for each path that the runtime has had. */
  secretsIn({ headers: { cookie = '' } }: FastifyRequest): string[] {
    return cookie.split(';').flatMap((pair) => {
      const [name, value] = pair.trim().split('=');
      return name === this.name && value ? [value] : [];
    });
  }

  set(reply: FastifyReply, secret: string, ms: number): void {
    reply.header('set-cookie', `${this.name}=${secret}; Max-Age=${Math.ceil(ms / SECOND)}; ${this.#attributes}`);
  }

  clear(reply: FastifyReply): void {
    this.set(reply, '', 0);
  }
}
