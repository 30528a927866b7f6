import type { BoardRow } from '../../../server/board.ts';
import { listed, plural } from '../../../text/words.ts';
import { toneOf, type Tone } from '../../ui/verdict.tsx';

const [SLOTS, STEP, HEIGHT, BASE] = [30, 5, 22, 15];

/**
 * A run that passed stands on the line, as tall as it was slow. A failure also hangs below it, a warning has a dot there,
 * and a slot that did not run is a dash: so colour is not needed to tell them apart.
 */
export function RunBars({ runs }: { runs: BoardRow['recent'] }) {
  const passed = runs.flatMap(([outcome, ms]) => (outcome === 'ok' || outcome === 'warn' ? ms : []));
  // Differences of a millisecond or two should not look like news.
  const tallest = Math.max(20, ...passed);
  const paths: Partial<Record<Tone, string>> = {};
  const counts = new Map<string, number>();
  for (const [i, [outcome, ms]] of runs.entries()) {
    const [x, tone] = [(SLOTS - runs.length + i) * STEP + STEP / 2, toneOf(outcome)];
    const bar = `M${x} ${BASE}v-${(5 + (9 * ms) / tallest).toFixed(1)}`;
    const shapes = {
      good: bar,
      warn: `${bar}M${x} ${BASE + 2}v3`,
      bad: `M${x} 0v${HEIGHT}`,
      plain: `M${x} ${BASE}v-2`,
      info: '',
    };
    paths[tone] = (paths[tone] ?? '') + shapes[tone];
    counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  }
  const tally = listed(
    [...counts].map(([outcome, count]) => `${count} ${outcome}`),
    'and',
  );
  return (
    <svg class="run-bars" viewBox={`0 0 ${SLOTS * STEP} ${HEIGHT}`} role="img">
      <title>{runs.length === 0 ? 'No runs yet' : `Last ${plural(runs.length, 'run')}: ${tally}`}</title>
      <path class="rail" d={`M1 ${BASE - 0.5}h${(SLOTS - runs.length) * STEP}`} />
      {Object.entries(paths).map(([tone, path]) => (
        <path class={tone} d={path} />
      ))}
    </svg>
  );
}
