/** What a crontab does not say outright: whether it names users, and what to call a job. */
import { posix, resolve } from 'node:path';
import { parseLine, type Job, type Line } from './parse.ts';

const USERS =
  /^(root|www-data|www|nobody|apache|nginx|httpd?|daemon|admin|ubuntu|debian|ec2-user|pi|deploy|app|munin|list|news)$/;
/** Programs that only lead up to the job. */
const PRELUDE = /^(cd|test|\[\[?|sleep|source|\.|export|set|umask|mkdir|command|if|fi|true|echo|date|printf)$/;
/** Programs that run the job that they are given. */
const RUNNERS =
  /^((ba|z|da|a|k)?sh|env|nice|ionice|nohup|flock|timeout|chronic|cronic|sudo|su|exec|time|then|run-parts|run-one|python[\d.]*|php[\d.]*|perl|ruby|node|java|bundle|npm|npx)$/;
const TOOLS =
  /^(curl|wget|find|rm|cp|mv|tar|rsync|docker|make|systemctl|service|certbot|mysqldump|pg_dump|logrotate|touch|cat|restic|borg|apt(-get)?)$/;

const LEGEND = /\bdom\s+mon\b|day of (the )?(week|month)\W+(month|command|\d)/i;
const LONGEST_COMMENT = 6;

/** `isSure` is false when the lines fit both readings. */
export function userColumnOf(path: string, jobs: Job[]): { hasUser: boolean; isSure: boolean } {
  if (/^\/etc\/crontab$|\/cron\.d\/[^/]+$/.test(resolve(path))) return { hasUser: true, isSure: true };
  const words = jobs.map(({ rest }) => rest.trim().split(/[ \t]+/, 2));
  const isCommand = (word: string): boolean => [PRELUDE, RUNNERS, TOOLS].some((names) => names.test(word));
  const users = words.filter(([first = '', second]) => USERS.test(first) && second !== undefined).length;
  const commands = words.filter(
    ([first = '', second = '-']) => !/^[a-z_][\w-]*\$?$/i.test(first) || /^[-<>|&;]/.test(second) || isCommand(first),
  ).length;
  if (users + commands > 0) return { hasUser: users > commands, isSure: users === 0 || commands === 0 };
  const hasUser = words.every(([, second = '']) => second.includes('/') || isCommand(second));
  return { hasUser, isSure: jobs.length === 0 };
}

/** The comment right above a job, unless that is the legend of the columns or a job that was turned off. */
export function commentAbove(lines: Line[], index: number): string | undefined {
  const texts: string[] = [];
  for (let i = index - 1, line = lines[i]; line?.kind === 'comment'; line = lines[--i]) texts.push(line.text);
  const text = texts
    .filter((each) => /\p{L}{2}/u.test(each) && parseLine(each).kind === 'unknown')
    .toReversed()
    .join('\n')
    // A line that begins in lower case goes on from the last.
    .replace(/\n(?=\p{Ll})/gu, ' ');
  return text === '' || texts.length > LONGEST_COMMENT || LEGEND.test(text) ? undefined : text;
}

/** The program or script that does the work, with its subcommand. Other arguments may be credentials. */
export function jobName(command: string): string {
  // Quoted text is an argument, unless it is a shell's script, a path or a URL.
  const unquoted = command.replace(/(\s-[a-z]{0,3}c\s+)?('[^']*'|"[^"]*")/g, (text, script?: string) =>
    script || /^.(\/|\w+:\/\/)/.test(text) ? text : ' - ',
  );
  const bare = unquoted.replace(/\s#.*|\$\([^()]*\)|`[^`]*`|\d?>>?&?\s*[^\s;|&]+/g, ' ');
  for (const part of bare.split(/&&|\|\||[;|]/)) {
    const words = part
      .replace(/['"{}()]/g, ' ')
      .trim()
      .split(/\s+/);
    const at = words.findIndex(
      (word) =>
        !RUNNERS.test(posix.basename(word)) && !/^(-.*|\w+=.*|\d+[smhd]?|.*\.(lock|lockfile|pid)|!|)$/.test(word),
    );
    const program = posix.basename(words[at] ?? '');
    if (program === '' || PRELUDE.test(program)) continue;
    const next = words[at + 1] ?? '';
    const host = /^(curl|wget)$/.test(program) ? /:\/\/(?:[^/\s]*@)?([\w.-]+)/.exec(part)?.[1] : undefined;
    const detail = host ?? (/^[a-z]{2,16}([:-][a-z]{2,16}){0,2}$/.test(next) ? next : '');
    return `${program.replace(/\.(sh|bash|py|php|pl|rb|js|mjs|ts|jar)$/, '')} ${detail}`.trim();
  }
  return 'job';
}
