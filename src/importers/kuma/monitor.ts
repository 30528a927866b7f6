/** A monitor's probe, assertions and timeout. */
import { unescape } from 'node:querystring';
import { isAddress } from '../../net/hosts.ts';
import { dns } from '../../probes/dns/index.ts';
import { DAY, SECOND } from '../../time/duration.ts';
import { codesFrom, quoted, statusIn } from '../cel.ts';
import type { Draft } from '../draft.ts';
import { Unsupported, type Task } from '../importer.ts';
import { exactDuration } from '../input/duration.ts';
import type { Installation, Row } from './installation.ts';
import { jsonQueryTest, recordTests } from './queries.ts';
import { requestOf, websocketOf } from './request.ts';

const CERTIFICATE_DAYS = 21;
const FEWEST_PINGS = 3;
const XMPP_PORTS = [5222, 5269];

export function probeOf(monitor: Row, interval: number, installation: Installation, draft: Draft): Task {
  const type = monitor.get('type').required();
  const { place } = monitor.field;
  const stored = (monitor.get('timeout').number() ?? 0) * SECOND;
  // Kuma fills a missing timeout in as milliseconds where it means seconds, and may save that.
  const timeout = exactDuration(Math.min(stored > 0 && stored !== interval * 800 ? stored : interval * 0.8, DAY));
  const host = (): string => monitor.get('hostname').required().trim();
  const port = (usual = 0): number => monitor.get('port').number() ?? usual;
  const insecure = monitor.get('ignore_tls').flag() || undefined;
  const warnsOfExpiry = monitor.get('expiry_notification').flag() && !insecure;
  const expiry = warnsOfExpiry ? [`cert.daysLeft < ${installation.certificateDays ?? CERTIFICATE_DAYS}`] : [];
  if (monitor.get('domain_expiry_notification').flag())
    draft.lose(place, "the domain expiry notification is left out: no probe reads when a domain's registration ends");

  switch (type) {
    case 'http':
    case 'keyword':
    case 'json-query':
    case 'real-browser': {
      if (type === 'real-browser') draft.lose(place, 'it is now a plain HTTP request: no probe drives a browser');
      const http = requestOf(monitor, installation, draft);
      const expect = [statusTest(monitor), ...bodyTests(monitor, type, draft)];
      return { timeout, http, expect, warnIf: /^https:/i.test(http.url) ? expiry : [] };
    }
    case 'port': {
      if ((monitor.get('expected_tls_alert').text() ?? 'none') !== 'none')
        throw new Unsupported('it expects a TLS alert, and a task cannot expect a failure');
      const address = { host: host(), port: port() };
      const security = monitor.get('smtp_security').text();
      if (!warnsOfExpiry || (security !== 'secure' && security !== 'starttls')) return { timeout: '5s', tcp: address };
      if (security === 'starttls' && XMPP_PORTS.includes(address.port)) {
        draft.lose(place, "the certificate is left out: no probe speaks XMPP's STARTTLS");
        return { timeout: '5s', tcp: address };
      }
      const starttls = security === 'secure' ? undefined : address.port === 143 ? 'imap' : 'smtp';
      return { timeout, tls: { ...address, starttls }, warnIf: expiry };
    }
    case 'ping': {
      // Before 2.0 there is no count, and the timeout column is not used.
      const [count, size] = [monitor.get('ping_count').number(), monitor.get('packet_size').number() ?? 56];
      // Kuma's ping goes on until its deadline, so one lost packet must not fail the run.
      const ping = {
        host: host(),
        count: Math.max(count ?? 1, FEWEST_PINGS),
        size: size === 56 ? undefined : Math.max(size, 16),
      };
      return { timeout: count === undefined ? '10s' : timeout, ping };
    }
    case 'dns': {
      const recordType = monitor.get('dns_resolve_type').oneOf(dns.schema.properties.type.enum) ?? 'A';
      const [first = '', ...others] = (monitor.get('dns_resolve_server').text() ?? '1.1.1.1')
        .split(',')
        .map((each) => each.trim());
      if (others.some(Boolean)) draft.lose(place, 'only the first of its resolvers is asked');
      const server =
        port(53) === 53 ? first : `${isAddress(first) && first.includes(':') ? `[${first}]` : first}:${port()}`;
      return {
        timeout,
        dns: { name: host(), type: recordType, server },
        expect: recordTests(monitor.json('conditions'), recordType),
      };
    }
    case 'smtp': {
      const security = monitor.get('smtp_security').text();
      if (security === 'starttls')
        return { timeout, tls: { host: host(), port: port(25), starttls: 'smtp', insecure } };
      const dialogue = [{ expectRegex: '^220 ' }, { send: 'EHLO watchbill\r\n' }, { expectRegex: '^250 ' }];
      return {
        timeout,
        tcp: { host: host(), port: port(25), tls: security === 'secure' ? { insecure } : undefined, dialogue },
      };
    }
    case 'websocket-upgrade':
      return { timeout, websocket: websocketOf(monitor, draft) };
    case 'redis':
      return { timeout, tcp: redis(monitor, insecure, draft) };
    default:
      throw new Unsupported(`no probe does what a ${type} monitor does; an exec task can run a client for it`);
  }
}

function statusTest(monitor: Row): string {
  const field = monitor.json(
    monitor.get('accepted_statuscodes').isSet ? 'accepted_statuscodes' : 'accepted_statuscodes_json',
  );
  const codes = (field.isSet ? field.texts() : ['200-299']).flatMap((range) => {
    const [, first, last = first] = /^(\d{3})(?:-(\d{3}))?$/.exec(range) ?? [];
    if (first === undefined) throw field.fault('must hold status codes, or ranges such as 200-299');
    return codesFrom(Number(first), Number(last));
  });
  return statusIn(codes);
}

function bodyTests(monitor: Row, type: string, draft: Draft): string[] {
  if (type === 'json-query' && monitor.get('retry_only_on_status_code_failure').flag())
    draft.lose(monitor.field.place, 'a query that fails is now retried as a wrong status is');
  if (type === 'json-query') return [jsonQueryTest(monitor)];
  if (type !== 'keyword') return [];
  const keyword = monitor.get('keyword').text() ?? '';
  if (/"[:,]|[:,{[]"/.test(keyword))
    draft.note(
      monitor.field.place,
      'the keyword is looked for in the body as it was sent; Kuma took the spaces out of JSON first',
    );
  return [`${monitor.get('invert_keyword').flag() ? '!' : ''}body.contains(${quoted(keyword)})`];
}

function redis(monitor: Row, insecure: true | undefined, draft: Draft): Task['tcp'] {
  const field = monitor.get('database_connection_string');
  const [, secure, user, password, host, port] =
    /^redis(s?):\/\/(?:([^:@/]*):([^@/]*)@)?(\[[^\]]+\]|[^:/@]+)(?::(\d+))?(?:\/\d*)?$/.exec(field.required()) ?? [];
  if (host === undefined) throw field.fault('must be a redis:// URL');
  const secret =
    password && draft.secrets.literal(unescape(password), 'password', `the password in ${field.name}`, field.place);
  const signIn = secret ? [{ send: `AUTH ${user ? `${unescape(user)} ` : ''}${secret}\r\n` }, { expect: '+OK' }] : [];
  const dialogue = [...signIn, { send: 'PING\r\n' }, { expect: '+PONG' }];
  return { host, port: Number(port ?? 6379), tls: secure ? { insecure } : undefined, dialogue };
}
