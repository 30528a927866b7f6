import type { IncidentView } from '../../server/history.ts';
import { printable } from '../../text/words.ts';
import { roughly } from '../../time/duration.ts';
import { printListing, type ListOptions } from '../listing.ts';
import { colors, table } from '../output.ts';

export default function incidents(options: ListOptions, id: string): Promise<number> {
  return printListing<IncidentView>(options, {
    path: `/tasks/${encodeURIComponent(id)}/incidents`,
    none: `${id} has had no incidents${(options.from ?? options.to) ? ' in that time' : ''}`,
    report: (items) => table(['START', 'END', 'FOR', 'KIND', 'RUNS', 'CAUSE'], items.map(rowOf)),
  });
}

function rowOf({ start, end, ms, kind, runs, cause }: IncidentView): string[] {
  return [start, end ?? colors.red('no pass since'), roughly(ms), kind, String(runs), printable(cause?.reason ?? '')];
}
