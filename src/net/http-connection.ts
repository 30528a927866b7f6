import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import connectThrough from 'undici/lib/api/api-connect.js';
import { messageOf } from '../text/errors.ts';
import { brokenTask, classOfStatus, Failure, networkFailure } from './failure.ts';
import { clientOn, type HttpClient } from './http-clients.ts';
import type { IpFamily } from './name-resolver.ts';
import { PROXY_SCHEMES, urlFault, type ConnectionSpec } from './options.ts';
import { endpointText, openTcp, type Endpoint, type Network } from './tcp.ts';
import { startTls, type TlsOptions } from './tls.ts';

export interface Route {
  url: URL;
  proxy?: URL | undefined;
  family?: IpFamily;
  tls?: TlsOptions | undefined;
}

export interface HttpConnection {
  /** Good for one request, which must name its Host. */
  client: HttpClient;
  socket: Socket;
  /** The request target: a path, or the whole URL when a plain proxy forwards it. */
  path: string;
  proxyHeaders: string[];
}

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443 };
const SOCKS_PORT = 1080;

/** A URL that held a secret gets its first full check here. */
export function parseUrl(field: string, url: string, schemes: string[]): URL {
  const fault = urlFault(url, schemes);
  if (fault) throw brokenTask(`${field} ${fault}, once its secrets are filled in`);
  return new URL(url);
}

export function endpointOf(url: URL): Endpoint {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  return { host, port: url.port ? Number(url.port) : (DEFAULT_PORTS[url.protocol] ?? SOCKS_PORT) };
}

/** `hostHeader` is the Host that the request sets itself, if it does. */
export function routeTo(
  url: URL,
  { proxy, tls, ipFamily }: Pick<ConnectionSpec, 'proxy' | 'tls'> & { ipFamily?: IpFamily },
  hostHeader: string | undefined,
): Route {
  // Whoever sets Host is addressing one server behind that name, and it will show that name's certificate.
  const named = `http://${hostHeader ?? ''}`;
  const serverName = tls?.serverName ?? (URL.canParse(named) ? endpointOf(new URL(named)).host : undefined);
  return {
    url,
    family: ipFamily,
    proxy: proxy === undefined ? undefined : parseUrl('proxy', proxy, PROXY_SCHEMES),
    tls: serverName === undefined ? tls : { ...tls, serverName },
  };
}

export function basicAuth(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

export function basicAuthIn({ username, password }: URL): string | undefined {
  return username || password ? basicAuth(unescape(username), unescape(password)) : undefined;
}

export async function openHttp(route: Route, network: Network): Promise<HttpConnection> {
  const { url, proxy } = route;
  const path = url.pathname + url.search;
  if (url.protocol === 'http:' && proxy?.protocol.startsWith('http')) {
    const socket = await openProxy(proxy, route, network);
    return { client: clientOn(socket), socket, path: url.origin + path, proxyHeaders: credentialsFor(proxy) };
  }
  const socket = await openStream(route, network);
  return { client: clientOn(socket), socket, path, proxyHeaders: [] };
}

/** A connection whose bytes reach the server as they are: any proxy only tunnels them. */
export async function openStream(route: Route, network: Network): Promise<Socket> {
  const { url, proxy, family, tls = {} } = route;
  const target = endpointOf(url);
  const tunnel = proxy?.protocol.startsWith('socks') ? tunnelBySocks : tunnelByConnect;
  const socket = proxy
    ? await tunnel(await openProxy(proxy, route, network), proxy, target)
    : await openTcp(target, family, network);
  return url.protocol === 'https:' ? startTls(socket, target, tls, network.scope) : socket;
}

async function openProxy(proxy: URL, { family, tls = {} }: Route, network: Network): Promise<Socket> {
  const socket = await openTcp(endpointOf(proxy), family, network);
  if (proxy.protocol !== 'https:') return socket;
  const trust = { ca: tls.ca, insecure: tls.insecure, alsoDefaultRoots: true };
  const secure = await startTls(socket, endpointOf(proxy), trust, network.scope);
  network.scope.cert = undefined;
  network.scope.enter('connect');
  return secure;
}

function credentialsFor(proxy: URL): string[] {
  const credentials = basicAuthIn(proxy);
  return credentials ? ['Proxy-Authorization', credentials] : [];
}

async function tunnelByConnect(socket: Socket, proxy: URL, target: Endpoint): Promise<Socket> {
  const name = `proxy ${endpointText(endpointOf(proxy))}`;
  const path = endpointText(target);
  const { statusCode } = await connectThrough
    .call(clientOn(socket), { path, headers: ['Host', path, ...credentialsFor(proxy)] })
    .catch((error: unknown) => Promise.reject(networkFailure(error, name)));
  if (statusCode >= 200 && statusCode < 300) return socket;
  throw new Failure('target', classOfStatus(statusCode), `${name} answered ${statusCode} when asked for ${path}`);
}

async function tunnelBySocks(socket: Socket, proxy: URL, destination: Endpoint): Promise<Socket> {
  const { SocksClient } = await import('socks');
  const via = endpointOf(proxy);
  try {
    const tunnel = await SocksClient.createConnection({
      command: 'connect',
      existing_socket: socket,
      destination,
      proxy: { ...via, type: 5, userId: unescape(proxy.username), password: unescape(proxy.password) },
    });
    // The library resumes the socket on the next turn, which would drop bytes if the response had begun by then.
    await new Promise(setImmediate);
    return tunnel.socket;
  } catch (error) {
    throw new Failure('target', 'transient', `proxy ${endpointText(via)}: ${messageOf(error)}`);
  }
}
