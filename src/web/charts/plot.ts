/** How uPlot is set up. Colours are read from the page at each draw, so that they follow its theme. */
import uPlot from 'uplot';
import { moment, type Format } from '../data/format.ts';

export interface LineLook {
  label: string;
  color: string;
  /** In a spread: it lies under the first line, not over it. */
  isBelow?: boolean | undefined;
}

/** `lines` differ in their dashes as well as their colours. `bars` are stacked. A `spread` is shaded around its first line. */
export type ChartKind = 'lines' | 'bars' | 'spread';

export interface PlotOptions {
  lines: LineLook[];
  format: Format;
  kind: ChartKind;
  /** The start and the end of the time axis, and the steps to shade, in epoch milliseconds. */
  frame(): { from: number; to: number; step: number; shaded: number[] };
  onZoom(from: number, to: number): void;
  onCursor(index: number | undefined): void;
}

export const DASHES = [[], [6, 3], [2, 3], [9, 3, 2, 3], [1, 5]];
export const HEIGHT = 170;
const AXIS_WIDTH = 62;
const FONT = '11px Inter, system-ui, sans-serif';

const paint =
  (name: string) =>
  (plot: uPlot): string =>
    getComputedStyle(plot.root).getPropertyValue(`--${name}`);

export function createPlot(holder: HTMLElement, options: PlotOptions): uPlot {
  const { lines, format, kind } = options;
  const isBars = kind === 'bars';
  const axis = {
    stroke: paint('muted'),
    font: FONT,
    ticks: { show: false },
    grid: { stroke: paint('grid'), width: 1 },
  };
  const bands = lines
    .slice(1)
    .map(({ isBelow }, i): uPlot.Band => ({ series: isBelow ? [1, i + 2] : [i + 2, 1], fill: paint('spread') }));
  return new uPlot(
    {
      width: holder.clientWidth,
      height: HEIGHT,
      ms: 1,
      padding: [8, 14, 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        sync: { key: 'page', filters: { pub: (type) => type === 'mousemove' || type === 'mouseleave' } },
        drag: { setScale: false, dist: 6 },
        points: { show: !isBars },
      },
      scales: {
        x: { range: () => [options.frame().from, options.frame().to] },
        y: {
          range: (_, least, most) =>
            uPlot.rangeNum(Math.min(0, least), Math.max(0, most) || Number(least >= 0), 0.1, true),
        },
      },
      axes: [
        {
          ...axis,
          size: 26,
          space: 70,
          grid: { show: false },
          values: (_, times, _axis, _space, step) => times.map((time) => tickOf(time, step)),
        },
        { ...axis, size: AXIS_WIDTH, gap: 4, space: 34, values: (_, values) => values.map(format) },
      ],
      series: [{ value: (_, time) => moment(time) }, ...lines.map((line, i) => seriesOf(line, i, kind))],
      bands: kind === 'spread' ? bands : [],
      hooks: {
        drawClear: [(plot) => shade(plot, options)],
        setCursor: [({ cursor }) => options.onCursor(cursor.idx ?? undefined)],
        setSelect: [
          (plot) => {
            const { left, width } = plot.select;
            if (width > 0) options.onZoom(plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x'));
            plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          },
        ],
      },
    },
    [[], ...lines.map(() => [])],
    holder,
  );
}

function seriesOf({ label, color }: LineLook, i: number, kind: ChartKind): uPlot.Series {
  if (kind === 'bars')
    return {
      label,
      fill: paint(color),
      width: 0,
      points: { show: false },
      paths: uPlot.paths.bars?.({ size: [0.8, 28, 1] }),
    };
  const points = { show: false, size: 5, fill: paint(color), filter: lonePoints };
  if (kind === 'spread') return { label, stroke: paint(color), width: i === 0 ? 1.5 : 0.5, points };
  const dash = DASHES[i % DASHES.length]?.map((length) => length * devicePixelRatio);
  return { label, stroke: paint(color), width: 1.5, dash, points };
}

/** A value between two gaps has no line to be seen by. */
function lonePoints({ data }: uPlot, series: number): number[] {
  const values = Array.from(data[series] ?? [], (value) => value ?? undefined);
  return values.flatMap((value, i) => (value !== undefined && (values[i - 1] ?? values[i + 1]) === undefined ? i : []));
}

function shade(plot: uPlot, options: PlotOptions): void {
  const [{ ctx, bbox }, { shaded, step }] = [plot, options.frame()];
  ctx.save();
  ctx.fillStyle = paint('bad-wash')(plot);
  for (const start of shaded) {
    const [left = 0, right = 0] = [start, start + step].map((time) => Math.round(plot.valToPos(time, 'x', true)));
    ctx.fillRect(left, bbox.top, Math.max(1, right - left), bbox.height);
  }
  ctx.restore();
}

const dayFormat = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

function tickOf(time: number, step: number): string {
  const clock = new Date(time).toTimeString().slice(0, step < 60_000 ? 8 : 5);
  return clock === '00:00' ? dayFormat.format(time) : clock;
}
