import { Argument, type Command } from 'commander';
import { handledBy } from './handler.ts';
import { talkingCommand } from './talking.ts';

export function defineClusterViewCommands(program: Command): void {
  talkingCommand(program, 'cluster', 'show the manager, workers, rebalances and conflicts, or forget a worker')
    .addArgument(
      new Argument(
        '[what]',
        'forget takes a worker that is lost or has left off the list, and ends its alerts',
      ).choices(['forget']),
    )
    .argument('[name]', 'the worker to forget')
    .option('--reason <text>', 'why, for the audit trail')
    .action(handledBy(() => import('./commands/cluster.ts')));
}
