/** Each bucket ends this many times further out than the last, so its middle is within 0.6 % of any value in it. */
const GROWTH = 1.012;
const PER_LOG = 1 / Math.log(GROWTH);
/** Durations are measured to 0.01 ms, so anything under this is zero. */
const LEAST_MS = 0.005;

/** For each bucket in use, in order: its distance from the one before, and its count. */
export type PackedHistogram = number[];

/** Counts durations in milliseconds. Histograms add up exactly, which percentiles do not. */
export class Histogram {
  count = 0;
  readonly #counts = new Map<number, number>();

  add(ms: number): void {
    this.#addTo(ms <= LEAST_MS ? 0 : Math.ceil(Math.log(ms / LEAST_MS) * PER_LOG), 1);
  }

  merge(packed: PackedHistogram): void {
    for (let i = 0, bucket = 0; i < packed.length; i += 2) this.#addTo((bucket += packed[i] ?? 0), packed[i + 1] ?? 0);
  }

  pack(): PackedHistogram {
    const packed: PackedHistogram = [];
    let last = 0;
    for (const bucket of this.#buckets()) {
      packed.push(bucket - last, this.#counts.get(bucket) ?? 0);
      last = bucket;
    }
    return packed;
  }

  /** By nearest rank: the least value that so many per cent are at or under. They must ascend. Null with no values. */
  percentiles(...percents: number[]): (number | null)[] {
    const buckets = this.#buckets();
    let [index, seen] = [-1, 0];
    return percents.map((percent) => {
      if (this.count === 0) return null;
      while (seen < Math.max(1, Math.ceil((percent * this.count) / 100)))
        seen += this.#counts.get(buckets[++index] ?? 0) ?? 0;
      return Number(middleOf(buckets[index] ?? 0).toPrecision(4));
    });
  }

  countOver(ms: number): number {
    let over = 0;
    for (const [bucket, count] of this.#counts) if (middleOf(bucket) > ms) over += count;
    return over;
  }

  #addTo(bucket: number, count: number): void {
    this.#counts.set(bucket, (this.#counts.get(bucket) ?? 0) + count);
    this.count += count;
  }

  #buckets(): Int32Array {
    return Int32Array.from(this.#counts.keys()).toSorted();
  }
}

function middleOf(bucket: number): number {
  return bucket === 0 ? 0 : (LEAST_MS * 2 * GROWTH ** bucket) / (1 + GROWTH);
}
