import type { Command } from 'commander';
import { defineAccessCommands } from './access-commands.ts';
import { defineClusterViewCommands } from './cluster-view-commands.ts';
import { defineEngineCommands } from './engine-commands.ts';
import { defineFileCommands } from './file-commands.ts';
import { defineHistoryCommands } from './history-commands.ts';
import { defineMonitorCommands } from './monitor-commands.ts';
import { defineRuntimeCommands, defineWrap } from './runtime-commands.ts';

export function defineCommands(program: Command, firstWord?: string): void {
  defineFileCommands(program);
  defineRuntimeCommands(program);
  defineHistoryCommands(program);
  program.commandsGroup('The engine itself:');
  defineEngineCommands(program);
  defineMonitorCommands(program);
  defineClusterViewCommands(program);
  defineAccessCommands(program);
  defineWrap(program, firstWord === 'wrap');
}
