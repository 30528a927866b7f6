/** What a sample holds, and how samples make one for a longer time. */
import { rounded } from '../host/proc.ts';

type Merge = 'sum' | 'max' | 'min' | 'mean';

/** Rows are stored as lists in this order, so a new figure goes at the end, and none is removed. */
const MERGES = {
  /** How much time was sampled. It weighs the means. */
  seconds: 'sum',
  passed: 'sum',
  failed: 'sum',
  noVerdict: 'sum',
  delayP50: 'max',
  delayP99: 'max',
  delayMax: 'max',
  durationP50: 'max',
  durationP90: 'max',
  durationP99: 'max',
  durationMax: 'max',
  inFlight: 'max',
  waiting: 'max',
  reloads: 'sum',
  reloadMs: 'max',
  outbox: 'max',
  restarts: 'max',
  crashes: 'max',
  startedAt: 'max',
  cpuPercent: 'mean',
  rss: 'max',
  heapYoung: 'max',
  heapOld: 'max',
  heapPercent: 'max',
  gcCount: 'sum',
  gcMs: 'sum',
  mainLoopP99: 'max',
  mainLoopMax: 'max',
  probeLoopP99: 'max',
  probeLoopMax: 'max',
  osThreads: 'max',
  openFiles: 'max',
  load1: 'mean',
  load5: 'mean',
  load15: 'mean',
  hostCpuUser: 'mean',
  hostCpuSystem: 'mean',
  networkReceived: 'mean',
  networkSent: 'mean',
  tcpConnections: 'max',
  tcpEstablished: 'max',
  diskFree: 'min',
  diskSize: 'max',
} as const satisfies Record<string, Merge>;

export type FigureName = keyof typeof MERGES;

/** Null is for what is not known. */
export type Figures = Record<FigureName, number | null>;

export type Row = (number | null)[];

// oxlint-disable-next-line typescript/no-unsafe-type-assertion -- they are its keys
const NAMES = Object.keys(MERGES) as FigureName[];
const RULES: Merge[] = Object.values(MERGES);

export function rowOf(figures: Partial<Figures>): Row {
  return NAMES.map((name) => tidy(figures[name]));
}

export function figuresOf(row: Row): Figures {
  // A copy that has every key is several times quicker to fill, and to send, than an object that grows.
  const figures: Record<FigureName, unknown> = { ...MERGES };
  NAMES.forEach((name, i) => (figures[name] = row[i] ?? null));
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- each has been set
  return figures as Figures;
}

export function mergeRows(rows: Row[]): Row {
  return RULES.map((rule, column) => {
    let merged: number | null = null;
    let weight = 0;
    for (const row of rows) {
      const value = row[column] ?? null;
      if (value === null) continue;
      const seconds = row[0] ?? 0;
      weight += seconds;
      if (merged === null) merged = value;
      else if (rule === 'sum') merged += value;
      else if (rule === 'mean') merged += ((value - merged) * seconds) / (weight || 1);
      else merged = rule === 'max' ? Math.max(merged, value) : Math.min(merged, value);
    }
    return tidy(merged);
  });
}

function tidy(value: number | null = null): number | null {
  return value === null || Number.isInteger(value) ? value : rounded(value);
}
