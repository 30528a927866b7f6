import { WORKER } from '../engine/owners.ts';
import type { Samples, TimedRow } from '../store/samples.ts';
import { DAY, HOUR, MINUTE } from '../time/duration.ts';
import { floorTo, type Range } from '../time/range.ts';
import { mergeRows, type Row } from './figures.ts';

const KEPT = { minutes: 2 * DAY, hours: 90 * DAY };
const MOST_UNSAVED = 1440;

/** Samples over time: stored by the minute and by the hour, so that no range is more than a few thousand rows. */
export class Series {
  readonly #samples: Samples;
  readonly #worker: string;
  readonly #unsaved: TimedRow[] = [];
  #saving: Promise<void> | undefined;

  constructor(samples: Samples, worker = WORKER) {
    this.#worker = worker;
    this.#samples = samples;
  }

  /** What the store refuses, or is too slow for, goes with a later sample. */
  save(sample: TimedRow): Promise<void> {
    if (this.#unsaved.length < MOST_UNSAVED) this.#unsaved.push(sample);
    return (this.#saving ??= this.#saveAll().finally(() => (this.#saving = undefined)));
  }

  /** A row for each step, empty where there is no sample. Where the minutes are gone, the step grows to whole hours. */
  async read(
    asked: Range & { step: number },
    now: number,
    worker = this.#worker,
  ): Promise<Range & { step: number; rows: TimedRow[] }> {
    const hasMinutes = asked.from >= cutOff(now, KEPT.minutes);
    const step = hasMinutes ? asked.step : Math.ceil(asked.step / HOUR) * HOUR;
    const [from, to] = [floorTo(asked.from, step), floorTo(asked.to - 1, step) + step];
    const groups = Array.from({ length: (to - from) / step }, (): Row[] => []);
    for (const { at, row } of await this.#samples.read(worker, step % HOUR === 0 ? HOUR : MINUTE, { from, to }))
      groups[Math.floor((at - from) / step)]?.push(row);
    const rows = groups.map((group, i) => ({
      at: from + i * step,
      row: group.length > 1 ? mergeRows(group) : (group[0] ?? []),
    }));
    return { from, to, step, rows };
  }

  async purge(now: number): Promise<void> {
    await this.#samples.purge(MINUTE, cutOff(now, KEPT.minutes));
    await this.#samples.purge(HOUR, cutOff(now, KEPT.hours));
  }

  async #saveAll(): Promise<void> {
    for (let next = this.#unsaved[0]; next; next = this.#unsaved[0]) {
      await this.#samples.add(this.#worker, [MINUTE, HOUR], next);
      this.#unsaved.shift();
    }
  }
}

function cutOff(now: number, kept: number): number {
  return floorTo(now - kept, HOUR);
}
