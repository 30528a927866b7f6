import { isIP } from 'node:net';
import { isAbsolute, normalize, sep } from 'node:path';
import { shapeProblems } from '../channels/kinds/shared.ts';
import { connectionProblems, proxyField, tlsField } from '../net/options.ts';
import { fields, oneOf, text, withDefault, type Infer } from '../schema/fields.ts';
import { under, type Problem } from '../schema/problem.ts';
import { hasSecret, maskReferences } from '../secrets/references.ts';

export const s3Field = fields(
  'A bucket of Amazon S3, or of a service with the same API.',
  {
    endpoint: text("The service's URL, without the bucket. The default is Amazon's for the region."),
    bucket: text('The name of the bucket, which must exist.'),
    region: withDefault(text('The region of the bucket.'), 'us-east-1'),
    prefix: text('A folder in the bucket, such as `watchbill/prod`.'),
    addressing: oneOf(
      'Whether the bucket goes in the path or in the host name. The default is `path` with an `endpoint`, or a dot in the bucket.',
      ['path', 'virtual'],
    ),
    accessKeyId: text('From a secret.'),
    secretAccessKey: text('From a secret.'),
    sessionToken: text('For temporary credentials, from a secret.'),
    proxy: proxyField,
    tls: tlsField,
  },
  ['bucket', 'accessKeyId', 'secretAccessKey'],
);

export const archiveField = fields('Where history goes before it is purged: exactly one of these.', {
  directory: text('An absolute path, which must exist, or a path within the data directory.'),
  s3: s3Field,
});

export type S3Spec = Infer<typeof s3Field>;

export const S3_CREDENTIALS = ['accessKeyId', 'secretAccessKey', 'sessionToken'] as const;

/** The runtime's own files have a dot in their names, or one of these. A folder in the place of one would stop it. */
const RESERVED = /\.|^(lock|token)(-|$)/i;

export function archiveProblems({ directory, s3 }: Infer<typeof archiveField>): Problem[] {
  const fault = directory === undefined ? undefined : directoryFault(directory);
  const written = S3_CREDENTIALS.filter((field) => s3?.[field] !== undefined && !isOneSecret(s3[field]));
  return [
    ...(fault ? [problem(['directory'], `directory ${fault}`)] : []),
    ...written.map((field) => problem(['s3', field], `${field} must come from a secret`, 'use ${{ secrets.NAME }}')),
    ...under(['s3'], s3 ? bucketProblems(s3) : []),
  ];
}

/** Also called once the secrets are filled in. No message quotes a value. */
export function bucketProblems({ endpoint, bucket, region, prefix, addressing, proxy, tls }: S3Spec): Problem[] {
  const problems = [
    ...connectionProblems({ url: endpoint ?? 'https://host', proxy, tls }, 'endpoint'),
    ...shapeProblems(['endpoint'], endpoint, /^(?![^/]*\/\/[^/]*@)[^?#]*$/, 'a URL with no user and no query'),
    ...shapeProblems(['bucket'], bucket, /^[a-z\d][\w.-]{1,253}[a-z\d]$/i, 'the name of a bucket, not a URL or a path'),
    ...shapeProblems(['region'], region, /^[\w-]+$/, 'a name such as eu-central-1'),
    ...shapeProblems(['prefix'], prefix, /^(?!(.*\/)?\.\.?(\/|$))\P{Cc}*$/u, 'a path with no . or .. in it'),
  ];
  if (addressing !== 'virtual' || endpoint === undefined || hasSecret(endpoint) || !URL.canParse(endpoint))
    return problems;
  const isAddress = isIP(new URL(endpoint).hostname.replace(/^\[|\]$/g, '')) !== 0;
  return isAddress
    ? [...problems, problem(['addressing'], 'virtual addressing needs an endpoint with a host name')]
    : problems;
}

function directoryFault(directory: string): string | undefined {
  if (/^\w+:\/\//.test(directory)) return 'must be a path, not a URL';
  if (directory.trim() === '' || /\p{Cc}/u.test(directory)) return 'must be a path on one line';
  if (directory.startsWith('~')) return 'must be written out: ~ is not expanded';
  if (isAbsolute(directory)) return undefined;
  const [first = ''] = normalize(directory).split(sep);
  if (first === '..') return 'must stay within the data directory, or be absolute';
  return RESERVED.test(first) ? "may clash with the runtime's own files: use a name such as archive" : undefined;
}

function isOneSecret(value: string): boolean {
  return hasSecret(value) && maskReferences(value, '\0') === '\0';
}

function problem(path: string[], message: string, help?: string): Problem {
  return { rule: 'config/value', path, message, help };
}
