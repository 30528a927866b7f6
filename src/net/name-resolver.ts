import { lookup, Resolver } from 'node:dns/promises';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { codeOf } from '../text/errors.ts';
import { descriptorShortage } from './descriptors.ts';
import { Failure, networkFailure } from './failure.ts';

export type IpFamily = 4 | 6 | undefined;

/** Where names come from. Tests point these at their own files and servers. */
export interface NameSources {
  hostsFile: string;
  resolvConf: string;
  servers?: string[];
  systemLookup: (name: string, family: IpFamily) => Promise<string[]>;
}

const SYSTEM: NameSources = {
  hostsFile: '/etc/hosts',
  resolvConf: '/etc/resolv.conf',
  systemLookup: async (name, family) => (await lookup(name, { all: true, family })).map((each) => each.address),
};

const REREAD_FILES_MS = 5000;
/** How long one family's answer waits for the other's (RFC 8305, section 3). */
const RESOLUTION_DELAY_MS = 50;
/** With some to spare, since others may have closed theirs in the meantime. */
const SOCKETS_OF_A_QUERY = 4;
const NO_SUCH_NAME = new Set(['ENOTFOUND', 'ENODATA', 'EBADNAME']);
const DNS_ERRORS: Record<string, string> = {
  ETIMEOUT: 'the DNS server did not answer',
  ESERVFAIL: 'the DNS server failed (SERVFAIL)',
  EREFUSED: 'the DNS server refused the query',
  ECONNREFUSED: 'no DNS server is reachable',
};

interface Setup {
  text: string;
  hosts: Map<string, string[]>;
  search: string[];
  ndots: number;
  resolver: Resolver;
}

/**
 * Finds a host's addresses as the system would: the hosts file, then DNS with the search list. The system's own
 * look-up runs on a pool of threads that a few dead names block for every task, so it is asked last, and only for names
 * that DNS promptly denied (mDNS and VPN names live there).
 */
export class NameResolver {
  readonly #sources: NameSources;
  #setup: Setup | undefined;
  #readAt = -Infinity;

  constructor(sources: NameSources = SYSTEM) {
    this.#sources = sources;
  }

  /** At least one address, or a {@link Failure}. */
  async resolve(name: string, family: IpFamily): Promise<string[]> {
    const setup = this.#currentSetup();
    const listed =
      setup.hosts.get(name.replace(/\.$/, '')) ?? (/(^|\.)localhost\.?$/.test(name) ? ['127.0.0.1', '::1'] : []);
    const local = listed.filter((address) => !family || isIP(address) === family);
    if (local.length > 0) return local;

    let trouble: unknown;
    for (const candidate of searchOrder(name, setup)) {
      try {
        return await query(setup.resolver, candidate, family);
      } catch (error) {
        const code = codeOf(error) ?? '';
        if (code === 'ETIMEOUT') throw dnsFailure(name, error);
        // c-ares reports a socket that it could not open as a server that it could not reach.
        const shortage = code === 'ECONNREFUSED' && descriptorShortage(SOCKETS_OF_A_QUERY);
        if (shortage) throw networkFailure(shortage, name);
        if (!NO_SUCH_NAME.has(code)) trouble ??= error;
      }
    }
    // A zone that fails may do so slowly, and would block the pool after all.
    if (codeOf(trouble) === 'ESERVFAIL') throw dnsFailure(name, trouble);
    const addresses = await this.#sources.systemLookup(name, family).catch(() => []);
    if (addresses.length > 0) return addresses;
    if (trouble) throw dnsFailure(name, trouble);
    throw new Failure('target', 'unknown', `${name}: ${family ? `no IPv${family} address` : 'no such host'}`);
  }

  /** The system's DNS servers, each an address with a port unless that is 53. */
  servers(): string[] {
    return this.#currentSetup().resolver.getServers();
  }

  #currentSetup(): Setup {
    if (this.#setup && performance.now() - this.#readAt < REREAD_FILES_MS) return this.#setup;
    const hosts = readIfPresent(this.#sources.hostsFile);
    const resolvConf = readIfPresent(this.#sources.resolvConf);
    this.#readAt = performance.now();
    if (this.#setup?.text === hosts + resolvConf) return this.#setup;

    const resolver = new Resolver({ timeout: 1000, tries: 3 });
    if (this.#sources.servers) resolver.setServers(this.#sources.servers);
    const options = wordsByLine(resolvConf);
    return (this.#setup = {
      text: hosts + resolvConf,
      hosts: parseHosts(hosts),
      search: options.findLast(([key]) => key === 'search' || key === 'domain')?.slice(1) ?? [],
      ndots: Number(
        options
          .flat()
          .findLast((word) => word.startsWith('ndots:'))
          ?.slice('ndots:'.length) ?? 1,
      ),
      resolver,
    });
  }
}

function readIfPresent(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'EACCES') return '';
    throw error;
  }
}

function wordsByLine(text: string): string[][] {
  return text.split('\n').map((line) =>
    line
      .replace(/[#;].*/, '')
      .trim()
      .toLowerCase()
      .split(/\s+/),
  );
}

function parseHosts(text: string): Map<string, string[]> {
  const hosts = new Map<string, string[]>();
  for (const [address = '', ...names] of wordsByLine(text)) {
    if (isIP(address)) for (const name of names) if (!hosts.get(name)?.push(address)) hosts.set(name, [address]);
  }
  return hosts;
}

/** As resolv.conf(5) gives it. */
function searchOrder(name: string, { search, ndots }: Setup): string[] {
  if (name.endsWith('.')) return [name];
  const suffixed = search.filter((domain) => domain !== '.').map((domain) => `${name}.${domain}`);
  return name.split('.').length > ndots ? [name, ...suffixed] : [...suffixed, name];
}

async function query(resolver: Resolver, name: string, family: IpFamily): Promise<string[]> {
  const queries = [
    ...(family === 6 ? [] : [resolver.resolve4(name)]),
    ...(family === 4 ? [] : [resolver.resolve6(name)]),
  ];
  const addresses: string[] = [];
  const errors: unknown[] = [];
  let delay: NodeJS.Timeout | undefined;
  await new Promise<void>((resolve) => {
    const answers = queries.map(async (answer) => {
      try {
        addresses.push(...(await answer));
        // With IPv6 addresses alone a host that has no IPv6 route gets nowhere, so the A query is given longer.
        const patience = addresses.some((address) => isIP(address) === 4) ? 1 : 30;
        clearTimeout(delay);
        if (addresses.length > 0) delay = setTimeout(resolve, patience * RESOLUTION_DELAY_MS).unref();
      } catch (error) {
        errors.push(error);
      }
    });
    void Promise.all(answers).then(() => resolve());
  });
  clearTimeout(delay);
  if (addresses.length > 0) return [...addresses];
  throw (
    errors.find((error) => !NO_SUCH_NAME.has(codeOf(error) ?? '')) ??
    Object.assign(new Error(name), { code: 'ENODATA' })
  );
}

function dnsFailure(name: string, error: unknown): Failure {
  const reason = DNS_ERRORS[codeOf(error) ?? ''];
  return reason ? new Failure('target', 'transient', `${name}: ${reason}`) : networkFailure(error, name);
}
