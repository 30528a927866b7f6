import type { Clock } from '../time/clock.ts';
import type { Holder } from './roles.ts';
import { digestOf, newSecret } from './secrets.ts';

export interface Pass {
  digest: string;
  holder: Holder;
  expiresAt: number;
}

export const MOST_PASSES = 1000;

/** Secrets that stand for a token for a time: sessions, or the codes of sign-in links. */
export class Passes {
  readonly #clock: Clock;
  readonly #byDigest: Map<string, Pass>;

  constructor(clock: Clock, stored: Pass[] = []) {
    this.#clock = clock;
    this.#byDigest = new Map(stored.map((pass) => [pass.digest, pass]));
  }

  /** Oldest first. */
  get all(): Pass[] {
    return [...this.#byDigest.values()];
  }

  /** Gives its secret. */
  issue(holder: Holder, expiresAt: number): string {
    this.removeWhere((pass) => pass.expiresAt <= this.#clock.now());
    if (this.#byDigest.size >= MOST_PASSES) this.#makeRoom();
    const secret = newSecret();
    const digest = digestOf(secret);
    this.#byDigest.set(digest, { digest, holder, expiresAt });
    return secret;
  }

  holderOf(secret: string): Holder | undefined {
    const pass = this.#byDigest.get(digestOf(secret));
    return pass && pass.expiresAt > this.#clock.now() ? pass.holder : undefined;
  }

  /** Says whether there was one. */
  remove(secret: string): boolean {
    return this.#byDigest.delete(digestOf(secret));
  }

  removeWhere(isEnded: (pass: Pass) => boolean): void {
    for (const pass of this.#byDigest.values()) if (isEnded(pass)) this.#byDigest.delete(pass.digest);
  }

  /** The token that has the most loses its oldest, so that nobody can push others out by signing in again and again. */
  #makeRoom(): void {
    const counts = new Map<string | null, number>();
    for (const { holder } of this.#byDigest.values()) counts.set(holder.token, (counts.get(holder.token) ?? 0) + 1);
    const most = Math.max(...counts.values());
    const oldest = this.all.find(({ holder }) => counts.get(holder.token) === most);
    if (oldest) this.#byDigest.delete(oldest.digest);
  }
}
