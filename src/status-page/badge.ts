/** Badges say nothing but a state or a figure: whoever embeds one puts a name beside it. */
import { SECOND } from '../time/duration.ts';
import type { Period } from './past.ts';
import type { State } from './present.ts';
import { LIGHT } from './style.ts';
import { percent, STATE_WORDS } from './wording.ts';

const COLOURS: Partial<Record<State, string>> = { operational: LIGHT.up, degraded: LIGHT.degraded, outage: LIGHT.down };
const PADDING = 7;

export function healthBadge(state: State): string {
  return badge('status', STATE_WORDS[state].toLowerCase(), COLOURS[state]);
}

export function uptimeBadge(share: number | null, period: Period): string {
  if (share === null) return badge(`uptime ${period}`, 'no data');
  return badge(
    `uptime ${period}`,
    percent(share),
    share >= 0.99 ? LIGHT.up : share >= 0.95 ? LIGHT.degraded : LIGHT.down,
  );
}

/** It has no colour, since what is slow for one service is quick for another. */
export function latencyBadge(ms: number | null, period: Period): string {
  if (ms === null) return badge(`latency ${period}`, 'no data');
  const value = ms < SECOND ? `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms` : `${(ms / SECOND).toFixed(1)} s`;
  return badge(`latency ${period}`, value);
}

function badge(label: string, value: string, colour: string = LIGHT.muted): string {
  const [left, right] = [widthOf(label) + 2 * PADDING, widthOf(value) + 2 * PADDING];
  const words = (text: string, x: number): string =>
    `<text x="${x + PADDING}" y="14" textLength="${widthOf(text)}">${text}</text>`;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${left + right}" height="20" role="img" aria-label="${label}: ${value}">
<title>${label}: ${value}</title>
<clipPath id="c"><rect width="${left + right}" height="20" rx="4"/></clipPath>
<g clip-path="url(#c)"><rect width="${left}" height="20" fill="#343b44"/><rect x="${left}" width="${right}" height="20" fill="${colour}"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">${words(label, 0)}${words(value, left)}</g>
</svg>
`;
}

/** About what Verdana takes at this size. `textLength` makes any other font fit. */
function widthOf(text: string): number {
  const count = (characters: RegExp): number => text.match(characters)?.length ?? 0;
  return Math.round(6.8 * text.length - 3.2 * count(/[ijl. ]/g) - 2.2 * count(/[frt]/g) + 4 * count(/[mw%]/g));
}
