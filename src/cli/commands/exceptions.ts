import type { ExceptionView } from '../../history/exceptions.ts';
import { printable } from '../../text/words.ts';
import { printListing, type ListOptions } from '../listing.ts';
import { colors, table } from '../output.ts';

interface Options extends ListOptions {
  search?: string;
  stack?: boolean;
}

export default function exceptions(options: Options, task: string | undefined): Promise<number> {
  return printListing<ExceptionView>(options, {
    path: '/exceptions',
    filters: { task, search: options.search },
    none: 'no exceptions were found',
    report: (items) =>
      options.stack ? items.map(blockOf).join('\n\n') : table(['AT', 'TASK', 'TYPE', 'MESSAGE'], items.map(rowOf)),
  });
}

function rowOf({ at, task, type, message }: ExceptionView): string[] {
  return [at, task, printable(type) || '-', printable(message)];
}

function blockOf(exception: ExceptionView): string {
  const lines = exception.stack.split(/\r?\n/).filter(Boolean);
  const stack = lines.map((line) => colors.dim(`    ${printable(line.replaceAll('\t', '  '))}`));
  return [rowOf(exception).join('  '), ...stack].join('\n');
}
