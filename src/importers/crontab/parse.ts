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
  /** What cron itself reads: the user, and options such as `-n`, with the space after them. */
  prefix: string;
  /** With cron's escapes still in it. */
  command: string;
  /** From the first unescaped `%` on, which cron gives to the command as its input. */
  input: string;
}

export function invocationOf({ rest }: Job, hasUser: boolean): Invocation {
  const user = hasUser ? (/^[^ \t]+[ \t]*/.exec(rest)?.[0] ?? '') : '';
  const prefix = user + (/^(?:-[nqs]+[ \t]+)+/.exec(rest.slice(user.length))?.[0] ?? '');
  let end = prefix.length;
  while (end < rest.length && rest[end] !== '%') end += rest[end] === '\\' ? 2 : 1;
  return { prefix, command: rest.slice(prefix.length, end), input: rest.slice(end) };
}

/** As a task spells it. To cron, a step that is longer than its field leaves the first value, so every 90th minute is hourly. */
export function cronOf(schedule: string): string {
  const fields = schedule.replace(/^@midnight$/i, '@daily').split(' ');
  const isOverlong = (field: string, i: number) => Number(/^\*\/(\d+)$/.exec(field)?.[1]) > ([60, 24][i] ?? Infinity);
  return fields.map((field, i) => (isOverlong(field, i) ? '0' : field)).join(' ');
}
