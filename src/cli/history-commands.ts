import { Option, type Command } from 'commander';
import { handledBy } from './handler.ts';
import { dataOption, durationText, momentOrAge, tagPair, wholeNumber } from './options.ts';
import { talkingCommand } from './talking.ts';

export function defineHistoryCommands(program: Command): void {
  program.commandsGroup('History:');
  const listing = (name: string, description: string): Command =>
    overRange(talkingCommand(program, name, description), 'the oldest')
      .option('--limit <n>', 'how many', wholeNumber(1, 1000), 20)
      .option('--cursor <cursor>', 'go on from an earlier page');

  listing('runs', "list a task's runs, newest first")
    .argument('<id>', 'the task')
    .addOption(outcomeOption())
    .action(handledBy(() => import('./commands/runs.ts')));
  overRange(
    talkingCommand(program, 'stats', "show a task's uptime, percentiles, failures and numbers"),
    'a day before --to',
  )
    .argument('<id>', 'the task')
    .option('--step <duration>', 'show them for each step of this many minutes, hours or days', durationText)
    .action(handledBy(() => import('./commands/stats.ts')));
  listing('incidents', 'list the times that a task was down, with their causes, newest first')
    .argument('<id>', 'the task')
    .action(handledBy(() => import('./commands/incidents.ts')));
  listing('exceptions', 'list the exceptions that jobs reported, newest first')
    .argument('[id]', 'the task (default: all)')
    .option('--search <words>', 'those whose type, message or stack has all these words')
    .option('--stack', 'show their stacks')
    .action(handledBy(() => import('./commands/exceptions.ts')));
  overRange(program.command('export').description('print runs as JSON Lines or CSV'), 'the oldest')
    .argument('[id...]', 'the tasks (default: all, removed ones too)')
    .option('--tag <key=value>', 'the tasks with this tag; with several, those that have all', tagPair)
    .addOption(outcomeOption())
    .addOption(dataOption())
    .addOption(new Option('--format <format>', 'how to print them').choices(['jsonl', 'csv']).default('jsonl'))
    .action(handledBy(() => import('./commands/export.ts')));
  talkingCommand(program, 'jobs', "show the runtime's own jobs, such as compaction and the purge")
    .option('--trigger <job>', 'run this one now')
    .action(handledBy(() => import('./commands/jobs.ts')));
}

function overRange(command: Command, usualStart: string): Command {
  return command
    .option('--from <time>', `a time, or how long ago, such as 7d (default: ${usualStart})`, momentOrAge)
    .option('--to <time>', 'a time, or how long ago (default: now)', momentOrAge);
}

function outcomeOption(): Option {
  return new Option('--outcome <outcomes>', 'only runs with one of these, such as fail,timeout').argParser(
    (text, earlier?: string[]) => [...(earlier ?? []), ...text.split(',').map((word) => word.trim())],
  );
}
