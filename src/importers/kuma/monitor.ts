/** A monitor's probe, assertions and timeout. */
import { unescape } from 'node:querystring';
import { isAddress } from '../../net/hosts.ts';
import { dns } from '../../probes/dns/index.ts';
import type { HttpSpec } from '../../probes/http/spec.ts';
import { DAY, SECOND } from '../../time/duration.ts';
import { codesFrom, quoted, statusIn } from '../cel.ts';
import type { Draft } from '../draft.ts';
import { Unsupported, type Task } from '../importer.ts';
import { exactDuration } from '../input/duration.ts';
import type { Installation, Row } from './installation.ts';
import { jsonQueryTest, recordTests } from './queries.ts';

const CONTENT_TYPES = {
  json: 'application/json',
  form: 'application/x-www-form-urlencoded',
  xml: 'text/xml; charset=utf-8',
};
/** Kuma asks as a browser does, and some sites answer by that. */
const ACCEPT = 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8';
const CERTIFICATE_DAYS = 21;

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
      const starttls = security === 'secure' ? undefined : address.port === 143 ? 'imap' : 'smtp';
      return { timeout, tls: { ...address, starttls }, warnIf: expiry };
    }
    case 'ping': {
      // Before 2.0 there is no count, and the timeout column is not used.
      const [count, size] = [monitor.get('ping_count').number(), monitor.get('packet_size').number() ?? 56];
      const ping = { host: host(), count: count ?? 1, size: size === 56 ? undefined : Math.max(size, 16) };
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
    case 'push':
      draft.note(place, 'its job must ping a new URL: watchbill explain ID shows it');
      return { heartbeat: { grace: '1s' } };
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
    case 'websocket-upgrade': {
      const subprotocols = monitor
        .get('ws_subprotocol')
        .text()
        ?.split(/\s*,\s*/);
      const headers = monitor.json('headers').textMap();
      draft.note(place, 'it passes once the WebSocket opens; the code with which it closes is not judged');
      return {
        timeout,
        websocket: { url: monitor.get('url').required(), headers, subprotocols, tls: insecure && { insecure } },
      };
    }
    case 'redis':
      return { timeout, tcp: redis(monitor, insecure) };
    default:
      throw new Unsupported(`no probe does what a ${type} monitor does; an exec task can run a client for it`);
  }
}

function requestOf(monitor: Row, { proxies }: Installation, draft: Draft): HttpSpec {
  const { place } = monitor.field;
  const text = (column: string) => monitor.get(column).text();
  const body = text('body')?.trim() ? text('body') : undefined;
  const method = text('method')?.toUpperCase() ?? 'GET';
  const written = monitor.json('headers').textMap();
  const names = new Set(Object.keys(written).map((name) => name.toLowerCase()));
  const encoding = monitor.get('http_body_encoding').oneOf(['json', 'form', 'xml']) ?? 'json';
  const usual = Object.entries({
    Accept: ACCEPT,
    ...(body !== undefined && { 'Content-Type': CONTENT_TYPES[encoding] }),
  });
  const [ca, cert, key] = ['tls_ca', 'tls_cert', 'tls_key'].map((column) =>
    text('auth_method') === 'mtls' ? text(column) : undefined,
  );
  const insecure = monitor.get('ignore_tls').flag() || undefined;
  const family = monitor.get('ip_family').oneOf(['ipv4', 'ipv6']);
  const proxy = proxies.find(({ id }) => id === text('proxy_id'));
  if (text('proxy_id') && !proxy) draft.lose(place, 'its proxy is left out: the file does not have it');
  if (monitor.get('cache_bust').flag())
    draft.lose(place, 'the cache buster is left out: a URL is the same in every run');
  return {
    url: monitor.get('url').required().trim(),
    method: method === 'GET' && body === undefined ? undefined : method,
    headers: { ...Object.fromEntries(usual.filter(([name]) => !names.has(name.toLowerCase()))), ...written },
    body,
    auth: names.has('authorization') ? undefined : authOf(monitor),
    maxRedirects: Math.min(monitor.get('maxredirects').number() ?? 10, 100),
    ipFamily: family && (family === 'ipv4' ? 4 : 6),
    proxy: proxy && proxy.get('active').flag() !== false ? proxyUrl(proxy) : undefined,
    tls: (ca ?? cert ?? key ?? insecure) ? { ca, cert, key, insecure } : undefined,
  };
}

function authOf(monitor: Row): HttpSpec['auth'] {
  const text = (column: string): string => monitor.get(column).text() ?? '';
  // Before 1.17 there is no method, and a user name turns basic authentication on.
  const isOld = monitor.get('auth_method').value === undefined;
  const method = isOld && text('basic_auth_user') ? 'basic' : text('auth_method');
  if (method === 'ntlm') throw new Unsupported('no probe signs in with NTLM');
  if (method === 'basic') return { basic: { username: text('basic_auth_user'), password: text('basic_auth_pass') } };
  if (method === 'bearer') return { bearer: text('bearer_token') };
  if (method !== 'oauth2-cc') return undefined;
  return {
    oauth2: {
      tokenUrl: text('oauth_token_url'),
      clientId: text('oauth_client_id'),
      clientSecret: text('oauth_client_secret'),
      scopes: text('oauth_scopes').split(/\s+/).filter(Boolean),
      params: text('oauth_audience') ? { audience: text('oauth_audience') } : undefined,
      clientAuth: text('oauth_auth_method') === 'client_secret_post' ? 'body' : undefined,
    },
  };
}

function proxyUrl(proxy: Row): string {
  const text = (column: string): string => proxy.get(column).text() ?? '';
  const user = proxy.get('auth').flag()
    ? `${encodeURIComponent(text('username'))}:${encodeURIComponent(text('password'))}@`
    : '';
  return `${text('protocol').replace(/^socks$/, 'socks5')}://${user}${text('host')}:${text('port')}`;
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

function redis(monitor: Row, insecure: true | undefined): Task['tcp'] {
  const field = monitor.get('database_connection_string');
  const [, secure, user, password, host, port] =
    /^redis(s?):\/\/(?:([^:@/]*):([^@/]*)@)?(\[[^\]]+\]|[^:/@]+)(?::(\d+))?(?:\/\d*)?$/.exec(field.required()) ?? [];
  if (host === undefined) throw field.fault('must be a redis:// URL');
  const signIn = password
    ? [{ send: `AUTH ${unescape(user ? `${user} ${password}` : password)}\r\n` }, { expect: '+OK' }]
    : [];
  const dialogue = [...signIn, { send: 'PING\r\n' }, { expect: '+PONG' }];
  return { host, port: Number(port ?? 6379), tls: secure ? { insecure } : undefined, dialogue };
}
