import { lasting } from '../alerts/wording.ts';
import { escapeMarkup, plural, someOf } from '../text/words.ts';
import { DAYS_SHOWN, INCIDENT_DAYS, type DayState, type Past } from './past.ts';
import type { State } from './present.ts';
import { STYLE } from './style.ts';
import type { ServiceView, StatusPageView } from './view.ts';
import { percent, STATE_WORDS } from './wording.ts';

const REFRESH_SECONDS = 60;
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const LEGEND: DayState[] = ['operational', 'degraded', 'outage', 'maintenance', 'partial', 'unknown'];
const DISC = '<circle cx="8" cy="8" r="8"/>';
const ICONS: Record<State, [shape: string, mark: string]> = {
  operational: [DISC, 'M4.8 8.3l2.2 2.2 4.2-4.7'],
  degraded: [
    '<path d="M6.7 1.2a1.5 1.5 0 012.6 0l6.5 11.6a1.5 1.5 0 01-1.3 2.2h-13a1.5 1.5 0 01-1.3-2.2z"/>',
    'M8 5.5v3.5m0 3v.01',
  ],
  outage: ['<rect width="16" height="16" rx="3.5"/>', 'M5.3 5.3l5.4 5.4m0-5.4l-5.4 5.4'],
  maintenance: [DISC, 'M8 4.3V8l2.5 1.7'],
  paused: [DISC, 'M6.2 5.3v5.4m3.6-5.4v5.4'],
  unknown: [DISC, 'M6 6.2a2 2 0 113 1.7c-.7.4-1 .7-1 1.3m0 2.7v.01'],
};

/** A task's days change once a minute, and are most of the work. */
const drawnDays = new WeakMap<Past['days'], string>();

/** It has no script, and its one link is relative. */
export function pageHtml(view: StatusPageView): string {
  const { title, description, state, headline, at, groups, maintenance, incidents } = view;
  const legend = LEGEND.map((each) => `<li><i class="${each}"></i>${STATE_WORDS[each]}</li>`).join('');
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="refresh" content="${REFRESH_SECONDS}">
<title>${escapeMarkup(title)}: ${headline}</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
</head>
<body>
<header><h1>${escapeMarkup(title)}</h1>${description ? `<p>${escapeMarkup(description.replace(/\s+/g, ' '))}</p>` : ''}</header>
<main>
<div class="card overall ${state}">${icon(state)}<div><h2>${headline}</h2><p class="note">As of ${moment(at)} UTC</p></div></div>
${
  maintenance.length > 0
    ? section(
        'Planned maintenance',
        maintenance.map((window) => windowRow(window, at)),
      )
    : ''
}
${groups.map((group) => section(group.title, group.services.map(serviceRow))).join('\n')}
${groups.length > 0 ? `<ul class="legend note" aria-label="What the bars mean">${legend}</ul>` : ''}
${section('Recent incidents', incidents.length > 0 ? incidents.map(incidentRow) : [`<li class="note">None were recorded in the last ${INCIDENT_DAYS} days.</li>`])}
</main>
<footer class="note">Each bar is one of the last ${DAYS_SHOWN} days, in UTC. Uptime leaves out maintenance and time with no data.
This page refreshes each minute, and is also available as <a href="status.json">JSON</a>.</footer>
</body>
</html>
`;
}

function section(title: string | null, rows: string[]): string {
  return `${title === null ? '' : `<h2>${escapeMarkup(title)}</h2>`}<ul class="card">\n${rows.join('\n')}\n</ul>`;
}

function heading(name: string, state: State, words: string): string {
  return `<div class="row"><bdi class="name">${escapeMarkup(name)}</bdi><span class="state ${state}">${icon(state)}${words}</span></div>`;
}

function serviceRow({ name, state, uptime, days }: ServiceView): string {
  const figure = (label: string, share: number | null, kind = ''): string =>
    `<span${kind && ` class="${kind}"`}>${label} <b>${share === null ? 'no data' : percent(share)}</b></span>`;
  const figures = [
    figure('Uptime: 24 h', uptime['24h']),
    figure('7 d', uptime['7d'], 'wide'),
    figure('30 d', uptime['30d'], 'wide'),
    figure('90 d', uptime['90d']),
  ];
  return `<li>${heading(name, state, STATE_WORDS[state])}${bars(days)}<div class="row note"><span class="figures">${figures.join(' ')}</span>${reach(days)}</div></li>`;
}

/** A figure for 90 days must not pass for that much history. */
function reach(days: Past['days']): string {
  const first = days.find(({ state }) => state !== 'unknown');
  if (!first) return '';
  return first === days[0]
    ? `<span class="wide">${DAYS_SHOWN} days to today</span>`
    : `<span>Data since ${dayOf(first.date)}</span>`;
}

function bars(days: Past['days']): string {
  let drawn = drawnDays.get(days);
  if (drawn !== undefined) return drawn;
  const counts = LEGEND.flatMap((state) => {
    const { length } = days.filter((day) => day.state === state);
    return length === 0 ? [] : `${STATE_WORDS[state]}: ${plural(length, 'day')}`;
  });
  const each = days.map((day) => `<i class="${day.state}" title="${dayOf(day.date)}: ${dayWords(day)}"></i>`);
  drawnDays.set(
    days,
    (drawn = `<div class="days" role="img" aria-label="${counts.join(', ')}">${each.join('')}</div>`),
  );
  return drawn;
}

function dayWords({ state, time: { up, degraded, down, planned, unknown } }: Past['days'][number]): string {
  if (state === 'unknown') return 'no data';
  return Object.entries({ down, degraded, 'in maintenance': planned, operational: up, unknown })
    .flatMap(([words, ms]) => (ms > 0 ? `${lasting(ms)} ${words}` : []))
    .join(', ');
}

function windowRow({ services, start, end }: StatusPageView['maintenance'][number], now: string): string {
  const standing = start <= now ? 'In progress' : 'Scheduled';
  return `<li>${heading(someOf(services), 'maintenance', standing)}<p class="note">${between(start, end)}</p></li>`;
}

function incidentRow({ service, start, end, isOngoing }: StatusPageView['incidents'][number]): string {
  const [state, standing]: [State, string] =
    end !== null ? ['operational', 'Resolved'] : isOngoing ? ['outage', 'Ongoing'] : ['unknown', 'No recovery seen'];
  const times =
    end === null
      ? `Down since ${moment(start)} UTC`
      : `Down for ${lasting(Date.parse(end) - Date.parse(start))}, ${between(start, end)}`;
  return `<li>${heading(service, state, standing)}<p class="note">${times}</p></li>`;
}

function icon(state: State): string {
  const [shape, mark] = ICONS[state];
  return `<svg class="icon" viewBox="0 0 16 16" aria-hidden="true">${shape}<path class="mark" d="${mark}"/></svg>`;
}

function between(start: string, end: string): string {
  return `${moment(start)} to ${moment(end, start.slice(0, 10) !== end.slice(0, 10))} UTC`;
}

function moment(time: string, withDay = true): string {
  return `<time datetime="${time}">${withDay ? `${dayOf(time)}, ` : ''}${time.slice(11, 16)}</time>`;
}

function dayOf(time: string): string {
  return `${Number(time.slice(8, 10))} ${MONTHS[Number(time.slice(5, 7)) - 1]} ${time.slice(0, 4)}`;
}
