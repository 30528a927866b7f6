/** The lines of crontab(5). */

export interface Job {
  kind: 'job';
  /** Five fields with single spaces, or a word such as `@daily`. */
  schedule: string;
  /** The line up to what follows the schedule, as it was written. */
  lead: string;
  rest: string;
}

export type Line =
  | { kind: 'blank' | 'unknown' }
  | { kind: 'comment'; text: string }
  | { kind: 'variable'; name: string; value: string }
  | Job;

const VARIABLE = /^\s*(?:"([^"=]+)"|'([^'=]+)'|([A-Za-z_][^\s=]*))\s*=(.*)$/s;
/** With cronie, a leading dash keeps a job out of the log. */
const JOB = /^([ \t]*-?(@\w+|[\d*~][^ \t]*(?:[ \t]+[^ \t]+){4})[ \t]+)([^ \t].*)$/s;

export function parseLine(line: string): Line {
  const trimmed = line.trim();
  if (trimmed === '') return { kind: 'blank' };
  if (trimmed.startsWith('#')) return { kind: 'comment', text: trimmed.replace(/^#+\s*/, '') };
  const [, lead, schedule = '', rest = ''] = JOB.exec(line) ?? [];
  if (lead !== undefined) return { kind: 'job', lead, schedule: schedule.split(/[ \t]+/).join(' '), rest };
  const [, double, single, bare, value = ''] = VARIABLE.exec(line) ?? [];
  const name = double ?? single ?? bare;
  return name === undefined
    ? { kind: 'unknown' }
    : { kind: 'variable', name, value: value.trim().replace(/^(["'])(.*)\1$/s, '$2') };
}

export interface Invocation {
  /** With the space after it. Empty without a user column. */
  user: string;
  /** With cron's escapes still in it. */
  command: string;
  /** From the first unescaped `%` on, which cron gives to the command as its input. */
  input: string;
}

export function invocationOf({ rest }: Job, hasUser: boolean): Invocation {
  const user = hasUser ? (/^[^ \t]+[ \t]*/.exec(rest)?.[0] ?? '') : '';
  let end = user.length;
  while (end < rest.length && rest[end] !== '%') end += rest[end] === '\\' ? 2 : 1;
  return { user, command: rest.slice(user.length, end), input: rest.slice(end) };
}
