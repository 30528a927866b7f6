/** Options that several commands share, and the parsers of their values. */
import { InvalidArgumentError, Option } from 'commander';
import type { Endpoint } from '../net/tcp.ts';
import { DAY, DURATION_PATTERN, parseDuration } from '../time/duration.ts';
import { parseMoment, parseMomentOrAge } from '../time/range.ts';

export interface CommonOptions<Format extends string = 'text' | 'json'> {
  directory: string;
  format: Format;
}

export function formatOption(...others: string[]): Option {
  return new Option('--format <format>', 'how to print the result')
    .choices(['text', 'json', ...others])
    .default('text');
}

export function dataOption(): Option {
  return new Option(
    '--data <dir>',
    "the runtime's data directory (default: one for each source, under $XDG_STATE_HOME)",
  ).env('WATCHBILL_DATA');
}

export function secretsOption(): Option {
  return new Option('--secrets-dir <dir>', 'a directory with one file for each secret');
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export function pollInterval(text: string): number {
  const ms = new RegExp(DURATION_PATTERN).test(text) ? parseDuration(text) : 0;
  if (ms < 100 || ms > DAY) throw new InvalidArgumentError('It must be a duration from 100ms to 1d, such as 30s.');
  return ms;
}

export function durationText(text: string): string {
  if (new RegExp(DURATION_PATTERN).test(text)) return text;
  throw new InvalidArgumentError('It must be a duration with a unit, such as 30m or 2h.');
}

export function tagPair(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError('It must be key=value, such as env=prod.');
  if (Object.hasOwn(earlier, key))
    throw new InvalidArgumentError(`A task must have every tag given, and has only one ${key}.`);
  return { ...earlier, [key]: value };
}

export function allowExecOption(): Option {
  return new Option('--allow-exec', 'let exec tasks run programs, as this user');
}

export function timeServer(text: string): Endpoint {
  const url = URL.canParse(`ntp://${text}`) ? new URL(`ntp://${text}`) : undefined;
  if (!url?.hostname || url.pathname !== '' || url.port === '0')
    throw new InvalidArgumentError('It must be a host or host:port, such as ntp.example.com.');
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 123) };
}

export function listenAddress(text: string): Endpoint {
  const [, host, port] = /^(?:(\[[^\]]+\]|[^:]*):)?(\d+)$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError('It must be a port or host:port, such as 127.0.0.1:7470.');
  return { host: host?.replace(/^\[|\]$/g, '') || '127.0.0.1', port: Number(port) };
}

export function moment(text: string): number {
  const time = parseMoment(text);
  if (time !== undefined) return time;
  throw new InvalidArgumentError(
    'It must be a time with its offset, such as 2027-03-28T00:00:00Z or 2027-03-28T01:00+01:00.',
  );
}

/** The runtime reads it, by its own clock. */
export function momentOrAge(text: string): string {
  if (parseMomentOrAge(text, 0) !== undefined) return text;
  throw new InvalidArgumentError('It must be how long ago, such as 7d, or a time, such as 2027-03-28T00:00:00Z.');
}

/** A URL that paths are added to. */
export function baseUrl(text: string): string {
  if (/^https?:\/\/[^?#\s]+$/.test(text) && URL.canParse(text)) return text.replace(/\/+$/, '');
  throw new InvalidArgumentError('It must be an http:// or https:// URL with no query.');
}
