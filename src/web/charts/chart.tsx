import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type uPlot from 'uplot';
import type { MarkView as Mark } from '../../server/revision-marks.ts';
import { plural, shortCommit } from '../../text/words.ts';
import { moment, type Format } from '../data/format.ts';
import { href } from '../data/paths.ts';
import { theme } from '../data/theme.ts';
import { commitHref } from '../ui/links.tsx';
import { createPlot, DASHES, HEIGHT, type ChartKind, type LineLook } from './plot.ts';
import { useRange } from './range.tsx';

/** What all the charts of a page share. */
export interface Timeline<Point> {
  from: string;
  to: string;
  step: number;
  points: Point[];
  marks: Mark[];
  isShaded?(point: Point): boolean;
}

export interface Line<Point> {
  label: string;
  value(point: Point): number | null | undefined;
  color?: string;
  isBelow?: boolean;
}

interface Props<Point> {
  title: string;
  timeline: Timeline<Point>;
  lines: Line<Point>[];
  format: Format;
  kind?: ChartKind;
  isWide?: boolean;
}

const COLORS = ['line-1', 'line-2', 'line-3', 'line-4', 'line-5'];
const SPREAD_COLORS = ['line-1', 'spread-near', 'spread-far'];
/** Marks that are closer than this share one. */
const MARK_PIXELS = 24;

export function Chart<Point extends { at: string }>({
  title,
  timeline,
  lines,
  format,
  kind = 'lines',
  isWide,
}: Props<Point>) {
  const holder = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const [width, setWidth] = useState(0);
  const [cursor, setCursor] = useState<number>();
  const { points, step } = timeline;
  const [from, to] = [Date.parse(timeline.from), Date.parse(timeline.to)];
  const isBars = kind === 'bars';
  const colors = kind === 'spread' ? SPREAD_COLORS : COLORS;
  const looks = lines.map(({ label, color, isBelow }, i): LineLook => ({
    label,
    isBelow,
    color: color ?? colors[i % colors.length] ?? '',
  }));
  const shaded = points.filter((point) => timeline.isShaded?.(point)).map(({ at }) => Date.parse(at));
  const current = { frame: { from, to, step, shaded }, choose: useRange().choose };
  const latest = useRef(current);
  latest.current = current;

  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return undefined;
    const created = createPlot(element, {
      lines: isBars ? looks.toReversed() : looks,
      format,
      kind,
      frame: () => latest.current.frame,
      onZoom: (start, end) => latest.current.choose(start, end),
      onCursor: setCursor,
    });
    const resizes = new ResizeObserver(() => {
      created.setSize({ width: element.clientWidth, height: HEIGHT });
      setWidth(element.clientWidth);
    });
    resizes.observe(element);
    setPlot(created);
    return () => {
      resizes.disconnect();
      created.destroy();
    };
  }, [JSON.stringify(looks), theme.value]);

  useLayoutEffect(() => {
    const columns = lines.map((line) => points.map((point) => line.value(point) ?? null));
    const times = points.map(({ at }) => Date.parse(at) + step / 2);
    if (plot?.series.length === lines.length + 1) plot.setData([times, ...(isBars ? stacked(columns) : columns)]);
  }, [plot, points]);

  const hasValue = (point: Point): boolean =>
    lines.some((line) => (isBars ? line.value(point) : typeof line.value(point) === 'number'));
  const shown = (cursor === undefined ? undefined : points[cursor]) ?? points.findLast(hasValue);
  return (
    <figure class={isWide ? 'card chart wide' : 'card chart'}>
      <figcaption>
        <h2>{title}</h2>
        <span class="muted small">{shown ? moment(shown.at) : 'Nothing in this range'}</span>
      </figcaption>
      <div class="plot">
        <div ref={holder} />
        <Marks marks={timeline.marks} from={from} to={to} width={width} />
      </div>
      <ul class="legend">
        {lines.map((line, i) => (
          <li>
            <Swatch
              color={looks[i]?.color}
              dash={isBars || (kind === 'spread' && i > 0) ? undefined : DASHES[i % DASHES.length]}
            />
            {line.label} <b>{format(shown && line.value(shown))}</b>
          </li>
        ))}
      </ul>
    </figure>
  );
}

/** With no dash, it is a block. */
function Swatch({ color, dash }: { color: string | undefined; dash: number[] | undefined }) {
  return (
    <svg
      viewBox="0 0 18 8"
      width={dash ? 18 : 8}
      preserveAspectRatio="none"
      aria-hidden="true"
      style={{ stroke: `var(--${color})` }}
    >
      <path d="M0 4h18" stroke-width={dash ? 2 : 8} stroke-dasharray={dash?.join(' ')} />
    </svg>
  );
}

/** The tallest is drawn first, and the others over it. */
function stacked(columns: (number | null)[][]): (number | null)[][] {
  return columns
    .map((column, upTo) =>
      column.map((value, i) =>
        value ? columns.slice(0, upTo + 1).reduce((sum, each) => sum + (each[i] ?? 0), 0) : null,
      ),
    )
    .toReversed();
}

/** Commits on the time axis. They are links, so that a keyboard and a screen reader reach them too. */
function Marks({ marks, from, to, width }: { marks: Mark[]; from: number; to: number; width: number }) {
  const shareOf = ({ at }: Mark): number => (Date.parse(at) - from) / (to - from);
  const clusters: [Mark, ...Mark[]][] = [];
  for (const mark of marks
    .filter((each) => shareOf(each) >= 0 && shareOf(each) <= 1)
    .toSorted((a, b) => shareOf(b) - shareOf(a))) {
    const last = clusters.at(-1);
    if (last && (shareOf(last[0]) - shareOf(mark)) * width < MARK_PIXELS) last.push(mark);
    else clusters.push([mark]);
  }
  return (
    <div class="marks">
      {clusters.map((cluster) => {
        const main = cluster.find(({ changedTask }) => changedTask) ?? cluster[0];
        const lines = cluster
          .slice(0, 8)
          .map(
            ({ at, commit, subject }) =>
              `${moment(at)} ${commit ? shortCommit(commit) : 'Files on disk'} ${subject ?? ''}`,
          );
        const label = [...(cluster.length > 1 ? [plural(cluster.length, 'commit')] : []), ...lines].join('\n');
        return (
          <a
            class={main.changedTask ? 'mark own' : 'mark'}
            style={{ left: `${shareOf(main) * 100}%` }}
            href={cluster.length === 1 ? commitHref(main.id) : href('revisions')}
            title={label}
            aria-label={label}
          >
            <span>{cluster.length > 1 && Math.min(99, cluster.length)}</span>
          </a>
        );
      })}
    </div>
  );
}
