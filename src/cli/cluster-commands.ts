import { InvalidArgumentError, Option, type Command } from 'commander';
import { NAME_PATTERN, NAME_RULE } from '../text/names.ts';
import { DURATION_PATTERN, MINUTE, parseDuration, SECOND } from '../time/duration.ts';

export function addClusterOptions(run: Command): void {
  run
    .optionsGroup('Cluster:')
    .addOption(
      databaseOption('a postgres:// URL, which makes this a node of the cluster there (default: SQLite, alone)'),
    )
    .addOption(
      new Option('--name <name>', "this worker's name (default: the host's name in a cluster)")
        .env('WATCHBILL_NAME')
        .argParser(name),
    )
    .addOption(
      new Option('--location <name>', "its group, as tasks' `locations` name it (default: default)")
        .env('WATCHBILL_LOCATION')
        .argParser(name),
    )
    .option('--lease <duration>', 'how long it may be silent before its tasks go to others (default: 6s)', leaseLength);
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
