/** What a thread can tell of itself. Each has its own heap, collector and event loop, and its own copy of this module. */
import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, getHeapStatistics } from 'node:v8';
import { Histogram, type PackedHistogram } from '../history/histogram.ts';
import { MiB } from '../text/size.ts';

/** In bytes. `limit` is the size of the old generation at which the thread runs out of memory. */
export type Heap = Record<'young' | 'old' | 'limit', number>;

/** All but the heap is since the reading before. */
export interface Reading {
  heap: Heap;
  gcCount: number;
  gcMs: number;
  /** Only where {@link watchLoop} was called. */
  loop: { delays: PackedHistogram; max: number } | undefined;
}

/** A stall shows as up to this much shorter than it was. A finer look costs an idle runtime more than all its work. */
const LOOP_LOOK_MS = 100;

let gc = { gcCount: 0, gcMs: 0 };
let loop: { delays: Histogram; max: number } | undefined;

const collections = new PerformanceObserver((list) => {
  for (const { duration } of list.getEntries()) gc = { gcCount: gc.gcCount + 1, gcMs: gc.gcMs + duration };
});

export function watchCollector(): void {
  collections.observe({ type: 'gc' });
}

/** Notes how late a timer fires. `monitorEventLoopDelay` drops the interval in which it is reset, stall and all. */
export function watchLoop(): void {
  if (loop) return;
  const watched = (loop = { delays: new Histogram(), max: 0 });
  let last = performance.now();
  setInterval(() => {
    const now = performance.now();
    const delay = Math.max(0, now - last - LOOP_LOOK_MS);
    watched.delays.add(delay);
    [watched.max, last] = [Math.max(watched.max, delay), now];
  }, LOOP_LOOK_MS).unref();
}

export function takeReading(): Reading {
  const reading = { heap: readHeap(), ...gc, loop: loop && { delays: loop.delays.pack(), max: loop.max } };
  gc = { gcCount: 0, gcMs: 0 };
  if (loop) [loop.delays, loop.max] = [new Histogram(), 0];
  return reading;
}

function readHeap(): Heap {
  const heap = { young: 0, old: 0, limit: oldGenerationLimit() };
  for (const { space_name: name, space_used_size: used } of getHeapSpaceStatistics())
    heap[name.startsWith('new_') ? 'young' : 'old'] += used;
  return heap;
}

/**
 * V8's own figure adds room for the young generation. That is a few per cent by default, but so much of a heap that was
 * made small by a flag that the thread dies at 70 %.
 */
function oldGenerationLimit(): number {
  const flags = [process.env['NODE_OPTIONS'], ...process.execArgv].join(' ');
  const given = Number([...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1]);
  return Math.min(given * MiB || Infinity, getHeapStatistics().heap_size_limit);
}
