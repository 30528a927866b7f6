import { pipeline } from 'node:stream/promises';
import { codeOf } from '../../text/errors.ts';
import { Client, queryOf, type ClientOptions } from '../client.ts';
import type { RangeOptions } from '../listing.ts';

interface Options extends ClientOptions, RangeOptions {
  format: 'jsonl' | 'csv';
  tag?: Record<string, string>;
  outcome?: string[];
}

export default async function exportRuns(options: Options, task: string[]): Promise<number> {
  const { format, from, to, outcome } = options;
  const tag = Object.entries(options.tag ?? {}).map((pair) => pair.join('='));
  const text = new Client(options).stream(`/export${queryOf({ format, from, to, outcome, task, tag })}`);
  await pipeline(text, process.stdout, { end: false }).catch((error: unknown) => {
    if (codeOf(error) !== 'EPIPE') throw error;
  });
  return 0;
}
