import type { Command } from 'commander';
import { handledBy } from './handler.ts';
import { talkingCommand } from './talking.ts';

export function defineMonitorCommands(program: Command): void {
  talkingCommand(program, 'monitors', 'show the built-in monitors, with the values in force and what is firing')
    .argument('[id]', "a task (default: the worker's monitors, and what tasks start from)")
    .action(handledBy(() => import('./commands/monitors.ts')));
}
