import { Argument, Option, type Command } from 'commander';
import { IMPORTERS } from '../importers/registry.ts';
import { REPORTERS } from '../lint/reporters/registry.ts';
import { handledBy } from './handler.ts';
import {
  allowExecOption,
  dataOption,
  durationText,
  formatOption,
  moment,
  secretsOption,
  tagPair,
  wholeNumber,
} from './options.ts';

const CI_FORMATS = Object.keys(REPORTERS);
const BASE = 'a git revision; "main..." is where this branch left main';
const HEAD = 'the revision to judge (default: the files on disk)';

export function defineFileCommands(program: Command): void {
  program.commandsGroup('Working on files:');
  program
    .command('init')
    .description('start a config: settings, an example task, editor schemas and CI; never overwrites a file')
    .addOption(
      new Option('--ci <service>', 'the CI to set up (default: gitlab if the repository uses it, else github)').choices(
        ['github', 'gitlab', 'none'],
      ),
    )
    .addOption(formatOption())
    .action(handledBy(() => import('./commands/init.ts')));
  program
    .command('import')
    .description("write a config from another monitor's files, and list what cannot be carried over")
    .addArgument(new Argument('<kind>', 'what the files are').choices(Object.keys(IMPORTERS)))
    .argument('<file...>', 'all the files of one installation')
    .requiredOption('--out <dir>', 'where to write the config')
    .option('--force', 'replace files that are there')
    .option('--owner <name>', 'the primary owner of every task')
    .option('--backup <name>', 'the backup owner of every task')
    .option('--tag <key=value>', 'a tag for every task that lacks it; repeat for more', tagPair)
    .option('--var <name=value>', 'write this value for a variable, in place of a secret; repeat for more', tagPair)
    .option('--timezone <zone>', "the IANA zone of the source's machine (default: UTC)")
    .option('--user-column', 'the crontabs name a user before each command (default: judged by their lines)')
    .option('--no-user-column', 'they do not')
    .addOption(formatOption())
    .action(handledBy(() => import('./commands/import.ts')));
  program
    .command('validate')
    .description('check the config against its schema, and its references')
    .addOption(formatOption(...CI_FORMATS))
    .action(handledBy(() => import('./commands/validate.ts')));
  program
    .command('lint')
    .description('validate, and check the policy too')
    .option('--base <rev>', `report only what the change from here affects: ${BASE}`)
    .option('--head <rev>', HEAD)
    .option('--fix', 'write out the built-in values that a rule wants stated')
    .option('--list', 'list the rules')
    .addOption(formatOption(...CI_FORMATS))
    .action(handledBy(() => import('./commands/lint.ts')));
  program
    .command('plan')
    .description('show what a change does')
    .requiredOption('--base <rev>', `what to compare with: ${BASE}`)
    .option('--head <rev>', HEAD)
    .option('--probe', 'run the old and the new definition of each changed task')
    .option('--with-secrets', 'let --probe use secrets; never for a change that you have not read')
    .option('--allow-exec', 'let --probe run programs; never for a change that you have not read')
    .option(
      '--replay <duration>',
      "count the pages before and after over this much of a runtime's history, such as 7d",
      durationText,
    )
    .addOption(secretsOption())
    .addOption(dataOption())
    .addOption(formatOption('markdown'))
    .action(handledBy(() => import('./commands/plan.ts')));
  program
    .command('test')
    .description("run the tasks' offline tests")
    .argument('[id...]', 'the tasks to test (default: all)')
    .addOption(formatOption(...CI_FORMATS))
    .action(handledBy(() => import('./commands/test.ts')));
  program
    .command('check')
    .description('run tasks once, now, with no runtime and no alerts')
    .argument('[id...]', 'the tasks to run (default: all that are enabled)')
    .addOption(allowExecOption())
    .addOption(secretsOption())
    .addOption(formatOption())
    .action(handledBy(() => import('./commands/check.ts')));
  program
    .command('schedule')
    .description('list the coming fire times of a cron expression')
    .argument('<cron>', 'the expression, in quotes')
    .option('--timezone <zone>', 'the IANA zone to read it in', 'UTC')
    .option('--from <time>', 'list times after this one (default: now)', moment)
    .option('--count <n>', 'how many', wholeNumber(1, 10_000), 5)
    .addOption(formatOption())
    .action(handledBy(() => import('./commands/schedule.ts')));

  program.commandsGroup('The history in git:');
  program
    .command('log')
    .description('list the commits that changed the config, or one task, field by field')
    .argument('[id]', 'the task')
    .option('--limit <n>', 'how many', wholeNumber(1, 100_000), 20)
    .addOption(formatOption())
    .action(handledBy(() => import('./commands/log.ts')));
  program
    .command('rollback')
    .description('write a commit that puts the config, or one task, back as it was')
    .argument('[rev]', 'the revision to go back to (default: the one before the last change)')
    .option('--task <id>', 'roll back this task alone')
    .option('--push', 'push the commit, never by force')
    .option('--dry-run', 'show the plan, and write nothing')
    .option('-y, --yes', 'do not ask first on a terminal')
    .addOption(formatOption())
    .action(handledBy(() => import('./commands/rollback.ts')));
}
