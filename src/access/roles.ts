/** Each may do all that those before it may. */
export const ROLES = ['viewer', 'operator', 'admin'] as const;

export type Role = (typeof ROLES)[number];

export function allows(role: Role, needed: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

export interface Identity {
  name: string;
  role: Role;
}

/** Whom a token stands for, and so the links and sessions that come of it. */
export interface Holder extends Identity {
  /** The digest of a named token. Null for the admin token, which many may share. */
  token: string | null;
}

export type Caller = (Holder & { via: 'token' | 'cookie' }) | (Identity & { via: 'proxy' });

export const ADMIN: Holder = { name: 'admin', role: 'admin', token: null };
/** Whoever follows a link from the log that gives less than the admin's role. */
export const GUEST_NAME = 'guest';
