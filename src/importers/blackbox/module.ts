/** A module of the exporter, applied to one target. */
import { dns as dnsKind } from '../../probes/dns/index.ts';
import type { Step } from '../../probes/tcp/index.ts';
import { own } from '../../schema/data.ts';
import { ANY_ANSWERS, isAmong, pattern, quoted } from '../cel.ts';
import type { Draft } from '../draft.ts';
import type { Task } from '../importer.ts';
import { hostAndPort } from '../input/address.ts';
import type { Field } from '../input/field.ts';
import { familyOf, tlsOf } from './connection.ts';
import { httpTask } from './http.ts';

type Prober = (settings: Field, target: string, hostname: string | undefined, draft: Draft) => Task;

const PROBERS: Record<string, Prober> = {
  http: httpTask,
  dns: dnsTask,
  tcp(tcp, target, hostname, draft) {
    const dialogue = tcp.get('query_response').items().flatMap(stepsOf);
    const [isSecure, tls] = [tcp.get('tls').flag(), tlsOf(tcp, hostname, draft)];
    const address = { ...hostAndPort(target), ipFamily: familyOf(tcp, draft) };
    if (isSecure && dialogue.length === 0) return { tls: { ...address, ...tls } };
    const startsTls = dialogue.some(({ starttls }) => starttls);
    return { tcp: { ...address, tls: isSecure ? (tls ?? {}) : startsTls ? tls : undefined, dialogue } };
  },
  icmp(icmp, host, _, draft) {
    const size = icmp.get('payload_size').number();
    return { ping: { host, count: 1, size: size ? Math.max(size, 16) : undefined, ipFamily: familyOf(icmp, draft) } };
  },
  grpc(grpc, target, _, draft) {
    const [isSecure, tls] = [grpc.get('tls').flag(), tlsOf(grpc, undefined, draft)];
    const metadata = grpc
      .get('metadata')
      .entries()
      .map(([name, values]) => [name, values.texts().join(',')] as const);
    return {
      grpc: {
        ...hostAndPort(target.replace(/^https?:\/\//, ''), isSecure ? 443 : 80),
        service: grpc.get('service').text(),
        metadata: Object.fromEntries(metadata),
        ipFamily: familyOf(grpc, draft),
        tls: isSecure ? (tls ?? {}) : undefined,
      },
    };
  },
};

export function probeOf(module: Field, target: string, hostname: string | undefined, draft: Draft): Task {
  const name = module.get('prober').required();
  const prober = own(PROBERS, name);
  if (!prober) throw module.get('prober').fault(`is ${name}, which has no counterpart`);
  const task = prober(module.get(name), target, hostname, draft);
  module.ignore('timeout', ...Object.keys(PROBERS));
  draft.loseUnread(module);
  return task;
}

/** The YAML reader refuses `!!binary`, which the exporter's own module for PostgreSQL uses. */
export function withoutBinaryTags(text: string): string {
  return text.replace(/\bsend: +!!binary\b/g, 'send_base64:');
}

/** The exporter does a step's parts in this order, and ends what it sends with a line break. */
function stepsOf(step: Field): Step[] {
  const [regex, bytes, send, binary] = ['expect', 'expect_bytes', 'send', 'send_base64'].map((key) =>
    step.get(key).text(),
  );
  if (regex !== undefined && /\$(\d|\{\w+\})/.test(send ?? ''))
    throw step.get('send').fault('repeats a part of the reply, and a dialogue cannot');
  step.ignore('labels');
  return [
    ...(regex === undefined ? [] : [{ expectRegex: regex }]),
    ...(bytes === undefined ? [] : [{ expect: bytes }]),
    ...(send === undefined ? [] : [{ send: `${send}\n` }]),
    ...(binary === undefined ? [] : [{ sendHex: `${Buffer.from(binary, 'base64').toString('hex')}0a` }]),
    ...(step.get('starttls').flag() ? [{ starttls: true }] : []),
  ];
}

function dnsTask(dns: Field, server: string, _: string | undefined, draft: Draft): Task {
  dns.get('query_class').oneOf(['IN']);
  const type = dns.get('query_type').oneOf([...dnsKind.schema.properties.type.enum, 'ANY']) ?? 'ANY';
  if (type === 'ANY') draft.lose(dns.get('query_type').place, 'it asks for A records: the probe cannot ask for ANY');
  const rcodes = dns.get('valid_rcodes').texts();
  const tls = tlsOf(dns, undefined, draft);
  const isSecure = dns.get('dns_over_tls').flag();
  const isTcp = dns.get('transport_protocol').oneOf(['udp', 'tcp']) === 'tcp';
  return {
    dns: {
      name: dns.get('query_name').required(),
      type: type === 'ANY' ? 'A' : type,
      server,
      protocol: isTcp && !isSecure ? 'tcp' : undefined,
      tls: isSecure ? (tls ?? {}) : undefined,
      recursion: dns.get('recursion_desired').flag() === false ? false : undefined,
      ipFamily: familyOf(dns, draft),
    },
    expect: [
      isAmong('rcode', (rcodes.length > 0 ? rcodes : ['NOERROR']).map(quoted)),
      // The exporter passes an empty answer, unless a pattern must match.
      ANY_ANSWERS,
      ...recordTests(dns.get('validate_answer_rrs'), 'records', draft),
      ...recordTests(dns.get('validate_authority_rrs'), 'authority', draft),
      ...recordTests(dns.get('validate_additional_rrs'), 'additional', draft),
    ],
  };
}

function recordTests(rules: Field, section: string, draft: Draft): string[] {
  const all = rules.get('fail_if_all_match_regexp');
  if (all.isSet)
    draft.note(
      all.place,
      'in spite of its name, the exporter fails this unless all records match, and so does the task',
    );
  const joined = (key: string, operator: string, wrap: (test: string) => string): string[] => {
    const tests = rules
      .get(key)
      .texts()
      .map((regex) => `r.line.matches(${pattern(regex)})`);
    return tests.length > 0 ? [wrap(tests.join(` ${operator} `))] : [];
  };
  return [
    ...joined('fail_if_matches_regexp', '||', (test) => `!${section}.exists(r, ${test})`),
    ...joined('fail_if_all_match_regexp', '&&', (test) => `${section}.all(r, ${test})`),
    ...joined('fail_if_not_matches_regexp', '&&', (test) => `size(${section}) > 0 && ${section}.all(r, ${test})`),
    ...joined('fail_if_none_matches_regexp', '||', (test) => `${section}.exists(r, ${test})`),
  ];
}
