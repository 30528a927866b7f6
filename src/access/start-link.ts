import type { Logger } from 'pino';
import { formatDuration } from '../time/duration.ts';
import { CODE_MS, type Credentials } from './credentials.ts';
import { ADMIN, GUEST_NAME, type Role } from './roles.ts';

/** The code is in the fragment, which neither a link preview nor a proxy's log gets. */
export function linkWith(code: string, publicUrl: string): string {
  return `${publicUrl}/sign-in#code=${code}`;
}

/** Anywhere but on a terminal the log may be shipped to many readers, so there the link only lets one of them look. */
export function logStartLink(
  { credentials, log }: { credentials: Credentials; log: Logger },
  publicUrl: string,
  role: Role | 'none' = process.stdout.isTTY ? 'admin' : 'viewer',
): void {
  if (role === 'none') return log.info(`the dashboard is at ${publicUrl}/, and "watchbill open" signs you in`);
  const holder = role === 'admin' ? ADMIN : { name: GUEST_NAME, role, token: null };
  const link = linkWith(credentials.issueCode(holder).secret, publicUrl);
  const terms = `once and within ${formatDuration(CODE_MS)}; "watchbill open" gives a link for your own role`;
  log.info({ link }, `sign in to the dashboard as ${role} (${terms}): ${link}`);
}
