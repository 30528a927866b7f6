import { Argument, type Command } from 'commander';
import { handledBy } from './handler.ts';
import { durationText } from './options.ts';
import { talkingCommand } from './talking.ts';

export function defineEngineCommands(program: Command): void {
  talkingCommand(program, 'engine', "show the runtime's own health: its scheduler, process and host")
    .option('--now', 'take a sample now, instead of showing that of the last minute')
    .action(handledBy(() => import('./commands/engine.ts')));
  talkingCommand(
    program,
    'switch',
    'change the running process until it restarts; with no arguments, list the switches',
  )
    .addArgument(new Argument('[name]', 'the switch').choices(['log-level', 'trace', 'max-runs', 'profile']))
    .argument('[value]', 'for log-level: debug, info, warn or error; for trace: a task, or off; for max-runs: a number')
    .option('--for <duration>', 'how long to trace (default: 15m) or to profile (default: 10s)', durationText)
    .option('--out <dir>', 'where to save the profiles (default: here)')
    .option('--reason <text>', 'why, for the audit trail')
    .action(handledBy(() => import('./commands/switch.ts')));
}
