import { signal } from '@preact/signals';
import { allows, type Role } from '../../access/roles.ts';
import type { SessionView } from '../../server/session.ts';
import { SECOND } from '../../time/duration.ts';
import { ROOT } from './paths.ts';

/** Null when signed out, and undefined until that is known. */
export const session = signal<SessionView | null | undefined>(undefined);

export class ApiError extends Error {
  /** 0 when the runtime gave no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

interface Options {
  body?: object;
  signal?: AbortSignal;
  timeout?: number;
}

export async function call<Reply>(method: string, path: string, options: Options = {}): Promise<Reply> {
  const { body, timeout = 60 * SECOND } = options;
  let [status, reply]: [number, unknown] = [0, undefined];
  try {
    const response = await fetch(`${ROOT}api/v1/${path}`, {
      method,
      headers: { 'x-watchbill': 'dashboard', ...(body && { 'content-type': 'application/json' }) },
      body: body && JSON.stringify(body),
      signal: AbortSignal.any([AbortSignal.timeout(timeout), ...(options.signal ? [options.signal] : [])]),
    });
    reply = await response.json();
    status = response.status;
  } catch {
    // A proxy's own error page is no answer of the runtime's either.
    const doubt = method === 'GET' ? '' : ', so it is not known whether this was done';
    throw new ApiError(0, `the runtime does not answer${doubt}`);
  }
  if (status === 401) session.value = null;
  const error: unknown = Reflect.get(Object(reply), 'error');
  if (status >= 400) throw new ApiError(status, typeof error === 'string' ? error : `the reply is ${status}`);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the caller names the route's own type
  return reply as Reply;
}

export function may(role: Role): boolean {
  return session.value ? allows(session.value.role, role) : false;
}
