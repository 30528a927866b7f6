import { basename } from 'node:path';
import { UsageError } from '../../text/errors.ts';
import { listed } from '../../text/words.ts';
import { MINUTE } from '../../time/duration.ts';
import type { Accepted, Draft } from '../draft.ts';
import { Names, slug } from '../ids.ts';
import { Unsupported, type Check, type Importer, type Place } from '../importer.ts';
import { exactDuration } from '../input/duration.ts';
import { readText } from '../input/files.ts';
import { commentAbove, jobName, userColumnOf } from './guess.ts';
import { cronOf, invocationOf, parseLine, type Job, type Line } from './parse.ts';
import { censored, commandLine, hideInCommand, holdsCredential } from './wrapped.ts';

/** Debian's cron refuses a longer one. */
const LONGEST_COMMAND = 998;

const HEADER = [
  '# Each job reports to its heartbeat through "watchbill wrap", which must be on the PATH that cron gives it.',
  '# Fill in the empty variables in the copy that you install, and keep that copy out of git.',
  '# "watchbill explain ID" shows a ping URL once the runtime has the task. A job with no URL runs, but is not reported.',
];

/** Writes one line of the wrapped crontab. `declare` adds an empty variable to its top, and gives its name. */
type Writer = (idOf: (check: Accepted) => string, declare: (name: string, help: string) => string) => string;

export default {
  title: 'cron',
  read(paths, draft) {
    const outputs = new Names();
    for (const path of paths) {
      const stem = outputs.claim(slug(basename(path)) || 'crontab');
      const crontab = new Crontab(path, stem, draft);
      if (crontab.hasJobs) draft.companions.push((idOf) => ({ path: `${stem}.wrapped`, text: crontab.wrapped(idOf) }));
      else draft.note({ file: path }, 'the file has no jobs');
    }
    if (draft.companions.length === 0) throw new UsageError(`no cron jobs are in ${listed(paths, 'or')}`);
    draft.note(
      undefined,
      "fill in the variables at the top of each .wrapped crontab, check that watchbill and node are on cron's PATH, and install it; until then the heartbeats fail",
    );
    draft.note(
      undefined,
      'cron sets no time limit, but a heartbeat needs one: maxDuration is 1h for a job that runs every hour, and 1d for the others',
    );
  },
} satisfies Importer;

class Crontab {
  readonly hasJobs: boolean;
  readonly #draft: Draft;
  readonly #stem: string;
  readonly #hasUser: boolean;
  readonly #writers: Writer[];
  readonly #pingNames = new Names('_');
  /** As they stand at the line that is being read. */
  readonly #variables = new Map<string, string>();

  constructor(file: string, stem: string, draft: Draft) {
    [this.#stem, this.#draft] = [stem, draft];
    const texts = readText(file).replace(/\n$/, '').split('\n');
    const lines = texts.map(parseLine);
    const jobs = lines.filter((line) => line.kind === 'job');
    const { hasUser, isSure } = userColumnOf(file, jobs);
    this.hasJobs = jobs.length > 0;
    this.#hasUser = draft.hints.userColumn ?? hasUser;
    if (!isSure && draft.hints.userColumn === undefined) {
      const [reading, flag] = hasUser ? ['a user', '--no-user-column'] : ['the command', '--user-column'];
      draft.note({ file }, `the word after each schedule is taken for ${reading}; if that is wrong, pass ${flag}`);
    }
    this.#writers = lines.map((line, i) =>
      this.#read(line, texts[i] ?? '', line.kind === 'job' ? commentAbove(lines, i) : undefined, { file, line: i + 1 }),
    );
  }

  wrapped(idOf: (check: Accepted) => string): string {
    const declared = new Map<string, string>();
    const declare = (name: string, help: string): string => {
      declared.set(name, `# ${help}\n${name}=""`);
      return name;
    };
    const lines = this.#writers.map((write) => write(idOf, declare));
    return [...HEADER, '', ...declared.values(), '', ...lines, ''].join('\n');
  }

