import {
  asciiName,
  authorityIn,
  ipFamilyField,
  isAddress,
  parseHost,
  splitPort,
  tlsProblems,
} from '../../net/hosts.ts';
import { tlsField } from '../../net/options.ts';
import { count, fields, flag, listOf, oneOf, text, withDefault, type Infer } from '../../schema/fields.ts';
import type { Problem } from '../../schema/problem.ts';
import { hasSecret } from '../../secrets/references.ts';
import { certSample, certVariable, ipVariable, timingVariable } from '../connection-values.ts';
import type { ProbeKind } from '../probe.ts';

const TYPES = ['A', 'AAAA', 'CNAME', 'MX', 'NS', 'TXT', 'SRV', 'SOA', 'PTR', 'CAA'] as const;

const FLAGS = {
  aa: 'The server is an authority for the name.',
  ra: 'The server offers recursion.',
  ad: 'The server says that it validated the answer with DNSSEC.',
} as const;

const schema = fields(
  'Asks a DNS server one question. The response code must be NOERROR, unless an `expect` assertion reads `rcode`, and there must be an answer of the asked type, unless one reads `answers`.',
  {
    name: text('The whole name to ask about: no search list applies. For PTR it can be an IP address.'),
    type: oneOf('The record type. The default is A, or PTR when `name` is an address.', TYPES),
    server: text("The server's name or address, with `:port` if that is not 53. The default is the system's servers."),
    protocol: oneOf('The default is UDP, and then TCP if the reply does not fit.', ['udp', 'tcp']),
    tls: { ...tlsField, description: 'Use DNS over TLS, by default on port 853. `{}` gives the default settings.' },
    recursion: withDefault(flag('Ask the server to find answers that it does not have.'), true),
    ipFamily: ipFamilyField,
  },
  ['name'],
);

const sample = fields('A made-up DNS reply.', {
  rcode: withDefault(
    oneOf('Its response code.', ['NOERROR', 'FORMERR', 'SERVFAIL', 'NXDOMAIN', 'NOTIMP', 'REFUSED']),
    'NOERROR',
  ),
  answers: listOf('Its answers, spelt as in `answers`. With NOERROR there is one by default.', text()),
  ttl: withDefault(count('Their TTL, in seconds.', 0, 2 ** 31 - 1), 300),
  flags: fields('Its flags. Each is false by default.', { aa: flag(FLAGS.aa), ra: flag(FLAGS.ra), ad: flag(FLAGS.ad) }),
  cert: certSample,
});

export type RecordType = (typeof TYPES)[number];
export type DnsSpec = Infer<typeof schema>;
export type DnsSample = Infer<typeof sample>;

export const dns = {
  schema,
  problems,
  sample: sample.properties,
  variables: {
    rcode: {
      type: 'string',
      description: 'The response code, such as `NOERROR`, `NXDOMAIN` or `SERVFAIL`.',
      stored: () => ({ at: ['rcode'] }),
    },
    answers: {
      type: 'list<string>',
      description: 'The values of the asked type for the name, through any aliases, sorted: `"192.0.2.1" in answers`.',
    },
    records: {
      type: 'list<map<string, dyn>>',
      description:
        'The answer section. Each record has `name`, `type`, `ttl`, `value`, the fields of its type, and `line`: all of it as `dig` prints it.',
    },
    authority: { type: 'list<map<string, dyn>>', description: 'The records of the authority section.' },
    additional: { type: 'list<map<string, dyn>>', description: 'The records of the additional section.' },
    flags: { type: 'map<string, bool>', description: 'The flags of the reply.', fields: FLAGS },
    ip: { ...ipVariable, description: 'The address of the server that answered.' },
    timing: timingVariable,
    cert: certVariable,
  },
  storedComplaints: { unlessRead: ['rcode', 'answers'] },
  load: () => import('./run.ts'),
} as const satisfies ProbeKind<DnsSpec, DnsSample>;

/** Wider than a host name: the root, wildcards and the slashes of RFC 2317 can be asked about. */
export function parseName(name: string): string | undefined {
  const isSlip = /^\d[\d.]*$/.test(name) || (name.includes('/') && !/\.arpa\.?$/i.test(name));
  return isSlip ? undefined : asciiName(name, /^\.$|^([\w*/-]{1,63}(\.|$))+$/);
}

export function parseServer(server: string): { host: string; port: number | undefined } | undefined {
  const { host: written, port } = splitPort(server);
  const host = parseHost(written);
  return host === undefined || port === 0 || (port ?? 0) > 65_535 ? undefined : { host, port };
}

function problems({ name, type, server, protocol, tls }: DnsSpec): Problem[] {
  const found = tlsProblems(tls);
  const report = (field: string, message: string, help?: string): void => {
    found.push({ rule: 'config/value', path: [field], message, help });
  };
  if (isAddress(name)) {
    if (type && type !== 'PTR')
      report(
        'type',
        `an address has no ${type} record`,
        'use PTR, or give the address as server if it is the one to ask',
      );
  } else if (!hasSecret(name) && parseName(name) === undefined) {
    const meant = parseName(splitPort(authorityIn(name)).host);
    const help = meant ? `did you mean ${meant}?` : 'a name has labels of 1 to 63 characters, and at most 253 in all';
    report('name', 'name must be a domain name or an IP address', help);
  }
  if (server !== undefined && !hasSecret(server) && !parseServer(server)) {
    const meant = authorityIn(server).replace(/^@/, '');
    const help = server.startsWith('https:')
      ? 'DNS over HTTPS is not supported'
      : parseServer(meant) && `did you mean ${meant}?`;
    report('server', 'server must be a name or an address, with an optional :port', help);
  }
  if (tls && protocol === 'udp') report('protocol', 'tls needs TCP', 'remove protocol');
  if (tls && server === undefined) report('tls', 'DNS over TLS needs a server');
  return found;
}
