export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 };

export const DURATION_PATTERN = '^(\\d{1,9}(\\.\\d{1,9})?(ms|s|m|h|d)){1,5}$';

/** Alerts read the same few durations for each task every second. Requests can name any number, so there is a bound. */
const parsed = new Map<string, number>();
const MOST_KEPT = 1000;

/** Reads text that matches {@link DURATION_PATTERN}, to the nearest millisecond. */
export function parseDuration(text: string): number {
  const known = parsed.get(text);
  if (known !== undefined) return known;
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(/([\d.]+)(ms|s|m|h|d)/g)) {
    total += Number(amount) * (UNITS[unit] ?? 0);
  }
  if (parsed.size >= MOST_KEPT) parsed.clear();
  parsed.set(text, Math.round(total));
  return Math.round(total);
}

/** Spells a duration as a config file would, in at most `precision` units: `1h30m`. */
export function formatDuration(ms: number, precision = 2): string {
  const parts: string[] = [];
  let rest = Math.round(ms);
  for (const [unit, size] of Object.entries(UNITS)) {
    if (rest < size && parts.length === 0) continue;
    parts.push(rest < size ? '' : `${Math.floor(rest / size)}${unit}`);
    rest %= size;
  }
  return parts.slice(0, precision).join('') || '0s';
}

/** To the second, and never below zero. */
export function roughly(ms: number): string {
  return formatDuration(Math.max(0, Math.round(ms / SECOND)) * SECOND);
}
