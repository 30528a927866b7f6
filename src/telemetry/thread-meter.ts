import { PROBE_THREAD } from '../engine/shard/pool.ts';
import { Histogram } from '../history/histogram.ts';
import { percentOf, rounded } from '../host/proc.ts';
import type { Heap, Reading } from '../threads/meter.ts';
import { namedThreads, OWN_INSIGHT, type Insight } from '../threads/thread.ts';
import { waitAtMost, type Clock } from '../time/clock.ts';
import type { Figures } from './figures.ts';
import { percentilesUpTo } from './run-meter.ts';
import type { Vitals } from './vitals.ts';

export interface ThreadSample {
  name: string;
  /** If not, its heap is the last that it told of, and its collections and delays go into a later sample. */
  isAnswering: boolean;
  heap: Heap | null;
  gcCount: number | null;
  gcMs: number | null;
  loopP99: number | null;
  loopMax: number | null;
}

interface Contact {
  /** A stuck thread is not asked again until it has answered. */
  asking: Promise<unknown> | undefined;
  unread: Reading[];
  heap: Heap | null;
}

export const MAIN_THREAD = 'main';

export function allThreads(): [string, Insight][] {
  return [[MAIN_THREAD, OWN_INSIGHT], ...[...namedThreads].toSorted(([a], [b]) => (a < b ? -1 : 1))];
}

/** Gathers what each thread tells of itself. */
export class ThreadMeter {
  /** By name, since the process started. */
  readonly collected = new Map<string, { count: number; ms: number }>();
  readonly #contacts = new WeakMap<Insight, Contact>();

  async take(clock: Clock, patience: number): Promise<ThreadSample[]> {
    const asked = allThreads().map(([name, thread]) => ({ name, contact: this.#ask(thread) }));
    await waitAtMost(clock, patience, Promise.all(asked.flatMap(({ contact }) => contact.asking ?? [])));
    return asked.map(({ name, contact }) => this.#sampleOf(name, contact));
  }

  #ask(thread: Insight): Contact {
    const contact = this.#contacts.get(thread) ?? { asking: undefined, unread: [], heap: null };
    this.#contacts.set(thread, contact);
    contact.asking ??= thread.takeReading().then(
      (reading) => {
        contact.unread.push(reading);
        [contact.heap, contact.asking] = [reading.heap, undefined];
      },
      // It has ended, and is not asked again.
      () => undefined,
    );
    return contact;
  }

  #sampleOf(name: string, { asking, unread, heap }: Contact): ThreadSample {
    const readings = unread.splice(0);
    const [gcCount, gcMs] = [sum(readings.map((each) => each.gcCount)), sum(readings.map((each) => each.gcMs))];
    const { count, ms } = this.collected.get(name) ?? { count: 0, ms: 0 };
    this.collected.set(name, { count: count + (gcCount ?? 0), ms: ms + (gcMs ?? 0) });
    const delays = new Histogram();
    for (const { loop } of readings) delays.merge(loop?.delays ?? []);
    const loopMax = delays.count > 0 ? rounded(greatest(readings.map(({ loop }) => loop?.max)) ?? 0) : null;
    const [loopP99 = null] = percentilesUpTo(loopMax ?? 0, delays, 99);
    return { name, isAnswering: !asking, heap, gcCount, gcMs: gcMs && rounded(gcMs), loopP99, loopMax };
  }
}

export function fullestHeap(threads: ThreadSample[]): Vitals['heap'] {
  return threads
    .flatMap(({ name, heap }) => (heap ? { thread: name, used: heap.old, limit: heap.limit } : []))
    .reduce((a, b) => (b.used / b.limit > a.used / a.limit ? b : a));
}

export function threadFigures(threads: ThreadSample[]): Partial<Figures> {
  const main = threads.find(({ name }) => name === MAIN_THREAD);
  const probes = threads.filter(({ name }) => name.startsWith(PROBE_THREAD));
  const { used, limit } = fullestHeap(threads);
  return {
    heapYoung: sum(threads.map(({ heap }) => heap?.young)),
    heapOld: sum(threads.map(({ heap }) => heap?.old)),
    heapPercent: percentOf(used, limit),
    gcCount: sum(threads.map(({ gcCount }) => gcCount)),
    gcMs: sum(threads.map(({ gcMs }) => gcMs)),
    mainLoopP99: main?.loopP99,
    mainLoopMax: main?.loopMax,
    probeLoopP99: greatest(probes.map(({ loopP99 }) => loopP99)),
    probeLoopMax: greatest(probes.map(({ loopMax }) => loopMax)),
  };
}

const overKnown =
  (join: (a: number, b: number) => number) =>
  (values: (number | null | undefined)[]): number | null =>
    values.filter((value) => typeof value === 'number').reduce<number | null>((a, b) => join(a ?? 0, b), null);

const sum = overKnown((a, b) => a + b);
const greatest = overKnown(Math.max);
