import { stringify } from 'csv-stringify/sync';
import { runView, type Run, type RunView } from '../engine/run.ts';

interface ExportFormat {
  type: string;
  head: string;
  lines(runs: Run[]): string;
}

const COLUMNS = [
  'id',
  'task',
  'scheduledAt',
  'startedAt',
  'outcome',
  'ms',
  'attempts',
  'status',
  'errorClass',
  'phase',
  'bytes',
  'requests',
  'ip',
  'timing.dns',
  'timing.connect',
  'timing.tls',
  'timing.wait',
  'timing.transfer',
  'maintenance',
  'drill',
  'commit',
  'reason',
  'numbers',
];

/** A target's text must not be run as a formula when the file is opened in a spreadsheet. */
const CSV = {
  escape_formulas: true,
  record_delimiter: 'windows',
  quoted_match: /[\r\n;\t]/,
  cast: { boolean: String },
} as const;

export const EXPORT_FORMATS = {
  jsonl: {
    type: 'application/jsonl; charset=utf-8',
    head: '',
    lines: (runs) => runs.map((run) => `${JSON.stringify(runView(run))}\n`).join(''),
  },
  csv: {
    type: 'text/csv; charset=utf-8',
    head: stringify([COLUMNS], CSV),
    lines: (runs) =>
      stringify(
        runs.map((run): RunView => runView(run)),
        { ...CSV, columns: COLUMNS },
      ),
  },
} satisfies Record<string, ExportFormat>;
