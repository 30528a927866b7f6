/** Assertion variables that any probe with a connection can offer. */
import type { Variable } from '../assertions/language.ts';
import type { Certificate } from '../net/certificate.ts';
import type { Phase, Scope } from '../net/scope.ts';
import { fields, listOf, text, type Infer } from '../schema/fields.ts';
import { DAY, MINUTE } from '../time/duration.ts';

export const ipVariable: Variable = {
  type: 'string',
  description: "The address that was connected to: the proxy's, if there is one.",
  stored: () => ({ at: ['ip'] }),
};

export const timingVariable = {
  type: 'map<string, double>',
  description: 'Milliseconds in each phase, summed over redirects.',
  fields: {
    dns: 'Finding the address.',
    connect: 'Connecting, through the proxy if there is one.',
    tls: 'The TLS handshake.',
    wait: 'From sending the request to the end of the response headers.',
    transfer: 'Reading the body.',
  } satisfies Record<Phase, string>,
  stored: ([phase]) => (phase === undefined ? undefined : { at: ['timing', phase] }),
} satisfies Variable;

export const certVariable = {
  type: 'map',
  description: 'The certificate of the first TLS connection. Missing when there was none.',
  fields: {
    daysLeft: 'Days, with a fraction, until the first certificate on the verified path expires.',
    expiresAt: 'That moment, as a timestamp.',
    expiring: 'The common name of that certificate.',
    subject: "The common name of the server's certificate.",
    issuer: 'The common name of its issuer.',
    names: 'The host names and addresses that it is valid for.',
    fingerprint: 'Its SHA-256 fingerprint, as upper-case hex pairs with colons.',
    protocol: 'The TLS version, such as `TLSv1.3`.',
  } satisfies Record<keyof Certificate | 'daysLeft', string>,
  stored([field]) {
    if (field === undefined || field === 'names' || field === 'fingerprint') return undefined;
    return { at: ['cert', field], ...(field === 'expiresAt' && { revive: (stored) => new Date(String(stored)) }) };
  },
} satisfies Variable;

/** The values of `ip`, `timing` and `cert`. */
export function connectionValues({ ip, timing, cert }: Scope): object {
  return { ip, timing, cert: certValue(cert, Date.now()) };
}

export function certValue(cert: Certificate | undefined, now: number): object | undefined {
  if (!cert) return undefined;
  const expiresAt = new Date(cert.expiresAt);
  return { ...cert, expiresAt, daysLeft: daysLeft(cert, now) };
}

export function daysLeft(cert: Certificate, now: number): number {
  return Math.floor(((Date.parse(cert.expiresAt) - now) / DAY) * 100) / 100;
}

export const certSample = fields('Its certificate. An encrypted connection has one with 90 days left by default.', {
  daysLeft: { type: 'number', description: 'Days until it expires.', minimum: -100_000, maximum: 100_000 },
  subject: text(certVariable.fields.subject),
  issuer: text(certVariable.fields.issuer),
  names: listOf(certVariable.fields.names, text()),
  fingerprint: text(certVariable.fields.fingerprint),
  protocol: text(certVariable.fields.protocol),
});

export function madeUpCertificate(
  { daysLeft: days = 90, ...given }: Infer<typeof certSample>,
  host: string,
): Certificate {
  // The extra minute keeps `daysLeft`, which rounds down, at the value given.
  const expiresAt = new Date(Date.now() + days * DAY + MINUTE).toISOString();
  return {
    subject: host,
    issuer: '',
    names: [host],
    fingerprint: '',
    protocol: 'TLSv1.3',
    expiresAt,
    expiring: given.subject ?? host,
    ...given,
  };
}
