import { DAY, formatDuration, HOUR, MINUTE, SECOND } from '../../time/duration.ts';

const UNITS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  ms: 1,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
  d: DAY,
  w: 7 * DAY,
  y: 365 * DAY,
};
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|[smhdwy])/gy;

/** Reads a duration of Go or of Prometheus, in milliseconds. */
export function foreignDuration(text: string): number | undefined {
  if (text === '0') return 0;
  let [total, length] = [0, 0];
  for (const [part, amount, unit = ''] of text.matchAll(PART)) {
    total += Number(amount) * (UNITS[unit] ?? 0);
    length += part.length;
  }
  return length > 0 && length === text.length ? total : undefined;
}

/** With no rounding, and `9.5s` rather than `9s500ms`. */
export function exactDuration(ms: number): string {
  return ms > SECOND && ms < MINUTE ? `${Math.round(ms) / SECOND}s` : formatDuration(ms, 5);
}
