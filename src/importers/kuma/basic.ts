import type { Draft } from '../draft.ts';
import type { Place } from '../importer.ts';

/** An Authorization header, for where a user and a password have no fields of their own. */
export function basicHeader(user: string, password: string, place: Place, draft: Draft): string {
  return `Basic ${draft.secrets.literal(`\0${user}:${password}`, 'basic', 'user:password, in base64', place)}`;
}
