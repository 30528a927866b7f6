/** Settings that the exporter's probers share. */
import type { TlsSpec } from '../../net/options.ts';
import type { Draft } from '../draft.ts';
import type { Field } from '../input/field.ts';

/** The value of a key, or a secret for the file that `<key>_file` names. */
export function valueOrFile(holder: Field, key: string, draft: Draft): string | undefined {
  const file = holder.get(`${key}_file`);
  return holder.get(key).text() ?? draft.secrets.file(file.text(), key, file.place);
}

export function tlsOf(prober: Field, hostname: string | undefined, draft: Draft): TlsSpec | undefined {
  const config = prober.get('tls_config');
  const [ca, cert, key] = ['ca', 'cert', 'key'].map((each) => valueOrFile(config, each, draft));
  const insecure = config.get('insecure_skip_verify').flag() || undefined;
  const serverName = config.get('server_name').text() ?? hostname;
  return (ca ?? cert ?? key ?? insecure ?? serverName) ? { ca, cert, key, serverName, insecure } : undefined;
}

export function familyOf(prober: Field, draft: Draft): 4 | 6 | undefined {
  const preferred = prober.get('preferred_ip_protocol');
  const family = preferred.oneOf(['ip4', 'ip6']) === 'ip4' ? 4 : 6;
  if (prober.get('ip_protocol_fallback').flag() === false) return family;
  if (family === 6)
    draft.note(
      preferred.place,
      'a host with both kinds of address is now tried over IPv4 first, where the exporter chose IPv6; ipFamily: 6 insists on that',
    );
  return undefined;
}
