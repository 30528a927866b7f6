/** Writes Prometheus's text format, version 0.0.4. */
import { SECOND } from '../../time/duration.ts';

export const CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

/** A series with no value is left out. */
export type Value = number | boolean | null | undefined;

export type Labelled = [labels: Record<string, string>, value: Value];

export type Type = 'counter' | 'gauge' | 'histogram';

const BOUNDS_MS = [1, 5, 10, 25, 50, 100, 250, 500, 1000, 2000, 5000, 10_000, 30_000, 60_000, Infinity];

/** Milliseconds, counted for a Prometheus histogram in seconds. */
export class Buckets {
  readonly #counts = BOUNDS_MS.map(() => 0);
  #sum = 0;

  add(ms: number): void {
    const index = BOUNDS_MS.findIndex((bound) => ms <= bound);
    this.#counts[index] = (this.#counts[index] ?? 0) + 1;
    this.#sum += ms;
  }

  family(name: string, help: string): string {
    let count = 0;
    const buckets = BOUNDS_MS.map((bound, i) =>
      line(`${name}_bucket`, label('le', numberText(bound / SECOND)), (count += this.#counts[i] ?? 0)),
    );
    const totals = line(`${name}_sum`, '', seconds(this.#sum)) + line(`${name}_count`, '', count);
    return header(name, help, 'histogram') + buckets.join('') + totals;
  }
}

/** By convention, the name of a counter and of nothing else ends in `_total`. */
export function header(name: string, help: string, type: Type = name.endsWith('_total') ? 'counter' : 'gauge'): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
}

export function family(name: string, help: string, series: Value | Labelled[]): string {
  const lines = Array.isArray(series)
    ? series.map(([labels, value]) => line(name, labelList(Object.entries(labels)), value)).join('')
    : line(name, '', series);
  return lines && header(name, help) + lines;
}

export function line(name: string, labels: string, value: Value): string {
  if (value === null || value === undefined) return '';
  return `${name}${labels && `{${labels}}`} ${numberText(Number(value))}\n`;
}

export function label(name: string, value: string): string {
  const escaped = /[\\"\n]/.test(value) ? value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n') : value;
  return `${name}="${escaped}"`;
}

export function labelList(labels: Iterable<[name: string, value: string]>): string {
  return Array.from(labels, ([name, value]) => label(name, value)).join(',');
}

/** To the microsecond, which keeps the noise of a division out of the text. */
export function seconds(ms: number | null | undefined): number | undefined {
  return ms === null || ms === undefined ? undefined : Math.round(ms * 1000) / 1e6;
}

function numberText(value: number): string {
  return value === Infinity ? '+Inf' : String(value);
}
