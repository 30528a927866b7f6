/** What a monitor sends to a web server, and how it signs in. */
import type { TlsSpec } from '../../net/options.ts';
import type { HttpSpec } from '../../probes/http/spec.ts';
import type { Draft } from '../draft.ts';
import { Unsupported, type Task } from '../importer.ts';
import { basicHeader } from './basic.ts';
import type { Installation, Row } from './installation.ts';

const CONTENT_TYPES = {
  json: 'application/json',
  form: 'application/x-www-form-urlencoded',
  xml: 'text/xml; charset=utf-8',
};
/** Kuma asks as a browser does, and some sites answer by that. */
const ACCEPT = 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8';

export function requestOf(monitor: Row, { proxies }: Installation, draft: Draft): HttpSpec {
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
    tls: tlsOf(monitor),
  };
}

export function websocketOf(monitor: Row, draft: Draft): Task['websocket'] {
  const { place } = monitor.field;
  const { basic, bearer, oauth2 } = authOf(monitor) ?? {};
  if (oauth2) throw new Unsupported('the websocket probe cannot sign in with OAuth2');
  if (monitor.get('ws_ignore_sec_websocket_accept_header').flag())
    draft.lose(place, 'the server must now send a valid Sec-WebSocket-Accept header');
  draft.note(place, 'it passes once the WebSocket opens; the code with which it closes is not judged');
  const signIn = basic ? basicHeader(basic.username, basic.password, place, draft) : bearer && `Bearer ${bearer}`;
  return {
    url: monitor.get('url').required().trim(),
    headers: { ...monitor.json('headers').textMap(), ...(signIn && { Authorization: signIn }) },
    subprotocols:
      monitor
        .get('ws_subprotocol')
        .text()
        ?.match(/[^\s,]+/g) ?? [],
    tls: tlsOf(monitor),
  };
}

function tlsOf(monitor: Row): TlsSpec | undefined {
  const isMutual = monitor.get('auth_method').text() === 'mtls';
  const [ca, cert, key] = ['tls_ca', 'tls_cert', 'tls_key'].map((column) =>
    isMutual ? monitor.get(column).text() : undefined,
  );
  const insecure = monitor.get('ignore_tls').flag() || undefined;
  return (ca ?? cert ?? key ?? insecure) ? { ca, cert, key, insecure } : undefined;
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
  return `${text('protocol').replace(/^socks(5h)?$/, 'socks5')}://${user}${text('host')}:${text('port')}`;
}
