import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';

export interface SiteOptions {
  publicUrl?: string | undefined;
  listen: { host: string };
  allowHost?: string[] | undefined;
}

/** Where browsers may find the runtime, and so which of their requests are meant for it. */
export class Site {
  /** The path of the public URL, with no slash at the end: empty, or such as `/watchbill`. */
  readonly prefix: string;
  readonly isHttps: boolean;
  readonly #origin: string | undefined;
  readonly #names: Set<string | undefined>;

  constructor({ publicUrl, listen, allowHost = [] }: SiteOptions) {
    const url = publicUrl === undefined ? undefined : new URL(publicUrl);
    this.prefix = url?.pathname.replace(/\/+$/, '') ?? '';
    this.isHttps = url?.protocol === 'https:';
    this.#origin = url?.origin;
    this.#names = new Set(['localhost', listen.host, url?.host ?? [], allowHost].flat().map(hostNameIn));
    this.#names.delete(undefined);
  }

  /** A page elsewhere can point a name of its own at the runtime, but cannot make a browser send any of these. */
  isKnownAs(name: string): boolean {
    return this.#names.has(name) || isIP(name.replace(/^\[|\]$/g, '')) !== 0;
  }

  /** Browsers send `Sec-Fetch-Site` only over HTTPS and to loopback. What sends neither header is no browser. */
  isOwnOrigin({ origin, host, 'sec-fetch-site': site }: IncomingHttpHeaders): boolean {
    if (site !== undefined) return site === 'same-origin';
    return origin === undefined || origin === this.#origin || (URL.canParse(origin) && new URL(origin).host === host);
  }

  /** A request's path and query as the routes know them, if they start with the prefix. */
  withoutPrefix(url: string): string | undefined {
    if (this.prefix === '' || !url.startsWith(this.prefix)) return undefined;
    const rest = url.slice(this.prefix.length);
    if (rest === '' || rest.startsWith('?')) return `/${rest}`;
    return rest.startsWith('/') ? rest : undefined;
  }
}

/** The name in `host` or `host:port`, as a browser spells it. */
export function hostNameIn(host: string): string | undefined {
  if (/[/\\@?#*\s]/.test(host) || !URL.canParse(`http://${host}`)) return undefined;
  return new URL(`http://${host}`).hostname.replace(/\.$/, '');
}
