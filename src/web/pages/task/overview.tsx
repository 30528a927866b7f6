import type { SeriesView, StatsView } from '../../../history/figures.ts';
import type { Explanation } from '../../../server/explain.ts';
import { formatDuration } from '../../../time/duration.ts';
import { Chart, type Line, type Timeline } from '../../charts/chart.tsx';
import { useMarks } from '../../charts/marks.ts';
import { RangePicker, useRange } from '../../charts/range.tsx';
import { milliseconds, number, sentence, shortNumber, span, uptime } from '../../data/format.ts';
import { SLOWLY, useLive } from '../../data/live.ts';
import { taskPath, usePlace, withQuery } from '../../data/paths.ts';
import { Facts, Loaded } from '../../ui/layout.tsx';
import { Ago, Until } from '../../ui/time.tsx';

type Point = SeriesView['points'][number];

const PHASES = { dns: 'DNS', connect: 'Connect', tls: 'TLS', wait: 'Wait', transfer: 'Transfer' };
const MOST_NUMBER_CHARTS = 24;

const OUTCOME_LINES: Line<Point>[] = [
  { label: 'Failed', color: 'bad', value: ({ outcomes }) => sum(outcomes, 'fail', 'timeout', 'error') },
  { label: 'Warned', color: 'warn-fill', value: ({ outcomes }) => outcomes['warn'] },
  { label: 'Did not run', color: 'faint', value: ({ outcomes }) => sum(outcomes, 'skipped', 'missed', 'cancelled') },
  { label: 'Planned', color: 'line-1', value: ({ planned }) => planned },
  { label: 'OK', color: 'good-fill', value: ({ outcomes }) => outcomes['ok'] },
];

function sum(outcomes: Point['outcomes'], ...names: string[]): number {
  return names.reduce((total, name) => total + (outcomes[name] ?? 0), 0);
}

export function Overview({ task }: Explanation) {
  const { query } = useRange();
  const series = useLive<SeriesView>(withQuery(taskPath(task.id, 'series'), query), SLOWLY, task.health);
  const stats = useLive<StatsView>(withQuery(taskPath(task.id, 'stats'), query), SLOWLY, task.health).data;
  const marks = useMarks(task.id);
  return (
    <>
      <div class="toolbar">
        <p class="muted">
          {task.state === 'running' ? (
            'Running now'
          ) : (
            <>
              Last run <Ago at={task.lastRun?.startedAt} />
            </>
          )}
          {task.nextRunAt && (
            <>
              {' '}
              · next <Until at={task.nextRunAt} />
            </>
          )}{' '}
          · last success <Ago at={task.lastSuccessAt} />
        </p>
        <RangePicker />
      </div>
      <Facts
        look="tiles"
        facts={[
          [
            'Uptime',
            <>
              {uptime(stats?.uptime)}{' '}
              {stats && stats.time.unknown > 60_000 && <small>{span(stats.time.unknown)} unknown</small>}
            </>,
          ],
          [
            'Incidents',
            <>
              {number(stats?.incidents)} {stats && stats.time.down > 0 && <small>{span(stats.time.down)} down</small>}
            </>,
          ],
          ['Runs', number(stats?.runs)],
          ['P50', milliseconds(stats?.p50)],
          ['P99', milliseconds(stats?.p99)],
          ['Slowest', milliseconds(stats?.max)],
        ]}
      />
      <Loaded live={series}>
        {(data) => <Charts timeline={{ ...data, marks, isShaded: ({ time }) => time.down > 0 }} />}
      </Loaded>
    </>
  );
}

function Charts({ timeline }: { timeline: Timeline<Point> }) {
  const { points, step } = timeline;
  const phases = Object.entries(PHASES).filter(([phase]) => points.some(({ timing }) => timing[phase]));
  const numbers = [...new Set(points.flatMap((point) => Object.keys(point.numbers)))].toSorted();
  const recorded = numbers.filter((name) => name !== 'exceptions');
  const each = `per ${formatDuration(step)}`;
  return (
    <>
      <YoungHistory timeline={timeline} />
      <div class="charts">
        <Chart<Point>
          title="Duration of runs that passed"
          isWide
          kind="spread"
          timeline={timeline}
          format={milliseconds}
          lines={(['p50', 'p90', 'p99'] as const).map((name) => ({
            label: name.toUpperCase(),
            value: (point) => point[name],
          }))}
        />
        <Chart title={`Runs ${each}`} kind="bars" timeline={timeline} format={shortNumber} lines={OUTCOME_LINES} />
        {phases.length > 0 && (
          <Chart<Point>
            title="Phases, mean"
            kind="bars"
            timeline={timeline}
            format={milliseconds}
            lines={phases.map(([phase, label]) => ({ label, value: ({ timing }) => timing[phase] }))}
          />
        )}
        {points.some(({ delay }) => delay) && (
          <Chart<Point>
            title="Scheduling delay"
            kind="spread"
            timeline={timeline}
            format={milliseconds}
            lines={[
              { label: 'Mean', value: ({ delay }) => delay?.mean },
              { label: 'Longest', value: ({ delay }) => delay?.max },
            ]}
          />
        )}
        {numbers.includes('exceptions') && (
          <Chart<Point>
            title={`Exceptions ${each}`}
            kind="bars"
            timeline={timeline}
            format={shortNumber}
            lines={[{ label: 'Exceptions', color: 'bad', value: (point) => point.exceptions }]}
          />
        )}
        {recorded.slice(0, MOST_NUMBER_CHARTS).map((name) => (
          <Chart<Point>
            key={name}
            title={name}
            kind="spread"
            timeline={timeline}
            format={shortNumber}
            lines={(['mean', 'max', 'min'] as const).map((figure) => ({
              label: sentence(figure),
              isBelow: figure === 'min',
              value: (point) => point.numbers[name]?.[figure],
            }))}
          />
        ))}
      </div>
      {recorded.length > MOST_NUMBER_CHARTS && (
        <p class="muted">Not charted: {recorded.slice(MOST_NUMBER_CHARTS).join(', ')}</p>
      )}
      <p class="muted small">
        Dots on the time axis are commits: a filled one changed this task. Shading is time that it was down.
      </p>
    </>
  );
}

/** A new task's few points are lost in a day. */
function YoungHistory({ timeline: { points } }: { timeline: Timeline<Point> }) {
  const place = usePlace();
  const first = points.findIndex(({ runs }) => runs > 0);
  const start = points[first]?.at;
  if (!start || first < points.length * 0.9 || points.length < 30) return null;
  return (
    <p class="muted">
      It has runs only at the end of this range. <a href={place.hrefWith({ from: start })}>Zoom to them</a>
    </p>
  );
}
