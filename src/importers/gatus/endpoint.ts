/** An endpoint's probe. */
import { isAddress } from '../../net/hosts.ts';
import type { TlsSpec } from '../../net/options.ts';
import { dns } from '../../probes/dns/index.ts';
import type { HttpSpec } from '../../probes/http/spec.ts';
import type { Step } from '../../probes/tcp/index.ts';
import { SECOND } from '../../time/duration.ts';
import type { Draft } from '../draft.ts';
import { Unsupported, type Task } from '../importer.ts';
import { hostAndPort } from '../input/address.ts';
import type { Field } from '../input/field.ts';
import { hasMark } from '../marks.ts';
import { assertionsOf } from './assertions.ts';
import type { Subject } from './values.ts';

const SECURE_HOST = /^https:\/\/(?:[^/]*@)?(?:\[([^\]]+)|([^:/?#]+))/;

export function timeoutOf(entry: Field, draft: Draft): number {
  const field = entry.get('client').get('timeout');
  return draft.attempt(field.place, 'the timeout is 10s', () => field.duration()) || 10 * SECOND;
}

export function probeOf(entry: Field, draft: Draft): Task {
  const url = entry.get('url').required().trim();
  if (entry.get('dns').isSet) return dnsTask(entry, url, draft);
  const [, scheme = '', address = url] = /^([^/]*):\/\/(.*)$/s.exec(url) ?? [];

  if (hasMark(scheme) || (scheme === '' && url.startsWith('\uFDD0')))
    draft.note(
      entry.get('url').place,
      "a variable gives the URL's scheme, which is taken to be http or https; if it is not, pass it with --var",
    );
  else if (!/^https?$/.test(scheme)) return otherTask(entry, scheme, address, draft);
  return { http: requestOf(entry, draft), expect: assertionsOf(entry, { probe: 'http' }, draft) };
}

function otherTask(entry: Field, scheme: string, address: string, draft: Draft): Task {
  const client = entry.get('client');
  const expect = (subject: Subject): string[] => assertionsOf(entry, subject, draft);
  // Gatus reads these only where they make sense, and anchors often bring them to other kinds.
  entry.ignore('method', 'headers', 'graphql');
  client.ignore('ignore-redirect', 'insecure');
  const body = bodyOf(entry, draft);
  switch (scheme) {
    case 'icmp':
      return { ping: { host: address, count: 1, ipFamily: familyOf(client) }, expect: expect({ probe: 'ping' }) };
    case 'starttls':
      return {
        tls: { ...hostAndPort(address), starttls: 'smtp', ...tlsOf(entry, draft) },
        expect: expect({ probe: 'tls' }),
      };
    case 'tls':
    case 'tcp':
    case 'udp': {
      if (scheme === 'udp' && body === undefined)
        throw new Unsupported(
          'it sends nothing over UDP, so it passes in Gatus even when the service is down; write a tcp task with protocol: udp and a dialogue',
        );
      const tls = scheme === 'tls' ? (tlsOf(entry, draft) ?? {}) : undefined;
      if (tls && body === undefined)
        return { tls: { ...hostAndPort(address), ...tls }, expect: expect({ probe: 'tls' }) };
      const dialogue = body === undefined ? undefined : [{ send: body }, replyStep(entry, draft)];
      return {
        tcp: { ...hostAndPort(address), protocol: scheme === 'udp' ? scheme : undefined, tls, dialogue },
        expect: expect({ probe: 'tcp', body: dialogue && 'reply', isSecure: Boolean(tls) }),
      };
    }
    case 'ssh':
      if (
        entry
          .get('ssh')
          .entries()
          .some(([, { isSet }]) => isSet)
      )
        throw new Unsupported('no probe signs in over SSH; an exec task can run ssh');
      return {
        tcp: { ...hostAndPort(address, 22), dialogue: [{ expectRegex: '^SSH-' }] },
        expect: expect({ probe: 'ssh' }),
      };
    case 'ws':
    case 'wss': {
      if (body === undefined)
        draft.note(entry.place, 'it has no body, so no message is sent, where Gatus sent an empty one');
      const headers = { Origin: 'http://localhost/', ...entry.get('headers').textMap() };
      const dialogue = body === undefined ? undefined : [{ send: body }];
      return {
        websocket: { url: `${scheme}://${address}`, headers, dialogue, tls: tlsOf(entry, draft) },
        expect: expect({ probe: 'websocket' }),
      };
    }
    case 'grpc':
    case 'grpcs': {
      const tls = scheme === 'grpcs' ? (tlsOf(entry, draft) ?? {}) : undefined;
      return { grpc: { ...hostAndPort(address), tls }, expect: expect({ probe: 'grpc', isSecure: Boolean(tls) }) };
    }
    default:
      throw entry
        .get('url')
        .fault(
          /^\w{1,12}$/.test(scheme) ? `is ${scheme}://, and no probe speaks that` : 'has no scheme, such as https://',
        );
  }
}

export function requestOf(entry: Field, draft: Draft): HttpSpec {
  const client = entry.get('client');
  const body = bodyOf(entry, draft);
  const isGraphql = entry.get('graphql').flag();
  const method = entry.get('method').known()?.toUpperCase() ?? 'GET';
  const oauth2 = client.get('oauth2');
  const [url, headers] = [entry.get('url').required().trim(), entry.get('headers').textMap()];
  // A Host header also sets the name that a probe verifies. Gatus keeps to the one in the URL.
  const serverName = 'Host' in headers ? SECURE_HOST.exec(url)?.slice(1).join('') : undefined;
  const tls = tlsOf(entry, draft);
  return {
    url,
    method: method === 'GET' && body === undefined && !isGraphql ? undefined : method,
    headers,
    ...(isGraphql ? { json: { query: body ?? '' } } : { body }),
    auth: oauth2.isSet
      ? {
          oauth2: {
            tokenUrl: oauth2.get('token-url').required(),
            clientId: oauth2.get('client-id').required(),
            clientSecret: oauth2.get('client-secret').required(),
            scopes: oauth2.get('scopes').texts(),
          },
        }
      : undefined,
    maxRedirects: client.get('ignore-redirect').flag() ? 0 : undefined,
    ipFamily: familyOf(client),
    proxy: client.get('proxy-url').text(),
    tls: serverName === undefined ? tls : { ...tls, serverName },
  };
}

function dnsTask(entry: Field, server: string, draft: Draft): Task {
  const query = entry.get('dns');
  const type = query.get('query-type').oneOf(dns.schema.properties.type.enum) ?? 'A';
  const name = query
    .get('query-name')
    .required()
    .replace(/(?<=.)\.$/, '');
  const expect = assertionsOf(entry, { probe: 'dns', recordType: type }, draft);
  const bare = server.replace(/:53$/, '');
  return { dns: { name, type, server: isAddress(server) ? server : bare }, expect };
}

/** Gatus judges whatever its first read gets. A dialogue must know what to wait for. */
function replyStep(entry: Field, draft: Draft): Step {
  const [wanted] = entry
    .get('conditions')
    .texts()
    .flatMap((condition) => {
      const [, glob, exact] =
        /^\s*\[BODY\] == (?:pat\(([^[\\]*)\)|(?!any\(|pat\()(.+))$/is.exec(condition.trim()) ?? [];
      return (glob?.split(/[*?]/).findLast(Boolean) ?? exact)?.trim() || [];
    });
  draft.note(entry.place, `the reply is judged up to the end of ${wanted ? 'the expected text' : 'its first line'}`);
  return wanted ? { expect: wanted } : { expectRegex: '^' };
}

function bodyOf(entry: Field, draft: Draft): string | undefined {
  const field = entry.get('body');
  return field
    .text()
    ?.replace(/\[ENDPOINT_(NAME|GROUP|URL)\]/g, (_, key: string) => entry.get(key.toLowerCase()).text() ?? '')
    .replace(/\[RANDOM_STRING_(\d+)\]/g, (_, length: string) => {
      draft.lose(field.place, '[RANDOM_STRING_n] is now the same text in every run');
      return 'x'.repeat(Math.min(Number(length), 8192));
    });
}

function familyOf(client: Field): 4 | 6 | undefined {
  const network = client.get('network').oneOf(['ip', 'ip4', 'ip6']);
  return network === 'ip4' ? 4 : network === 'ip6' ? 6 : undefined;
}

function tlsOf(entry: Field, draft: Draft): TlsSpec | undefined {
  const client = entry.get('client');
  const file = (key: string, hint: string): string | undefined => {
    const field = client.get('tls').get(key);
    return draft.secrets.file(field.text(), hint, field.place);
  };
  const [cert, key] = [file('certificate-file', 'cert'), file('private-key-file', 'key')];
  const isInsecure = () => [client, entry].map((holder) => holder.get('insecure').flag()).includes(true);
  const insecure = draft.attempt(client.place, 'the certificate is verified', isInsecure) || undefined;
  return (cert ?? key ?? insecure) ? { cert, key, insecure } : undefined;
}
