import { http } from '../http/index.ts';
import type { HttpSample } from '../http/spec.ts';
import type { ProbeKind } from '../probe.ts';
import { storedNumbers } from '../stored.ts';
import { problems, schema, type MetricsSpec } from './spec.ts';

const { status, headers, body, cert } = http.sample;
const { ip, timing } = http.variables;
const NUMBERS = 'map<string, double>';

export const metrics = {
  schema,
  problems,
  sample: { status, headers, body, cert },
  variables: {
    value: {
      type: NUMBERS,
      description: 'The value of each name in `select`, as in `value.queue < 100`.',
      stored: storedNumbers,
    },
    increase: {
      type: NUMBERS,
      description:
        'How much each counter has grown since the last run that read it. A condition on it is passed over in the first run.',
    },
    rate: { type: NUMBERS, description: 'That increase, per second.' },
    ip,
    timing,
    cert: http.variables.cert,
  },
  fieldsIn({ select = {} }) {
    const names = Object.keys(select);
    return { value: names, increase: names, rate: names, numbers: names };
  },
  load: () => import('./scrape.ts'),
} as const satisfies ProbeKind<MetricsSpec, HttpSample>;
