import type { HttpSpec } from '../../probes/http/spec.ts';
import { pattern, quoted, statusIn } from '../cel.ts';
import type { Draft } from '../draft.ts';
import type { Task } from '../importer.ts';
import { withScheme } from '../input/address.ts';
import type { Field } from '../input/field.ts';
import { familyOf, tlsOf, valueOrFile } from './connection.ts';

export function httpTask(http: Field, target: string, hostname: string | undefined, draft: Draft): Task {
  const versions = http.get('valid_http_versions');
  if (versions.items().length > 0 && !versions.texts().includes('HTTP/1.1'))
    draft.lose(versions.place, 'valid_http_versions is left out: the probe speaks HTTP/1.1');
  // Bodies are decompressed by their Content-Encoding, and a proxy always resolves the name.
  http.ignore('enable_http2', 'compression', 'skip_resolve_phase_with_proxy');
  const body = valueOrFile(http, 'body', draft);
  const method = http.get('method').text()?.toUpperCase() ?? 'GET';
  const follows = [http.get('follow_redirects').flag() ?? true, !http.get('no_follow_redirects').flag()];
  const headers = http.get('headers').textMap();
  if (hostname) headers['Host'] = hostname;
  return {
    limits: { response: sizeOf(http.get('body_size_limit')) },
    http: {
      url: withScheme(target),
      method: method === 'GET' && body === undefined ? undefined : method,
      headers,
      body,
      auth: authOf(http, headers, draft),
      maxRedirects: follows.includes(false) ? 0 : undefined,
      ipFamily: familyOf(http, draft),
      proxy: http.get('proxy_url').text(),
      tls: tlsOf(http, undefined, draft),
    },
    expect: expectationsOf(http),
  };
}

function expectationsOf(http: Field): string[] {
  const codes = http
    .get('valid_status_codes')
    .items()
    .flatMap((code) => code.number() ?? []);
  const bodyTests = (key: string, not: string): string[] =>
    http
      .either(`fail_if_body_${key}_regexp`, `fail_if_${key}_regexp`)
      .texts()
      .map((regex) => `${not}body.matches(${pattern(regex)})`);
  const headerTests = (key: string, not: string): string[] =>
    http
      .get(`fail_if_header_${key}`)
      .items()
      .map((rule) => {
        const name = quoted(rule.get('header').required().toLowerCase());
        const test = `${not}headers[${name}].matches(${pattern(rule.get('regexp').text() ?? '')})`;
        return rule.get('allow_missing').flag() ? `!(${name} in headers) || ${test}` : test;
      });
  const jsonTests = (key: string, wrap: (cel: string) => string): string[] => {
    const cel = http.get(`fail_if_body_json_${key}_cel`).text();
    const renamed = cel?.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?<![.\w])body\b/g, (token) =>
      token === 'body' ? 'json' : token,
    );
    return renamed === undefined ? [] : [wrap(renamed.trim())];
  };
  return [
    ...(codes.length > 0 ? [statusIn(codes)] : []),
    ...(http.get('fail_if_ssl').flag() ? ['url.startsWith("http:")'] : []),
    ...(http.get('fail_if_not_ssl').flag() ? ['url.startsWith("https:")'] : []),
    ...bodyTests('matches', '!'),
    ...bodyTests('not_matches', ''),
    ...headerTests('matches', '!'),
    ...headerTests('not_matches', ''),
    ...jsonTests('matches', (cel) => `!(${cel})`),
    ...jsonTests('not_matches', (cel) => cel),
  ];
}

/** A scheme other than Basic and Bearer goes into `headers`. */
function authOf(http: Field, headers: Record<string, string>, draft: Draft): HttpSpec['auth'] {
  const [basic, oauth2, authorization] = [http.get('basic_auth'), http.get('oauth2'), http.get('authorization')];
  const value = (holder: Field, key: string): string => valueOrFile(holder, key, draft) ?? '';
  if (basic.isSet) return { basic: { username: value(basic, 'username'), password: value(basic, 'password') } };
  if (oauth2.isSet) {
    return {
      oauth2: {
        tokenUrl: oauth2.get('token_url').required(),
        clientId: oauth2.get('client_id').required(),
        clientSecret: value(oauth2, 'client_secret'),
        scopes: oauth2.get('scopes').texts(),
        params: oauth2.get('endpoint_params').textMap(),
        tls: tlsOf(oauth2, undefined, draft),
      },
    };
  }
  const token = valueOrFile(authorization, 'credentials', draft) ?? valueOrFile(http, 'bearer_token', draft);
  const scheme = authorization.get('type').text() ?? 'Bearer';
  if (token === undefined || scheme === 'Bearer') return { bearer: token };
  headers['Authorization'] = `${scheme} ${token}`;
  return undefined;
}

/** The exporter's units are powers of two, however they are spelt. */
function sizeOf(field: Field): string | undefined {
  const text = field.text();
  if (text === undefined || /^0\D*$/.test(text)) return undefined;
  const [, amount, prefix] = /^(\d+(?:\.\d+)?)(?:([KMG])i?)?B$/.exec(text) ?? [];
  if (amount === undefined) throw field.fault('must be a size, such as 10MB');
  return `${amount}${prefix ? `${prefix}i` : ''}B`;
}
