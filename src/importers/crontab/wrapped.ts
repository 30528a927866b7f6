/** The crontab again, with each job run through `watchbill wrap`. */
import { shellWord } from '../../init/shell.ts';
import { namesCredential, replaceCredentials, type Replace } from '../credentials.ts';
import { hasMark, mark, MARK, shown } from '../marks.ts';
import type { Invocation } from './parse.ts';

const VALUE = String.raw`(?<quote>["']?)(?<value>(?<=["'])(?:(?!\k<quote>).){1,1024}|[^\s"';|&]{1,1024})`;
const after = (lead: string): RegExp => new RegExp(lead + VALUE, 'dg');

/** The ways in which programs take a credential on their command line. */
const ARGUMENTS: [string, RegExp][] = [
  ['password', after(String.raw`\b(?:mysql|mariadb)[\w-]*\s[^;|&]{0,512}?(?<=\s)-p`)],
  ['password', after(String.raw`\b(?:sshpass|mongo\w*|docker login)\s[^;|&]{0,512}?(?<=\s)-p\s*`)],
  ['password', after(String.raw`\bredis-cli\s[^;|&]{0,512}?(?<=\s)-a\s+`)],
  [
    'password',
    /\b(?:curl|lftp)\s[^;|&]{0,512}?(?<=\s)(?:-[a-zA-Z]{0,8}u|--user)[\s=]*["']?[^\s:,"']{1,256}[:,](?<value>[^\s"']+)/dg,
  ],
  ['', after(String.raw`\s--(?<name>[\w-]{1,64})\s+(?!-)`)],
  ['', /["'](?<name>[\w-]{1,64}): *(?:(?:Bearer|Basic|[Tt]oken) +)?(?<value>[^"']{1,4096})/dg],
];

/** What the shell works out when it runs is not a credential, and neither is the path of one. */
const isIndirect = (value: string): boolean => /^(\$[\w{(]|`|~?\/[\w.-]+\/)/.test(value);

export function hideInCommand(command: string, replace: Replace): string {
  return replaceCredentials(command, (value, hint) => (isIndirect(value) ? value : replace(value, hint)), ARGUMENTS);
}

/** For text that is not run, or that cannot use a variable. */
export function censored(text: string): string {
  return shown(hideInCommand(text, () => mark('0')));
}

export function holdsCredential(name: string, value: string): boolean {
  return value !== '' && ((namesCredential(name) && !isIndirect(value)) || censored(value) !== value);
}

/**
 * The job's shell gets the command as one word, so it sees the text that cron would have given it. A credential is
 * spliced back into that word from a variable. With no `pingVariable` the job is not wrapped.
 */
export function commandLine(
  { user, command, input }: Invocation,
  shell: string,
  pingVariable: string | undefined,
  variableOf: (label: string) => string,
): string {
  const word = `'${command.replaceAll("'", String.raw`'\''`)}'`.replace(
    MARK,
    (_, label: string) => `'"$${variableOf(label)}"'`,
  );
  const inShell = `${shellWord(shell)} -c ${word}`;
  if (pingVariable === undefined) return user + (hasMark(command) ? inShell : command) + input;
  const job = /^\/[\w./-]+( +[\w./:=,@+-]+)* *$/.test(command) ? command : inShell;
  return `${user}WATCHBILL_PING_URL="$${pingVariable}" watchbill wrap -- ${job}${input}`;
}
