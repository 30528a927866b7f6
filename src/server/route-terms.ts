/** What a route says of itself, for the gate and for the API's description. */
import type { FastifyContextConfig, FastifyRequest } from 'fastify';
import type { Caller, Role } from '../access/roles.ts';

declare module 'fastify' {
  interface FastifySchema {
    /** One line for the OpenAPI description. */
    summary?: string;
  }

  interface FastifyContextConfig {
    /** The least that it needs, if not what {@link roleNeeded} gives by default. */
    role?: Role | 'anyone';
    /** For an open route that programs call by any name, and that tells a browser nothing without a secret of its own. */
    anyHost?: boolean;
  }

  interface FastifyRequest {
    /** Null on a route that is open to anyone. */
    caller: Caller | null;
  }
}

export function isReading(method: string): boolean {
  return method === 'GET' || method === 'HEAD';
}

/** Under `/api`, reading needs a viewer and all else an operator. Pages, which are outside it, are open. */
export function roleNeeded(method: string, url: string, { role }: FastifyContextConfig = {}): Role | 'anyone' {
  if (role !== undefined) return role;
  if (!/^\/api(\/|\?|$)/.test(url)) return 'anyone';
  return isReading(method) ? 'viewer' : 'operator';
}

export function callerOf({ caller }: Pick<FastifyRequest, 'caller'>): Caller {
  if (caller) return caller;
  throw new Error('a route that is open to anyone has no caller');
}
