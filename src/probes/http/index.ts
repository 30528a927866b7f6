import { certVariable, ipVariable, timingVariable } from '../connection-values.ts';
import type { ProbeKind } from '../probe.ts';
import { storedInteger } from '../stored.ts';
import { statusComplaints } from './complaints.ts';
import { problems, sample, schema, type HttpSample, type HttpSpec } from './spec.ts';

export const http = {
  schema,
  problems,
  sample: sample.properties,
  variables: {
    status: { type: 'int', description: 'The status code of the final response.', stored: storedInteger('status') },
    headers: {
      type: 'map<string, string>',
      description: 'Its headers by lower-case name, as in `headers["content-type"]`. Repeats are joined with commas.',
      lowerCaseKeys: true,
    },
    body: { type: 'string', description: 'Its body, decompressed and decoded by its charset (UTF-8 by default).' },
    json: { type: 'dyn', description: 'The body parsed as JSON.' },
    url: { type: 'string', description: 'The final URL, after redirects.' },
    ip: ipVariable,
    timing: timingVariable,
    cert: certVariable,
  },
  storedComplaints: { unlessRead: ['status'], from: statusComplaints },
  load: () => import('./request.ts'),
} as const satisfies ProbeKind<HttpSpec, HttpSample>;
