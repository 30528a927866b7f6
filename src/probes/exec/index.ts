import type { ProbeKind } from '../probe.ts';
import { storedInteger, storedNumbers } from '../stored.ts';
import { exitComplaints } from './complaints.ts';
import { problems, sample, schema, type ExecSample, type ExecSpec } from './spec.ts';

export const exec = {
  schema,
  problems,
  sample: sample.properties,
  variables: {
    exitCode: {
      type: 'int',
      description: 'The exit code, or 128 plus the number of the signal that ended it.',
      stored: storedInteger('exitCode'),
    },
    stdout: { type: 'string', description: 'What it printed, as UTF-8.' },
    stderr: { type: 'string', description: 'What it printed as an error.' },
    json: { type: 'dyn', description: '`stdout` parsed as JSON.' },
    perf: {
      type: 'map<string, double>',
      description: 'Nagios performance data by label, without units, as in `perf.load1`.',
      stored: storedNumbers,
    },
  },
  givesNumbers: true,
  mostAtOnce: 200,
  storedComplaints: { unlessRead: ['exitCode'], from: exitComplaints },
  load: () => import('./run.ts'),
} as const satisfies ProbeKind<ExecSpec, ExecSample>;
