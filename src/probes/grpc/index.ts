import type { StoredValue } from '../../assertions/language.ts';
import { hostField, hostProblems, ipFamilyField, tlsProblems } from '../../net/hosts.ts';
import { tlsField } from '../../net/options.ts';
import { count, fields, mapOf, oneOf, text, withDefault, type Infer } from '../../schema/fields.ts';
import type { Path, Problem } from '../../schema/problem.ts';
import { fillSecrets } from '../../secrets/references.ts';
import { certSample, certVariable, ipVariable, timingVariable } from '../connection-values.ts';
import type { ProbeKind } from '../probe.ts';

/** By their numbers on the wire, as are {@link CODES}. */
export const HEALTHS = ['UNKNOWN', 'SERVING', 'NOT_SERVING', 'SERVICE_UNKNOWN'] as const;

export const CODES = [
  'OK',
  'CANCELLED',
  'UNKNOWN',
  'INVALID_ARGUMENT',
  'DEADLINE_EXCEEDED',
  'NOT_FOUND',
  'ALREADY_EXISTS',
  'PERMISSION_DENIED',
  'RESOURCE_EXHAUSTED',
  'FAILED_PRECONDITION',
  'ABORTED',
  'OUT_OF_RANGE',
  'UNIMPLEMENTED',
  'INTERNAL',
  'UNAVAILABLE',
  'DATA_LOSS',
  'UNAUTHENTICATED',
] as const;

const schema = fields(
  'Calls `grpc.health.v1.Health/Check` on a new connection. The call must succeed, unless an `expect` assertion reads `code`, and give SERVING, unless one reads `health`.',
  {
    host: hostField,
    port: count('The port.', 1, 65_535),
    service: text('The service to ask about. The default is the server as a whole.'),
    metadata: mapOf('Metadata to send. Write the value in base64 if the name ends in `-bin`.', text()),
    authority: text(
      'The `:authority` that a gateway routes by. The default is `tls.serverName`, or else the host and port.',
    ),
    ipFamily: ipFamilyField,
    tls: { ...tlsField, description: `Turns TLS on: \`tls: {}\` is enough. ${tlsField.description}` },
  },
  ['host', 'port'],
);

const sample = fields('A made-up answer of the health service.', {
  health: withDefault(oneOf('The health that a gRPC server reports.', HEALTHS), 'SERVING'),
  code: withDefault(oneOf('The status code of a gRPC call.', CODES), 'OK'),
  message: text('The message that comes with that code.'),
  cert: certSample,
});

export type GrpcSpec = Infer<typeof schema>;
export type GrpcSample = Infer<typeof sample>;

/** The call sets these itself, or HTTP/2 forbids them. */
const RESERVED =
  /^(grpc-.*|content-(type|length)|te|host|connection|proxy-connection|keep-alive|transfer-encoding|upgrade|http2-settings)$/i;

/** What is wrong with the text that goes on the wire. A run asks again, once the secrets are filled in. */
export function wireProblems({ authority, metadata = {} }: GrpcSpec, fill = (value: string) => value): Problem[] {
  const found: Problem[] = [];
  const report = (path: Path, message: string, help?: string, atKey = false): void => {
    found.push({ rule: 'config/value', path, message, help, atKey });
  };
  if (authority !== undefined && !/^([\w.-]+|\[[\da-f:.]+\])(:\d+)?$/i.test(fill(authority)))
    report(['authority'], 'authority must be a host name, with or without a port');
  for (const [name, value] of Object.entries(metadata)) {
    const path = ['metadata', name];
    if (RESERVED.test(name))
      report(path, `the ${name} metadata cannot be set`, /^host$/i.test(name) ? 'set authority' : 'remove it', true);
    else if (!/^[\w.-]+$/.test(name))
      report(path, `"${name}" is not a valid metadata name`, 'use letters, digits, _, - and .', true);
    else if (/-bin$/i.test(name) && !/^[A-Za-z\d+/]*={0,2}$/.test(fill(value).trim()))
      report(path, `the ${name} metadata must be base64`);
    else if (/[^ -~]/.test(fill(value).trim()))
      report(
        path,
        `the ${name} metadata must be printable ASCII on one line`,
        'send anything else as base64, under a name that ends in -bin',
      );
  }
  return found;
}

/** A run's output is the health, or else starts with the code. `UNKNOWN` alone may be either. */
function storedAnswer(part: 'code' | 'health'): () => StoredValue {
  const revive = (output: unknown): string | undefined => {
    if (output === 'UNKNOWN') return undefined;
    const health = HEALTHS.find((each) => each === output);
    return part === 'health' ? (health ?? '') : health ? 'OK' : String(output).split(' ', 1)[0];
  };
  return () => ({ at: ['output'], revive });
}

export const grpc = {
  schema,
  problems: (spec) => [
    ...hostProblems(spec.host, { hasPort: true }),
    ...wireProblems(spec, (value) => fillSecrets(value, () => '0')),
    ...tlsProblems(spec.tls),
  ],
  sample: sample.properties,
  variables: {
    health: {
      type: 'string',
      description: '`SERVING`, `NOT_SERVING`, `UNKNOWN` or `SERVICE_UNKNOWN`. Empty when the call failed.',
      stored: storedAnswer('health'),
    },
    code: {
      type: 'string',
      description: "The call's status code by name, such as `OK` or `UNAVAILABLE`.",
      stored: storedAnswer('code'),
    },
    message: { type: 'string', description: 'The message that came with the code, or else empty.' },
    ip: { ...ipVariable, description: 'The address that was connected to.' },
    timing: { ...timingVariable, description: 'Milliseconds in each phase.' },
    cert: certVariable,
  },
  storedComplaints: { unlessRead: ['code', 'health'] },
  load: () => import('./run.ts'),
} as const satisfies ProbeKind<GrpcSpec, GrpcSample>;
