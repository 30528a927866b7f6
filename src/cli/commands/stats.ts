import type { SeriesView, StatsView } from '../../history/figures.ts';
import { Client, queryOf, type ClientOptions } from '../client.ts';
import type { RangeOptions } from '../listing.ts';
import type { CommonOptions } from '../options.ts';
import { print, printJson } from '../output.ts';
import { seriesReport, statsReport } from '../stats-report.ts';

interface Options extends CommonOptions, ClientOptions, RangeOptions {
  step?: string;
}

export default async function stats(options: Options, id: string): Promise<number> {
  const { from, to, step } = options;
  const path = `/tasks/${encodeURIComponent(id)}/${step === undefined ? 'stats' : 'series'}${queryOf({ from, to, step })}`;
  const reply = await new Client(options).call<StatsView | SeriesView>('GET', path);
  if (options.format === 'json') printJson(reply);
  else print('points' in reply ? seriesReport(reply) : statsReport(id, reply));
  return 0;
}
