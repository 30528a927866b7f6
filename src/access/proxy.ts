import type { IncomingMessage } from 'node:http';
import { BlockList, isIP } from 'node:net';
import { UsageError } from '../text/errors.ts';
import type { Role } from './roles.ts';

export interface ProxyOptions {
  /** Addresses and CIDR ranges. */
  trustProxy?: string[] | undefined;
  proxyUserHeader?: string | undefined;
  proxyGroupsHeader?: string | undefined;
  proxyGroupsSeparator?: string | undefined;
  proxyRole?: Role | 'none' | undefined;
  /** Each of these lists holds users, and groups as `group:NAME`. */
  proxyAdmins?: string[] | undefined;
  proxyOperators?: string[] | undefined;
  proxyViewers?: string[] | undefined;
}

export interface ProxyUser {
  name: string;
  role: Role | 'none';
}

const GROUP = 'group:';
const LONGEST_NAME = 200;

/** The reverse proxies whose headers are believed. By default there are none. */
export class TrustedProxy {
  readonly #options: ProxyOptions;
  readonly #addresses = new BlockList();
  /** The highest role first. */
  readonly #grants: [Role, string[]][];

  constructor(options: ProxyOptions) {
    const { trustProxy = [], proxyAdmins = [], proxyOperators = [], proxyViewers = [] } = options;
    refuseMistakes(options, [...proxyAdmins, ...proxyOperators, ...proxyViewers]);
    for (const range of trustProxy) {
      const [address = '', bits] = range.split('/');
      if (bits === undefined) this.#addresses.addAddress(address, familyOf(address));
      else this.#addresses.addSubnet(address, Number(bits), familyOf(address));
    }
    this.#options = options;
    this.#grants = [
      ['admin', proxyAdmins],
      ['operator', proxyOperators],
      ['viewer', proxyViewers],
    ];
  }

  get isInUse(): boolean {
    return this.#options.trustProxy !== undefined;
  }

  isAt(address = ''): boolean {
    return isIP(address) !== 0 && this.#addresses.check(address, familyOf(address));
  }

  /** Whom the proxy has signed in, if the socket's peer is the proxy. */
  userOf(request: IncomingMessage): ProxyUser | undefined {
    const { proxyUserHeader, proxyGroupsHeader, proxyGroupsSeparator = ',', proxyRole = 'viewer' } = this.#options;
    if (proxyUserHeader === undefined || !this.isAt(request.socket.remoteAddress)) return undefined;
    // With two, the proxy has added its own to one that the client sent.
    const [name, another] = valuesOf(request, proxyUserHeader);
    if (!name || name.length > LONGEST_NAME || another !== undefined) return undefined;
    const groups = valuesOf(request, proxyGroupsHeader).flatMap((list) =>
      list.split(proxyGroupsSeparator).map((each) => each.trim()),
    );
    const isMeant = (entry: string): boolean =>
      entry.startsWith(GROUP) ? groups.includes(entry.slice(GROUP.length)) : entry === name;
    return { name, role: this.#grants.find(([, entries]) => entries.some(isMeant))?.[0] ?? proxyRole };
  }
}

function refuseMistakes({ trustProxy, proxyUserHeader, proxyGroupsHeader, proxyRole }: ProxyOptions, named: string[]) {
  if (proxyUserHeader === undefined && (named.length > 0 || (proxyGroupsHeader ?? proxyRole) !== undefined))
    throw new UsageError("roles for a proxy's users need --proxy-user-header, which names the user");
  if (proxyUserHeader !== undefined && trustProxy === undefined)
    throw new UsageError('--proxy-user-header needs --trust-proxy, with the addresses that may set the header');
  const group = named.find((entry) => entry.startsWith(GROUP));
  if (group !== undefined && proxyGroupsHeader === undefined)
    throw new UsageError(`${group} needs --proxy-groups-header, which lists a user's groups`);
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}

/** Node reads a header as Latin-1, and proxies send names in UTF-8. */
function valuesOf({ headersDistinct }: IncomingMessage, header: string | undefined): string[] {
  const values = header === undefined ? undefined : headersDistinct[header.toLowerCase()];
  return (values ?? []).map((value) => Buffer.from(value, 'latin1').toString());
}
