import { isAddress } from '../../net/hosts.ts';
import { Unsupported } from '../importer.ts';
import { hasMark, needsValue } from '../marks.ts';

/** Reads `host:port` or `[address]:port`. The host may be a variable. */
export function hostAndPort(address: string, usualPort?: number): { host: string; port: number } {
  const bare = address.trim().replace(/\/$/, '');
  const [, host = bare, port] = (!isAddress(bare) && /^(\[.*\]|[^:]*):([^:]+)$/.exec(bare)) || [];
  const written = port ?? (usualPort === undefined ? bare : String(usualPort));
  if (hasMark(written)) throw new Unsupported(needsValue('the port', written));
  if (!/^\d+$/.test(written)) throw new Unsupported('the address must be a host and a port, as in db:5432');
  return { host: host.replace(/^\[|\]$/g, ''), port: Number(written) };
}

/** Upptime and blackbox_exporter both take a URL with no scheme for plain HTTP. */
export function withScheme(url: string): string {
  return /^(\w+:\/\/|\uFDD0)/.test(url) ? url : `http://${url}`;
}
