import type { RunView } from '../../engine/run.ts';
import { shortCommit } from '../../text/words.ts';
import { printListing, type ListOptions } from '../listing.ts';
import { table } from '../output.ts';
import { RUN_COLUMNS, runCells } from '../run-table.ts';

export default function runs(options: ListOptions & { outcome?: string[] }, id: string): Promise<number> {
  const { from, to, outcome } = options;
  return printListing<RunView>(options, {
    path: `/tasks/${encodeURIComponent(id)}/runs`,
    filters: { outcome },
    none: `${id} has no ${(from ?? to ?? outcome) ? 'such runs' : 'runs yet'}`,
    report: (items) => table(['SCHEDULED', 'COMMIT', ...RUN_COLUMNS], items.map(rowOf)),
  });
}

function rowOf(run: RunView): string[] {
  return [run.scheduledAt, run.commit === null ? '-' : shortCommit(run.commit), ...runCells(run)];
}
