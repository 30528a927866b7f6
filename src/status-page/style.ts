import { createHash } from 'node:crypto';

export const LIGHT = {
  bg: '#f7f7f5',
  surface: '#fff',
  text: '#1b1f24',
  muted: '#5c6570',
  line: '#e2e4e7',
  up: '#1a7f4b',
  degraded: '#9a6400',
  down: '#c9302c',
};

const DARK: typeof LIGHT = {
  bg: '#0f1216',
  surface: '#171b21',
  text: '#e6e9ed',
  muted: '#9aa4b0',
  line: '#2a3039',
  up: '#4cc38a',
  degraded: '#e5a83b',
  down: '#ff7b72',
};

const variables = (palette: typeof LIGHT): string =>
  Object.entries(palette)
    .map(([name, colour]) => `--${name}: ${colour};`)
    .join(' ');

/** Each state of a day has a shape of its own, as well as a colour. */
export const STYLE = `
:root { color-scheme: light dark; ${variables(LIGHT)} }
@media (prefers-color-scheme: dark) { :root { ${variables(DARK)} } }
* { box-sizing: border-box; margin: 0; padding: 0 }
body { max-width: 50rem; margin: 0 auto; padding: 3.5rem 1.25rem 3rem; background: var(--bg); color: var(--text);
  font: 0.9375rem/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere }
ul { list-style: none }
a { color: inherit }
h1 { font-size: 1.5rem; line-height: 1.25; font-weight: 650; letter-spacing: -0.01em }
h2 { margin: 2.25rem 0 0.625rem; font-size: 1rem; font-weight: 600 }
header p { margin-top: 0.375rem; color: var(--muted) }
.operational, .partial { --tone: var(--up) }
.degraded { --tone: var(--degraded) }
.outage { --tone: var(--down) }
.maintenance, .paused, .unknown { --tone: var(--muted) }
.card { background: var(--surface); border: 1px solid var(--line); border-radius: 10px }
.card > li, p.card { padding: 1rem 1.25rem }
.card > li + li { border-top: 1px solid var(--line) }
.card + .card { margin-top: 1.5rem }
.overall { display: flex; gap: 0.875rem; align-items: center; margin-top: 1.75rem; padding: 1.25rem;
  background: color-mix(in srgb, var(--tone) 7%, var(--surface)); border-color: color-mix(in srgb, var(--tone) 35%, var(--line)) }
.overall h2 { margin: 0; font-size: 1.1875rem; line-height: 1.3 }
.overall .icon { width: 2rem; height: 2rem }
.icon { flex: none; width: 1rem; height: 1rem; fill: var(--tone) }
.icon .mark { fill: none; stroke: var(--surface); stroke-width: 1.7; stroke-linecap: round; stroke-linejoin: round }
.row { display: flex; gap: 1rem; align-items: baseline; justify-content: space-between }
.name { font-weight: 550 }
.state { flex: none; color: var(--tone); font-size: 0.875rem; font-weight: 550 }
.state .icon { margin-right: 0.375rem; vertical-align: -0.1875rem }
.note { color: var(--muted); font-size: 0.8125rem }
.note b { color: var(--text); font-weight: 500 }
.row.note { flex-wrap: wrap; row-gap: 0 }
.figures { display: flex; flex-wrap: wrap; gap: 0 1rem }
.days { display: flex; gap: 2px; align-items: flex-end; height: 28px; margin: 0.375rem 0 0.5rem }
i { flex: 1; height: 20px; border-radius: 1.5px; background: var(--tone); forced-color-adjust: none; print-color-adjust: exact }
i.operational { opacity: 0.8 }
i.outage { height: 28px }
i.degraded { height: 28px; background: repeating-linear-gradient(var(--tone) 0 4px, transparent 4px 6px) }
i.maintenance { background: none; box-shadow: inset 0 0 0 1px var(--tone) }
i.partial { background: linear-gradient(var(--line) 50%, var(--tone) 50%) }
i.unknown { height: 8px; background: color-mix(in srgb, var(--muted) 18%, var(--line)) }
.days i:hover { opacity: 0.55 }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.125rem; margin-top: 0.75rem }
.legend li { display: flex; gap: 0.4375rem; align-items: center; height: 28px }
.legend i { flex: none; width: 6px; transform: scaleY(0.75) }
footer { margin-top: 2.25rem }
@media (max-width: 40rem) {
  body { padding: 1.75rem 0.75rem 2rem }
  .card > li, p.card, .overall { padding: 0.875rem }
  .days { gap: 1px }
  .days i { border-radius: 1px }
  .figures { gap: 0 0.75rem }
  .wide { display: none }
}
`;

export const PAGE_POLICY = [
  "default-src 'none'",
  `style-src 'sha256-${createHash('sha256').update(STYLE).digest('base64')}'`,
  // The icon, which keeps a browser from asking for one outside the path prefix.
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');
