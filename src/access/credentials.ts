import { randomBytes, scrypt } from 'node:crypto';
import type { Journal } from '../store/journal.ts';
import type { Clock } from '../time/clock.ts';
import { DAY, MINUTE } from '../time/duration.ts';
import { Passes, type Pass } from './passes.ts';
import { ADMIN, type Holder } from './roles.ts';
import { isSameSecret } from './same-secret.ts';
import { digestOf } from './secrets.ts';
import { Tokens, type NamedToken } from './tokens.ts';

export interface StoredSessions {
  /** Random for each database. */
  realm: string;
  /** Shows whether the admin token is still the one that its sessions came of. */
  adminMark: string | undefined;
  all: Pass[];
}

export interface AccessFacts {
  tokens: NamedToken[];
  sessions: StoredSessions | null;
}

export interface Issued {
  secret: string;
  expiresAt: number;
}

interface Needs {
  clock: Clock;
  journal: Pick<Journal, 'putFacts'>;
  facts: Partial<AccessFacts>;
}

export const SESSION_MS = 30 * DAY;
export const CODE_MS = 10 * MINUTE;

/** Every secret that lets somebody in: tokens, and the codes and sessions that end when their token does. */
export class Credentials {
  readonly tokens: Tokens;
  readonly realm: string;
  /** Called when a token or a session has been ended by hand. */
  onEnded: () => void = () => undefined;
  readonly #clock: Clock;
  readonly #journal: Needs['journal'];
  readonly #adminToken: string;
  readonly #sessions: Passes;
  readonly #codes: Passes;
  /** By node of a cluster. */
  readonly #otherAdminTokens = new Map<string, string>();
  #adminMark: string | undefined;

  static async open(adminToken: string, needs: Needs): Promise<Credentials> {
    const credentials = new Credentials(adminToken, needs);
    const sessions = credentials.#sessions;
    if (sessions.all.some(isOfAdminToken) && (await credentials.#markAdmin()) !== needs.facts.sessions?.adminMark) {
      sessions.removeWhere(isOfAdminToken);
      credentials.#saveSessions();
    }
    return credentials;
  }

  private constructor(adminToken: string, { clock, journal, facts }: Needs) {
    this.#clock = clock;
    this.#journal = journal;
    this.#adminToken = adminToken;
    this.tokens = new Tokens(clock, journal, facts.tokens);
    this.realm = facts.sessions?.realm ?? randomBytes(6).toString('hex');
    this.#sessions = new Passes(clock, facts.sessions?.all);
    this.#codes = new Passes(clock);
  }

  /** Each node of a cluster may have an admin token of its own, as it does when none is given. */
  admitNode(name: string, adminToken: string): void {
    if (adminToken === this.#adminToken) this.#otherAdminTokens.delete(name);
    else this.#otherAdminTokens.set(name, adminToken);
  }

  holderOfToken(secret: string): Holder | 'expired' | undefined {
    if ([this.#adminToken, ...this.#otherAdminTokens.values()].some((each) => isSameSecret(secret, each))) return ADMIN;
    const token = this.tokens.withDigest(digestOf(secret));
    if (!token) return undefined;
    return this.tokens.isExpired(token) ? 'expired' : { name: token.name, role: token.role, token: token.digest };
  }

  revoke(token: NamedToken): void {
    this.tokens.remove(token);
    for (const passes of [this.#sessions, this.#codes])
      passes.removeWhere(({ holder }) => holder.token === token.digest);
    this.#saveSessions();
    this.onEnded();
  }

  issueCode(holder: Holder): Issued {
    return this.#issue(this.#codes, holder, CODE_MS);
  }

  spendCode(code: string): Holder | undefined {
    const holder = this.#codes.holderOf(code);
    this.#codes.remove(code);
    return holder;
  }

  async startSession(holder: Holder): Promise<Issued> {
    if (holder.token === null) await this.#markAdmin();
    const issued = this.#issue(this.#sessions, holder, SESSION_MS);
    this.#saveSessions();
    return issued;
  }

  holderOfSession(secret: string): Holder | undefined {
    return this.#sessions.holderOf(secret);
  }

  endSession(secret: string): void {
    if (!this.#sessions.remove(secret)) return;
    this.#saveSessions();
    this.onEnded();
  }

  /** A pass never outlasts its token. */
  #issue(passes: Passes, { name, role, token }: Holder, ms: number): Issued {
    const tokenEnds = token === null ? null : this.tokens.withDigest(token)?.expiresAt;
    const expiresAt = tokenEnds === undefined ? 0 : Math.min(this.#clock.now() + ms, tokenEnds ?? Infinity);
    return { secret: passes.issue({ name, role, token }, expiresAt), expiresAt };
  }

  /** A person may have chosen the admin token, so its hash is a slow one: made off this thread, and only when needed. */
  async #markAdmin(): Promise<string> {
    return (this.#adminMark ??= await new Promise<string>((resolve, reject) => {
      scrypt(this.#adminToken, this.realm, 32, (error, key) => (error ? reject(error) : resolve(key.toString('hex'))));
    }));
  }

  #saveSessions(): void {
    this.#journal.putFacts({ sessions: { realm: this.realm, adminMark: this.#adminMark, all: this.#sessions.all } });
  }
}

function isOfAdminToken({ holder }: Pass): boolean {
  return holder.token === null;
}
