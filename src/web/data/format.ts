import { KiB } from '../../text/size.ts';
import { DAY, formatDuration, HOUR, MINUTE, SECOND } from '../../time/duration.ts';

export type Format = (value: number | null | undefined) => string;

export const NOTHING = '–';

const orNothing =
  (spell: (value: number) => string): Format =>
  (value) =>
    value === null || value === undefined ? NOTHING : spell(value);

const threeDigits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

export const number = orNothing((value) => (Math.abs(value) >= 100 ? whole : threeDigits).format(value));
const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 4 });

/** For a chart, where a long number has no room. */
export const shortNumber: Format = (value) =>
  Math.abs(value ?? 0) >= 100_000 ? compact.format(value ?? 0) : number(value);
export const percent = orNothing((value) => `${number(value)}%`);

export const milliseconds = orNothing((ms) => {
  if (ms >= MINUTE) return formatDuration(ms);
  return ms >= SECOND ? `${number(ms / SECOND)} s` : `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`;
});

export const bytes = orNothing((value) => {
  const power = Math.min(4, Math.floor(Math.log(Math.max(1, value)) / Math.log(KiB)));
  return `${number(value / KiB ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
});

/** Rounded down, so that 100% means no outage at all. */
export const uptime = orNothing((share) => `${Math.floor(share * 10_000) / 100}%`);

/** In its largest unit, with the next while that still matters. */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / SECOND)) * SECOND;
  const isFine = (seconds >= HOUR && seconds < 10 * HOUR) || (seconds >= DAY && seconds < 3 * DAY);
  return formatDuration(seconds, isFine ? 2 : 1);
}

const clock = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
const timeFormat = new Intl.DateTimeFormat(undefined, clock);
const dateFormat = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', ...clock });
const fullFormat = new Intl.DateTimeFormat(undefined, { year: 'numeric', month: 'short', day: 'numeric', ...clock });

/** In the browser's zone, with as much of the date as differs from today's. */
export function moment(time: string | number): string {
  const [date, today] = [new Date(time), new Date()];
  if (date.getFullYear() !== today.getFullYear()) return fullFormat.format(date);
  return (date.toDateString() === today.toDateString() ? timeFormat : dateFormat).format(date);
}

/** The runtime's messages start small, and give times in RFC 3339. */
export function sentence(text: string): string {
  const local = text.replace(/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : moment(time),
  );
  return local.replace(/^[a-z](?=[a-z]*(?:[ :,]|$))/, (letter) => letter.toUpperCase());
}
