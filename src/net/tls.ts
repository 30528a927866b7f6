import { isIP, type Socket } from 'node:net';
import {
  checkServerIdentity,
  connect,
  createSecureContext,
  TLSSocket,
  type PeerCertificate,
  type SecureContext,
} from 'node:tls';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../text/errors.ts';
import { CertificateReader, certificatesIn, defaultRoots } from './certificate.ts';
import { brokenTask, Failure, networkFailure } from './failure.ts';
import type { TlsSpec } from './options.ts';
import type { Scope } from './scope.ts';
import { endpointText, type Endpoint } from './tcp.ts';

export interface TlsOptions extends TlsSpec {
  /** Trust the default roots as well as `ca`. */
  alsoDefaultRoots?: boolean;
  /** The application protocols to offer, such as `h2`. */
  alpn?: string[];
}

interface Trust {
  secureContext: SecureContext;
  certificates: CertificateReader;
}

/**
 * Every group that OpenSSL offers by default, with P-256 moved to the front: only the first gets a key share, and that
 * one costs the least to make. The hybrid group exists from OpenSSL 3.5.
 */
const KEY_GROUPS = [
  'P-256:X25519:X448:P-384:P-521:ffdhe2048:ffdhe3072:ffdhe4096:ffdhe6144:ffdhe8192',
  ...(/^3\.[0-4]\./.test(process.versions.openssl) ? [] : ['X25519MLKEM768']),
].join(':');

/**
 * After OpenSSL has verified the chain, Node describes all of it to check the names in its first certificate, and the
 * key share to check the size of a DH key. That takes a third of a check. These give it as much as those two need.
 */
const SHORTCUTS = {
  getPeerCertificate(this: TLSSocket): PeerCertificate {
    return TLSSocket.prototype.getPeerCertificate.call(this, false);
  },
  getEphemeralKeyInfo(this: TLSSocket): object | null {
    // TLS 1.3 has only the named groups that were offered.
    return this.getProtocol() === 'TLSv1.3' ? {} : TLSSocket.prototype.getEphemeralKeyInfo.call(this);
  },
};

const trusts = new LRUCache<string, Trust>({ max: 1000 });

/** A full handshake over an open connection. No session is ever resumed, since that hides a replaced certificate. */
export function startTls(socket: Socket, endpoint: Endpoint, options: TlsOptions, scope: Scope): Promise<TLSSocket> {
  const { secureContext, certificates } = trustFor(options);
  const name = (options.serverName ?? endpoint.host).replace(/\.$/, '');
  scope.enter('tls');
  return new Promise((resolve, reject) => {
    let leaf: PeerCertificate | undefined;
    const secure = connect({
      socket,
      secureContext,
      host: name,
      ALPNProtocols: options.alpn,
      servername: isIP(name) ? undefined : name,
      // The verdict is read below, before a byte is sent, so that a bad certificate's facts are still recorded.
      rejectUnauthorized: false,
      checkServerIdentity: (host, certificate) => checkServerIdentity(host, (leaf = certificate)),
    });
    Object.assign(secure, SHORTCUTS);
    scope.onClose(() => secure.destroy());
    secure.on('error', (error) => reject(networkFailure(error, endpointText(endpoint))));
    secure.on('secureConnect', () => {
      const isTrusted = secure.authorized || options.insecure;
      scope.cert = certificates.read(secure, leaf);
      // This event comes from inside OpenSSL's read. Closing the connection before that returns crashes the process.
      setImmediate(() => {
        if (isTrusted) return resolve(secure);
        const reason = whyUntrusted(String(secure.authorizationError), name, scope);
        return reject(new Failure('target', 'persistent', `${endpointText(endpoint)}: ${reason}`));
      });
    });
  });
}

function whyUntrusted(code: string, name: string, { cert }: Scope): string {
  switch (code) {
    case 'CERT_HAS_EXPIRED':
      return `the certificate ${cert?.expiring} expired at ${cert?.expiresAt}`;
    case 'CERT_NOT_YET_VALID':
      return 'the certificate is not valid yet';
    case 'ERR_TLS_CERT_ALTNAME_INVALID':
      return `the certificate is for ${cert?.names.slice(0, 5).join(', ') || cert?.subject}, not for ${name}`;
    case 'DEPTH_ZERO_SELF_SIGNED_CERT':
      return 'the certificate is self-signed (to trust it, set tls.ca)';
    case 'SELF_SIGNED_CERT_IN_CHAIN':
    case 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY':
    case 'UNABLE_TO_VERIFY_LEAF_SIGNATURE':
      return `the certificate from ${cert?.issuer} leads to no trusted root (a missing intermediate, or a private CA: set tls.ca)`;
    default:
      return `the certificate is not valid (${code})`;
  }
}

function trustFor({ ca, cert, key, alsoDefaultRoots }: TlsOptions): Trust {
  const id = [ca, cert, key, ca && alsoDefaultRoots].join('\0');
  let trust = trusts.get(id);
  if (trust) return trust;
  try {
    const own = ca === undefined ? undefined : certificatesIn(ca);
    if (own?.length === 0) throw new Error('ca holds no PEM certificate');
    const roots = own && alsoDefaultRoots ? [...own, ...defaultRoots()] : own;
    trust = {
      secureContext: createSecureContext({
        ca: roots?.map((each) => each.toString()),
        cert,
        key,
        ecdhCurve: KEY_GROUPS,
      }),
      certificates: new CertificateReader(() => roots ?? defaultRoots()),
    };
  } catch (error) {
    throw brokenTask(`the tls settings cannot be used: ${messageOf(error)}`);
  }
  trusts.set(id, trust);
  return trust;
}
