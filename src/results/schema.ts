import { connectionProblems, headersField, proxyField, tlsField } from '../net/options.ts';
import { duration, fields, mapOf, oneOf, text, withDefault, type Infer, type Schema } from '../schema/fields.ts';
import { kindsOf } from '../schema/kinds.ts';
import type { Problem } from '../schema/problem.ts';
import { MINUTE, parseDuration } from '../time/duration.ts';

const connectionFields = { headers: headersField, proxy: proxyField, tls: tlsField } as const;

const httpSchema = fields(
  'POSTs runs in batches, as the API shows them. A 2xx answer counts as delivered; after any other they are sent again.',
  {
    url: text('Where to send.'),
    format: withDefault(oneOf('The body: a JSON array, or JSON Lines.', ['json', 'jsonl']), 'json'),
    ...connectionFields,
  },
  ['url'],
);

const otlpSchema = fields(
  'Sends runs by OTLP/HTTP, as JSON with gzip.',
  {
    url: text(
      'The base URL, such as `http://collector:4318`. `/v1/logs` or `/v1/metrics` is added unless it is there.',
    ),
    signal: withDefault(oneOf('What a run becomes: a log record, or points of gauges.', ['logs', 'metrics']), 'logs'),
    ...connectionFields,
  },
  ['url'],
);

const pullSchema = fields('Keeps runs for `GET /api/v1/results`.', {
  keep: withDefault(duration('How long a client may stay away and still miss nothing.'), '24h'),
});

export type HttpSinkSpec = Infer<typeof httpSchema>;
export type OtlpSinkSpec = Infer<typeof otlpSchema>;
type PullSpec = Infer<typeof pullSchema>;

export function signalOf({ signal }: OtlpSinkSpec): 'logs' | 'metrics' {
  return signal ?? otlpSchema.properties.signal.default;
}

export function keepOf({ keep }: PullSpec): number {
  return parseDuration(keep ?? pullSchema.properties.keep.default);
}

function otlpProblems(spec: OtlpSinkSpec): Problem[] {
  const named = /\/v1\/(logs|metrics|traces)\/?(\?|$)/.exec(spec.url)?.[1];
  if (named === undefined || named === signalOf(spec)) return connectionProblems(spec);
  const message = `url is for ${named}, but the signal is ${signalOf(spec)}`;
  const help = named === 'traces' ? 'give the URL without /v1/traces' : `set signal: ${named}`;
  return [{ rule: 'config/value', path: ['url'], message, help }, ...connectionProblems(spec)];
}

function pullProblems(spec: PullSpec): Problem[] {
  return keepOf(spec) < MINUTE ? [{ rule: 'config/value', path: ['keep'], message: 'keep must be at least 1m' }] : [];
}

export const resultKinds = kindsOf<{ schema: Schema; problems(spec: unknown): Problem[] }>()({
  http: { schema: httpSchema, problems: (spec: HttpSinkSpec) => connectionProblems(spec) },
  otlp: { schema: otlpSchema, problems: otlpProblems },
  pull: { schema: pullSchema, problems: pullProblems },
});

export const resultsField = mapOf(
  'Where results go, by name.',
  fields('A sink: exactly one kind key.', resultKinds.fields),
);

export type SinkSpec = Infer<typeof resultsField>[string];