  #read(line: Line, text: string, about: string | undefined, place: Place): Writer {
    if (line.kind === 'job') return this.#job(line, about, place);
    if (line.kind === 'unknown') this.#draft.skip(`line ${place.line}`, place, 'it is neither a job nor a variable');
    if (line.kind !== 'variable') return () => censored(text);
    const { name, value } = line;
    this.#variables.set(name, value);
    if (name === 'CRON_TZ')
      this.#draft.note(
        place,
        "the jobs below are expected in this zone; Debian's cron ignores CRON_TZ, so there remove it and pass --timezone",
      );
    if (name === 'MAILTO' && value)
      this.#draft.note(place, 'cron still mails the output; for alerts by mail, add an email channel');
    if (!holdsCredential(name, value)) return () => text;
    this.#draft.note(
      place,
      `${name} holds a credential, so it is empty in ${this.#stem}.wrapped: put its value back when you install that`,
    );
    return () => `# Fill this in.\n${name}=""`;
  }

  #job(job: Job, about: string | undefined, place: Place): Writer {
    const draft = this.#draft;
    const { prefix, command: written, input: writtenInput } = invocationOf(job, this.#hasUser);
    const from = (hint: string) => `the ${hint} in the command, as a variable of ${this.#stem}.wrapped`;
    const command = hideInCommand(written, (value, hint) => draft.secrets.literal(value, hint, from(hint), place));
    const input = censored(writtenInput);
    if (input !== writtenInput)
      draft.note(
        place,
        `a credential in the job's input reads [hidden] in ${this.#stem}.wrapped: put it back when you install that`,
      );
    const safe = censored(written);
    const name = jobName(safe.replaceAll('[hidden]', ''));
    const check = draft.check(name, place, () => this.#heartbeat(job.schedule, written, about, place));
    // Jobs of one name and schedule keep their ids when their lines change places.
    if (check) check.rank += safe;
    const shell = this.#variables.get('SHELL') || '/bin/sh';

    return (idOf, declare) => {
      const id = check && idOf(check);
      const ping =
        id && declare(this.#pingNames.claim(`PING_${id.toUpperCase().replace(/\W/g, '_')}`), `watchbill explain ${id}`);
      const variableOf = (label: string) =>
        declare(
          draft.secrets.nameOf(label, `job ${id ?? name}`, place),
          `The credential in line ${place.line} of the old crontab`,
        );
      const line = commandLine({ prefix, command, input }, shell, ping, variableOf);
      if (line.length > LONGEST_COMMAND)
        draft.note(place, 'the wrapped command is too long for some crons: move the job into a script');
      return job.lead + line;
    };
  }

  #heartbeat(schedule: string, command: string, about: string | undefined, place: Place): Check {
    if (/^@reboot$/i.test(schedule))
      throw new Unsupported('@reboot has no schedule to expect a ping on; the job is left as it is');
    if (schedule.includes('~')) throw new Unsupported('cron picks its time at random; choose one, and import it again');
    if (command.trim() === '') throw new Unsupported('it has no command');
    if (/\bwatchbill wrap\b/.test(command)) throw new Unsupported('it is wrapped already');
    const timezone = this.#variables.get('CRON_TZ') || this.#draft.hints.timezone;
    if (!timezone)
      this.#draft.note(
        { file: place.file },
        "schedules are read as UTC; if cron's machine is in another zone, pass --timezone",
      );
    if (/[^&>]&\s*$/.test(command))
      this.#draft.note(place, 'the job ends in &, so it is reported as a success however it ends; remove the &');
    const delay = Number(this.#variables.get('RANDOM_DELAY')) || 0;
    const isHourly = /^@hourly$|^\S+ \*(\/1)? /i.test(schedule);

    return {
      group: this.#stem,
      template: 'cron-job',
      task: {
        description: about && censored(about),
        cron: cronOf(schedule),
        timezone,
        heartbeat: { grace: exactDuration((5 + delay) * MINUTE), maxDuration: isHourly ? '1h' : '1d' },
      },
    };
  }
}
