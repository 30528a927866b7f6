import type { JobStatus } from '../runtime/jobs.ts';
import type { Vitals } from '../telemetry/vitals.ts';
import { MiB, parseSize } from '../text/size.ts';
import { plural } from '../text/words.ts';
import { formatDuration, MINUTE } from '../time/duration.ts';
import type { Post } from './announcer.ts';
import type { Given } from './given.ts';
import type { Ledger } from './ledger.ts';
import { Patience } from './patience.ts';

const AUTO_DISK = { share: 0.05, most: parseSize('5GiB') };
/** An alert ends only once the value is this far on the good side of its threshold. */
const HEAP_WELL_BELOW = 0.9;
const DISK_WELL_ABOVE = 1.2;
const STUCK_MS = 10 * MINUTE;

/** Watches the worker's heap, its disk and its background jobs. */
export class ResourceWatch {
  readonly #given: Pick<Given, 'clock' | 'jobs'>;
  readonly #ledger: Ledger;
  readonly #patience: Patience;
  #reportedJobs = '';

  constructor(given: Pick<Given, 'clock' | 'jobs'>, ledger: Ledger) {
    this.#given = given;
    this.#ledger = ledger;
    this.#patience = new Patience(given.clock, ledger);
  }

  tick(vitals: Vitals | undefined): void {
    this.see(vitals);
    this.#jobs();
  }

  /** What cannot be read changes nothing. `worker` is one of a cluster's. */
  see(vitals: Vitals | undefined, worker?: string): void {
    if (vitals) this.#heap(vitals.heap, { name: 'heap', worker });
    if (vitals?.disk) this.#disk(vitals.disk, { name: 'disk', worker });
  }

  #heap({ thread, used, limit }: Vitals['heap'], post: Post): void {
    const [percent, { threshold }] = [(100 * used) / limit, this.#ledger.rules.of('heap')];
    const reason = `the heap of its ${thread} thread is ${Math.round(percent)}% full, at ${inMiB(used)} of ${inMiB(limit)}`;
    if (this.#patience.lasts(post, percent > threshold)) this.#ledger.report(post, reason);
    else this.#ledger[percent > threshold * HEAP_WELL_BELOW ? 'prolong' : 'clear'](post);
  }

  #disk({ path, free, size }: NonNullable<Vitals['disk']>, post: Post): void {
    const least = leastFree(String(this.#ledger.rules.of('disk').written.threshold), size);
    const reason = `${path} has ${inMiB(free)} free of ${inMiB(size)}, which is under ${inMiB(least)}`;
    // Some file systems give no size, and so nothing to judge by.
    if (this.#patience.lasts(post, size > 0 && free < least)) this.#ledger.report(post, reason);
    else
      this.#ledger[size > 0 && free < Math.min(least * DISK_WELL_ABOVE, (least + size) / 2) ? 'prolong' : 'clear'](
        post,
      );
  }

  #jobs(): void {
    const [ledger, post, all] = [this.#ledger, { name: 'job' } as const, this.#given.jobs.all()];
    const { threshold } = ledger.rules.of('job');
    const { jobs: known = [], alert, hasNews } = ledger.stateOf(post) ?? {};
    const broken = all.filter(({ failures, stuckFor }) => failures > threshold || stuckFor >= STUCK_MS);
    if (!this.#patience.lasts(post, broken.length > 0)) {
      this.#reportedJobs = '';
      // Their records begin again with each process, so only a round that works says that one is mended.
      const isMended = ({ name, failures, lastSuccessAt }: JobStatus): boolean =>
        !known.includes(name) || (failures === 0 && lastSuccessAt !== null);
      if (all.every(isMended)) ledger.clear(post);
      return;
    }
    // An old failure is no new finding: its cause may have ended since.
    const reason = broken.map(troubleOf).join('; ');
    if (reason === this.#reportedJobs && alert) return;
    this.#reportedJobs = reason;
    const toldErrors = broken.flatMap(({ name, error }) => (known.includes(name) && error !== null ? error : []));
    const added = broken.filter(({ name }) => !known.includes(name));
    const isOtherCause = added.some(({ error }) => error === null || !toldErrors.includes(error));
    ledger.report(post, reason, {
      jobs: added.length > 0 ? [...known, ...added.map(({ name }) => name)] : known,
      hasNews: hasNews || (isOtherCause && alert?.toldAs !== undefined),
    });
  }
}

function leastFree(threshold: string, size: number): number {
  if (threshold === 'auto') return Math.min(size * AUTO_DISK.share, AUTO_DISK.most);
  return threshold.endsWith('%') ? (size * parseFloat(threshold)) / 100 : parseSize(threshold);
}

function troubleOf({ name, failures, error, stuckFor }: JobStatus): string {
  return stuckFor >= STUCK_MS
    ? `${name} has made no progress for ${formatDuration(stuckFor - (stuckFor % MINUTE))}`
    : `${name} has failed ${plural(failures, 'round')} in a row: ${error}`;
}

function inMiB(bytes: number): string {
  return plural(Math.round(bytes / MiB), 'MiB', 'MiB');
}
