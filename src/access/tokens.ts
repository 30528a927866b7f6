import type { Journal } from '../store/journal.ts';
import { UsageError } from '../text/errors.ts';
import type { Clock } from '../time/clock.ts';
import { ADMIN, GUEST_NAME, type Identity } from './roles.ts';
import { digestOf, newSecret } from './secrets.ts';

export interface NamedToken extends Identity {
  digest: string;
  createdAt: number;
  createdBy: string;
  expiresAt: number | null;
}

export const MOST_TOKENS = 1000;

/** The named tokens. One that has expired stays listed until it is revoked. */
export class Tokens {
  readonly #clock: Clock;
  readonly #journal: Pick<Journal, 'putFacts'>;
  readonly #byDigest: Map<string, NamedToken>;

  constructor(clock: Clock, journal: Pick<Journal, 'putFacts'>, stored: NamedToken[] = []) {
    this.#clock = clock;
    this.#journal = journal;
    this.#byDigest = new Map(stored.map((token) => [token.digest, token]));
  }

  /** Oldest first. */
  get all(): NamedToken[] {
    return [...this.#byDigest.values()];
  }

  named(name: string): NamedToken | undefined {
    return this.all.find((token) => token.name === name);
  }

  withDigest(digest: string): NamedToken | undefined {
    return this.#byDigest.get(digest);
  }

  isExpired({ expiresAt }: NamedToken): boolean {
    return expiresAt !== null && expiresAt <= this.#clock.now();
  }

  create(wanted: Omit<NamedToken, 'digest' | 'createdAt'>): { token: NamedToken; secret: string } {
    const { name } = wanted;
    if (name === ADMIN.name || name === GUEST_NAME) throw new UsageError(`the name ${name} is reserved`);
    if (this.named(name)) throw new UsageError(`there is a token named ${name} already: revoke it first`);
    if (this.#byDigest.size >= MOST_TOKENS)
      throw new UsageError(`there are ${MOST_TOKENS} tokens already, which is the limit`);
    const secret = `wb_${newSecret()}`;
    const token = { ...wanted, digest: digestOf(secret), createdAt: this.#clock.now() };
    this.#byDigest.set(token.digest, token);
    this.#journal.putFacts({ tokens: this.all });
    return { token, secret };
  }

  remove({ digest }: NamedToken): void {
    this.#byDigest.delete(digest);
    this.#journal.putFacts({ tokens: this.all });
  }
}
