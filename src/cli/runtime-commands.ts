import { Argument, Option, type Command } from 'commander';
import { MINUTE, SECOND } from '../time/duration.ts';
import { addAccessOptions } from './access-commands.ts';
import { addClusterOptions, defineMigrate } from './cluster-commands.ts';
import { handledBy } from './handler.ts';
import {
  allowExecOption,
  baseUrl,
  durationText,
  moment,
  tagPair,
  timeServer,
  dataOption,
  listenAddress,
  pollInterval,
  secretsOption,
  wholeNumber,
} from './options.ts';
import { talkingCommand } from './talking.ts';

export function defineRuntimeCommands(program: Command): void {
  const talking = (name: string, description: string): Command => talkingCommand(program, name, description);

  program.commandsGroup('The runtime:');
  const run = program
    .command('run')
    .description('run the tasks of a repository, and apply each new commit')
    .argument('[source]', 'a directory or a git URL (default: the config directory)')
    .option(
      '--branch <name>',
      "the branch to follow (default: the one checked out at the first start, or the remote's default)",
    )
    .option('--path <dir>', 'the config directory inside the source')
    .option('--worktree', 'follow the files on disk instead of commits')
    .addOption(
      new Option('--poll <duration>', 'how often to look for a change')
        .argParser(pollInterval)
        .default(15 * SECOND, '15s'),
    )
    .addOption(
      new Option('--listen <host:port>', 'where to serve the API')
        .env('WATCHBILL_LISTEN')
        .argParser(listenAddress)
        .default(listenAddress('7470'), '127.0.0.1:7470'),
    )
    .option(
      '--public-url <url>',
      'where others reach the runtime, for links and ping URLs (default: where it listens)',
      baseUrl,
    )
    .addOption(dataOption())
    .addOption(secretsOption())
    .addOption(allowExecOption())
    .option('--allow-push', 'let edits from the dashboard be pushed as new branches (default: they give a patch)')
    .option('--signers <file>', 'accept only commits signed by a key in this file')
    .option('--forge-api <url>', "the repository in its forge's API, to set commit statuses in")
    .option(
      '--max-runs <n>',
      'how many runs may be in flight (default: 10,000, or half the limit on open files)',
      wholeNumber(1, 1_000_000),
    )
    .option('--ntp <host>', 'a time server to check the clock against', timeServer)
    .addOption(
      new Option('--dead-man-every <duration>', 'how often to ping WATCHBILL_DEAD_MAN_URL, if it is set')
        .argParser(pollInterval)
        .default(MINUTE, '1m'),
    )
    .option('--threads <n>', 'how many threads run probes', wholeNumber(1, 64), 1)
    .option('--supervise', 'run it as a child, and start it again if it crashes or hangs')
    .addOption(
      new Option('--hung-after <duration>', 'supervise, and kill a runtime that is silent this long (default: 30s)')
        .argParser(pollInterval)
        .implies({ supervise: true }),
    )
    .addOption(
      new Option('--log-level <level>', 'the least level to log')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .addOption(
      new Option('--format <format>', 'how to log (default: text on a terminal, json elsewhere)').choices([
        'text',
        'json',
      ]),
    )
    .action(handledBy(() => import('./commands/run.ts')));
  addClusterOptions(run);
  addAccessOptions(run);
  program
    .command('demo')
    .description('watch an imaginary shop from a scratch repository, through a bad commit and its revert')
    .addOption(
      new Option('--listen <host:port>', 'where to serve the dashboard')
        .argParser(listenAddress)
        .default(listenAddress('0'), 'a free port on 127.0.0.1'),
    )
    .option('--quick', 'tell the story with no pauses, and exit')
    .action(handledBy(() => import('./commands/demo.ts')));
  talking('status', "show the runtime's revision and the health of its tasks")
    .option('--all', 'list every task, however many there are')
    .action(handledBy(() => import('./commands/status.ts')));
  talking('explain', 'say why a task did or did not run, and why anyone was or was not paged')
    .argument('<id>', 'the task')
    .action(handledBy(() => import('./commands/explain.ts')));
  talking('doctor', 'check the installation, the config and the runtime')
    .addOption(secretsOption())
    .action(handledBy(() => import('./commands/doctor.ts')));
  talking('backup', "copy the runtime's database, whether it runs or not")
    .argument('<file>', 'where to write the copy')
    .option('--force', 'replace the file if it exists')
    .action(handledBy(() => import('./commands/backup.ts')));
  talking('restore', 'put a backup in the place of the database of a stopped runtime')
    .argument('<file>', 'the backup')
    .argument('[source]', 'the directory or git URL that "run" is given, unless --data names the place')
    .option('--branch <name>', 'the --branch that "run" is given')
    .option('--path <dir>', 'the --path that "run" is given')
    .action(handledBy(() => import('./commands/restore.ts')));
  defineMigrate(program);

  program.commandsGroup('Acting on the runtime:');
  const onTasks = (name: string, description: string): Command =>
    talking(name, description)
      .argument('[id...]', 'the tasks')
      .option('--tag <key=value>', 'the tasks with this tag; with several, those that have all', tagPair)
      .option('--reason <text>', 'why, for the audit trail');
  onTasks('pause', 'stop running tasks until they are resumed')
    .addOption(new Option('--for <duration>', 'resume after this long').argParser(durationText).conflicts('until'))
    .option('--until <time>', 'resume at this time', moment)
    .action(handledBy(() => import('./commands/pause.ts')));
  onTasks('resume', 'run paused tasks again').action(handledBy(() => import('./commands/resume.ts')));
  onTasks('trigger', 'run tasks now, paused or not').action(handledBy(() => import('./commands/trigger.ts')));
  onTasks('ack', 'acknowledge alerts, which stops their reminders and escalation').action(
    handledBy(() => import('./commands/ack.ts')),
  );
  onTasks('silence', 'hold back the alerts of tasks for a time; with no arguments, list the silences')
    .addOption(new Option('--for <duration>', 'end after this long').argParser(durationText).conflicts('until'))
    .option('--until <time>', 'end at this time', moment)
    .option('--end <silence>', 'end a silence now')
    .action(handledBy(() => import('./commands/silence.ts')));
  talking('drill', 'rehearse a fault or test a channel, and report what came of it')
    .addArgument(
      new Argument('<what>', 'a fault for tasks; channel, to send a test; or report or end, for a drill').choices([
        'fail',
        'hang',
        'slow',
        'stop',
        'channel',
        'report',
        'end',
      ]),
    )
    .argument('[name...]', 'the tasks, the channels and people, or the drill (default: the latest)')
    .option('--tag <key=value>', 'the tasks with this tag; with several, those that have all', tagPair)
    .option('--for <duration>', 'how long, up to 1h (default: until people are told, up to 10m)', durationText)
    .option('--by <duration>', 'how much slow adds to each attempt', durationText)
    .option('--no-wait', 'report how it stands, without waiting for its end')
    .action(handledBy(() => import('./commands/drill.ts')));
  talking('pin', 'hold the runtime on a revision, without touching git')
    .argument('<rev>', 'a commit id, or a name such as HEAD~1 on the branch that it follows')
    .option('--reason <text>', 'why, for whoever sees the pin')
    .action(handledBy(() => import('./commands/pin.ts')));
  talking('unpin', 'follow the branch again').action(handledBy(() => import('./commands/unpin.ts')));
  talking('approve', 'apply the revision that is held')
    .argument('[commit]', 'refuse if another one is held by now')
    .action(handledBy(() => import('./commands/approve.ts')));
}

/** `isChosen` says that the command line starts with `wrap`: its options then end where the job begins. */
export function defineWrap(program: Command, isChosen: boolean): void {
  program.enablePositionalOptions(isChosen).commandsGroup('Beside a job:');
  program
    .command('wrap')
    .description("run a job, and report its start, exit code and last output to a heartbeat's ping URL")
    .usage('[options] [url] -- <program> [arguments...]')
    .argument('<words...>', 'the ping URL, unless it is in WATCHBILL_PING_URL, and the job')
    .option('--no-output', 'send none of its output')
    .addOption(
      new Option('--patience <duration>', 'how long to keep trying to report its end')
        .argParser(pollInterval)
        .default(10 * SECOND, '10s'),
    )
    .passThroughOptions(isChosen)
    .action(handledBy(() => import('./commands/wrap.ts')));
}
