import { InvalidArgumentError, Option, type Command } from 'commander';
import { NAME_PATTERN, NAME_RULE } from '../text/names.ts';
import { DURATION_PATTERN, MINUTE, parseDuration, SECOND } from '../time/duration.ts';
import { handledBy } from './handler.ts';
import { talkingCommand } from './talking.ts';

export function addClusterOptions(run: Command): void {
  run
    .optionsGroup('Cluster:')
    .addOption(
      databaseOption('a postgres:// URL, which makes this a node of the cluster there (default: SQLite, alone)'),
    )
    .addOption(nameOption("this worker's name (default: the host's name in a cluster)"))
    .addOption(
      new Option('--location <name>', "its group, as tasks' `locations` name it (default: default)")
        .env('WATCHBILL_LOCATION')
        .argParser(name),
    )
    .option('--lease <duration>', 'how long it may be silent before its tasks go to others (default: 6s)', leaseLength);
}

export function defineMigrate(program: Command): void {
  talkingCommand(program, 'migrate', "copy a stopped runtime's data into PostgreSQL, for a cluster to go on from")
    .addOption(databaseOption('a postgres:// URL of an empty database').makeOptionMandatory())
    .addOption(nameOption("the worker that gets the engine's own charts (default: they keep their name)"))
    .action(handledBy(() => import('./commands/migrate.ts')));
}

function nameOption(description: string): Option {
  return new Option('--name <name>', description).env('WATCHBILL_NAME').argParser(name);
}

/** It has no parser, since commander would print a value that one refuses, password and all. */
function databaseOption(description: string): Option {
  return new Option('--database <url>', description).env('WATCHBILL_DATABASE');
}

function name(text: string): string {
  if (new RegExp(NAME_PATTERN).test(text)) return text;
  throw new InvalidArgumentError(`It ${NAME_RULE}.`);
}

function leaseLength(text: string): number {
  const ms = new RegExp(DURATION_PATTERN).test(text) ? parseDuration(text) : 0;
  if (ms >= SECOND && ms <= 10 * MINUTE) return ms;
  throw new InvalidArgumentError('It must be a duration from 1s to 10m, such as 15s.');
}
