/** The crontab again, with each job run through `watchbill wrap`. */
import { shellWord } from '../../init/shell.ts';
import { namesCredential, replaceCredentials, type Replace } from '../credentials.ts';
import { hasMark, mark, MARK, shown } from '../marks.ts';
import type { Invocation } from './parse.ts';

const VALUE = String.raw`(?<quote>["']?)(?<value>(?<=["'])(?:(?!\k<quote>).){1,1024}|[^\s"';|&]{1,1024})`;
const after = (lead: string): RegExp => new RegExp(lead + VALUE, 'dg');
const option = (programs: string, flag: string): RegExp =>
  after(String.raw`\b(?:${programs})\s[^;|&]{0,512}?(?<=\s)${flag}`);

/** The ways in which programs take a credential on their command line. */
const ARGUMENTS: [string, RegExp][] = [
  ['password', option(String.raw`(?:mysql|mariadb|7z|rar)[\w-]*`, '-p')],
  ['password', option(String.raw`sshpass|mongo\w*|docker login`, String.raw`-p\s*`)],
  ['password', option('redis-cli', String.raw`-a\s+`)],
  ['password', option(String.raw`zip|ipmitool|sqlcmd|mosquitto_\w+`, String.raw`-P\s+`)],
  ['password', option(String.raw`ldap\w+`, String.raw`-w\s+`)],
  ['password', option('openssl', String.raw`(?:-k\s+|pass:)`)],
  ['password', option('smbclient', String.raw`-U\s*[\w.-]{1,64}\\%`)],
  ['password', new RegExp(String.raw`\becho\s+${VALUE}(?=["']?\s*\|\s*sudo\s+-S)`, 'dg')],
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
  { prefix, command, input }: Invocation,
  shell: string,
  pingVariable: string | undefined,
  variableOf: (label: string) => string,
): string {
  const word = `'${command.replaceAll("'", String.raw`'\''`)}'`.replace(
    MARK,
    (_, label: string) => `'"$${variableOf(label)}"'`,
  );
  const inShell = `${shellWord(shell)} -c ${word}`;
  if (pingVariable === undefined) return prefix + (hasMark(command) ? inShell : command) + input;
  // A script with no #! line is read by the shell that starts it, which without one is sh.
  const job = shell === '/bin/sh' && /^\/[\w./-]+( +[\w./:=,@+-]+)* *$/.test(command) ? command : inShell;
  return `${prefix}WATCHBILL_PING_URL="$${pingVariable}" watchbill wrap -- ${job}${input}`;
}
