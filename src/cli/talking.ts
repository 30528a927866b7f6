import type { Command } from 'commander';
import { dataOption, formatOption } from './options.ts';

/** Defines a command that talks to a runtime. */
export function talkingCommand(program: Command, name: string, description: string): Command {
  return program.command(name).description(description).addOption(dataOption()).addOption(formatOption());
}
