/** Records as assertions see them. */
import type { Answer } from 'dns-packet';
import { shortestIpv6 } from '../../net/hosts.ts';
import type { Question } from './message.ts';

export interface DnsRecord {
  name: string;
  type: string;
  ttl: bigint;
  value: string;
  [field: string]: string | bigint;
}

/** The fields of each type that has several, in the order of its value. */
const FIELDS: Record<string, string[]> = {
  MX: ['preference', 'exchange'],
  SRV: ['priority', 'weight', 'port', 'target'],
  SOA: ['mname', 'rname', 'serial', 'refresh', 'retry', 'expire', 'minimum'],
  CAA: ['flags', 'tag', 'content'],
};
const NAME_FIELDS = new Set(['exchange', 'target', 'mname', 'rname']);
const TEXT_FIELDS = new Set([...NAME_FIELDS, 'tag']);

export function recordsOf(section: Answer[] = []): DnsRecord[] {
  return section.flatMap((record) =>
    record.type === 'OPT' || record.class !== 'IN'
      ? []
      : recordOf(record.name.toLowerCase(), record.type, record.ttl ?? 0, valueOf(record)),
  );
}

/** The fields come from the value, so that a made-up answer has them too. */
export function recordOf(name: string, type: string, ttl: number, value: string): DnsRecord {
  // A TTL with its top bit set counts as zero (RFC 2181, section 8).
  const record: DnsRecord = { name, type, ttl: BigInt(ttl < 2 ** 31 ? ttl : 0), value };
  const words = value.split(' ');
  for (const [index, field] of (FIELDS[type] ?? []).entries()) {
    const word = words[index] ?? '';
    if (field === 'content') record[field] = words.slice(index).join(' ').replace(/^"|"$/g, '');
    else if (TEXT_FIELDS.has(field)) record[field] = word;
    else if (/^\d+$/.test(word)) record[field] = BigInt(word);
  }
  record['line'] = [absolute(name), record.ttl, 'IN', type, zoneFileValue(type, value, words)].join('\t');
  return record;
}

function absolute(name: string): string {
  return name.endsWith('.') ? name : `${name}.`;
}

function zoneFileValue(type: string, value: string, words: string[]): string {
  if (type === 'TXT') return `"${value.replace(/["\\]/g, '\\$&')}"`;
  if (['CNAME', 'DNAME', 'NS', 'PTR'].includes(type)) return absolute(value);
  return words.map((word, i) => (NAME_FIELDS.has(FIELDS[type]?.[i] ?? '') ? absolute(word) : word)).join(' ');
}

/** As a zone file has it, but names are lower case with no final dot, and a TXT record's strings are joined. */
function valueOf(record: Answer): string {
  const spaced = (...parts: (string | number | undefined)[]): string => parts.join(' ').toLowerCase();
  switch (record.type) {
    case 'AAAA':
      return shortestIpv6(record.data);
    case 'A':
    case 'CNAME':
    case 'DNAME':
    case 'NS':
    case 'PTR':
      return record.data.toLowerCase();
    case 'TXT':
      return Buffer.concat([record.data].flat().map((part) => Buffer.from(part))).toString();
    case 'MX':
      return spaced(record.data.preference, record.data.exchange);
    case 'SRV':
      return spaced(record.data.priority, record.data.weight, record.data.port, record.data.target);
    case 'SOA': {
      const { mname, rname, serial, refresh, retry, expire, minimum } = record.data;
      return spaced(mname, rname, serial, refresh, retry, expire, minimum);
    }
    case 'CAA':
      return `${spaced(record.data.flags, record.data.tag)} "${record.data.value}"`;
    default:
      return '';
  }
}

/** The name that the aliases in an answer section lead to. A loop ends where it closes. */
export function canonicalName({ name, type }: Question, records: DnsRecord[]): string {
  if (type === 'CNAME') return name;
  const aliases = new Map(records.filter((each) => each.type === 'CNAME').map((each) => [each.name, each.value]));
  for (let current = name; ;) {
    const next = aliases.get(current);
    if (next === undefined) return current;
    aliases.delete(current);
    current = next;
  }
}
