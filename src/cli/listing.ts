import type { Page } from '../server/paging.ts';
import { Client, queryOf, type ClientOptions } from './client.ts';
import type { CommonOptions } from './options.ts';
import { colors, print, printJson } from './output.ts';

export interface RangeOptions {
  from?: string;
  to?: string;
}

export interface ListOptions extends CommonOptions, ClientOptions, RangeOptions {
  limit: number;
  cursor?: string;
}

interface Listing<Item> {
  path: string;
  filters?: Parameters<typeof queryOf>[0];
  /** What to say of an empty list. */
  none: string;
  report(items: Item[]): string;
}

/** Prints a page of a list, and how to get the next. */
export async function printListing<Item>(options: ListOptions, listing: Listing<Item>): Promise<number> {
  const { from, to, limit, cursor } = options;
  const query = queryOf({ from, to, limit, cursor, ...listing.filters });
  const page = await new Client(options).call<Page<Item>>('GET', listing.path + query);
  if (options.format === 'json') printJson(page);
  else {
    print(page.items.length === 0 ? listing.none : listing.report(page.items));
    if (page.next !== null) print(colors.dim(`for older ones, add --cursor ${page.next}`));
  }
  return 0;
}
