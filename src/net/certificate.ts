import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { rootCertificates, TLSSocket, type PeerCertificate } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { MINUTE } from '../time/duration.ts';

export interface Certificate {
  subject: string;
  issuer: string;
  names: string[];
  /** When the first certificate on the path to a trusted root expires, RFC 3339. */
  expiresAt: string;
  /** That certificate's subject. */
  expiring: string;
  fingerprint: string;
  protocol: string;
}

const LONGEST_PATH = 10;
/** With `max`, the library would set aside room for every entry at once. */
const CACHE_SIZE = { maxSize: 20_000, sizeCalculation: () => 1 };

export function certificatesIn(pem: string): X509Certificate[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.map((block) => new X509Certificate(block));
}

let systemRoots: X509Certificate[] | undefined;

/** What Node trusts by default. */
export function defaultRoots(): X509Certificate[] {
  if (systemRoots) return systemRoots;
  let extra: X509Certificate[] = [];
  try {
    if (process.env['NODE_EXTRA_CA_CERTS'])
      extra = certificatesIn(readFileSync(process.env['NODE_EXTRA_CA_CERTS'], 'utf8'));
  } catch {
    // Node has warned about the file at start-up, and goes on without it.
  }
  return (systemRoots = [...certificatesIn(rootCertificates.join('\n')), ...extra]);
}

/** Describes servers' certificates against one set of trusted roots. */
export class CertificateReader {
  readonly #roots: () => X509Certificate[];
  readonly #byChain = new LRUCache<string, Certificate>(CACHE_SIZE);
  /** Reading a chain costs a fifth of a handshake. Where the server's own certificate expires first, it is enough. */
  readonly #byLeaf = new LRUCache<string, Certificate>({ ...CACHE_SIZE, ttl: MINUTE });

  constructor(roots: () => X509Certificate[]) {
    this.#roots = roots;
  }

  // Not through getPeerX509Certificate, which leaks the certificate on Node 20.
  read(socket: TLSSocket, leaf: PeerCertificate = socket.getPeerCertificate()): Certificate | undefined {
    const { fingerprint256, valid_to: validTo } = leaf;
    if (!fingerprint256) return undefined;
    const key = `${fingerprint256} ${socket.getProtocol()} ${socket.authorized}`;
    const known = this.#byLeaf.get(key);
    if (known) return known;
    const certificate = this.#readChain(socket);
    if (socket.authorized && Date.parse(certificate.expiresAt) === Date.parse(validTo))
      this.#byLeaf.set(key, certificate);
    return certificate;
  }

  #readChain(socket: TLSSocket): Certificate {
    // The socket's own method is a shortcut that gives the first alone.
    const peer = TLSSocket.prototype.getPeerCertificate.bind(socket)(true);
    const chain = new Set([peer]);
    // A root is its own issuer, and a set's loop sees what is added to it.
    for (const { issuerCertificate } of chain)
      if (issuerCertificate && chain.size < LONGEST_PATH) chain.add(issuerCertificate);
    const protocol = socket.getProtocol() ?? '';
    const key = [protocol, socket.authorized, ...[...chain].map((each) => each.fingerprint256)].join();
    // Where a server sends an old and a renewed issuer, Node shows only the old. A handshake that passed did not use it.
    const expiredBy = socket.authorized ? Date.now() : -Infinity;
    const known = this.#byChain.get(key);
    if (known && Date.parse(known.expiresAt) > expiredBy) return known;

    const leaf = new X509Certificate(peer.raw);
    const sent = [...chain].slice(1).map(({ raw }) => new X509Certificate(raw));
    const first = pathToRoot(leaf, sent, this.#roots()).reduce((a, b) =>
      expiryOf(b) > expiredBy && expiryOf(b) < expiryOf(a) ? b : a,
    );
    const certificate = {
      subject: commonName(leaf.subject),
      issuer: commonName(leaf.issuer),
      names: [...(leaf.subjectAltName ?? '').matchAll(/(?:^|, )(?:DNS|IP Address):([^,]+)/g)].map(
        ([, name = '']) => name,
      ),
      expiresAt: new Date(expiryOf(first)).toISOString(),
      expiring: commonName(first.subject),
      fingerprint: leaf.fingerprint256,
      protocol,
    };
    this.#byChain.set(key, certificate);
    return certificate;
  }
}

/**
 * Node does not hand out the path that OpenSSL verified, so it is rebuilt by the same rule: a trusted issuer before one
 * that the server sent. An old cross-signed root that the server still sends is then not on it.
 */
function pathToRoot(leaf: X509Certificate, sent: X509Certificate[], roots: X509Certificate[]): X509Certificate[] {
  const path = [leaf];
  for (let current = leaf; path.length < LONGEST_PATH;) {
    const root = issuerOf(current, roots);
    if (root) return [...path, root];
    const issuer = issuerOf(
      current,
      sent.filter((each) => !path.includes(each)),
    );
    if (!issuer) break;
    path.push((current = issuer));
  }
  return path;
}

function issuerOf(certificate: X509Certificate, candidates: X509Certificate[]): X509Certificate | undefined {
  const issuers = candidates.filter((each) => certificate.checkIssued(each) && certificate.verify(each.publicKey));
  return issuers.toSorted((a, b) => expiryOf(b) - expiryOf(a))[0];
}

function expiryOf(certificate: X509Certificate): number {
  return Date.parse(certificate.validTo);
}

/** A certificate may have no subject at all, and Node then gives undefined. */
function commonName(name: string | undefined): string {
  return /^CN=(.*)$/m.exec(name ?? '')?.[1] ?? name?.replaceAll('\n', ', ') ?? '';
}
