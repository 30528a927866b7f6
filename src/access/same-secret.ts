import { createHash, timingSafeEqual } from 'node:crypto';

/** Compares digests, since the constant-time comparison needs two of one length. */
export function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}
