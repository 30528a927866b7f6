/** Runs as an OTLP export request, in the protocol's JSON encoding. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { hasVerdict, isFailure, isPass, type Outcome, type RunView } from '../engine/run.ts';
import { parseOwnJson } from '../schema/data.ts';
import { SECOND } from '../time/duration.ts';
import { VERSION } from '../version.ts';

const RUNS_PER_TURN = 250;
const resource = { attributes: attributesOf({ 'service.name': 'watchbill' }) };
const scope = { name: 'watchbill', version: VERSION };

const SIGNALS = {
  logs: {
    field: 'resourceLogs',
    encode: (runs: string[]) => ({ resource, scopeLogs: [{ scope, logRecords: runs.map(logRecordOf) }] }),
  },
  metrics: {
    field: 'resourceMetrics',
    encode: (runs: string[]) => ({ resource, scopeMetrics: [{ scope, metrics: metricsOf(runs) }] }),
  },
};

export async function otlpBody(signal: keyof typeof SIGNALS, runs: string[]): Promise<Buffer> {
  const { field, encode } = SIGNALS[signal];
  const parts = [Buffer.from(`{"${field}":[`)];
  for (let i = 0; i < runs.length; i += RUNS_PER_TURN) {
    parts.push(Buffer.from((i > 0 ? ',' : '') + JSON.stringify(encode(runs.slice(i, i + RUNS_PER_TURN)))));
    await nextTurn();
  }
  return Buffer.concat([...parts, Buffer.from(']}')]);
}

function logRecordOf(json: string): object {
  const { id, task, outcome, startedAt } = parseOwnJson<RunView>(json);
  const timeUnixNano = nanoseconds(startedAt);
  return {
    timeUnixNano,
    observedTimeUnixNano: timeUnixNano,
    ...severityOf(outcome),
    body: { stringValue: json },
    attributes: attributesOf({ 'log.record.uid': id, task, outcome }),
  };
}

function severityOf(outcome: Outcome): { severityNumber: number; severityText: string } {
  if (outcome === 'ok') return { severityNumber: 9, severityText: 'INFO' };
  return isFailure(outcome)
    ? { severityNumber: 17, severityText: 'ERROR' }
    : { severityNumber: 13, severityText: 'WARN' };
}

function gauge(name: string, description: string, unit?: string) {
  const dataPoints: object[] = [];
  return { name: `watchbill.run.${name}`, description, unit, gauge: { dataPoints } };
}

function metricsOf(runs: string[]): object[] {
  const outcomes = gauge('outcome', 'A point of 1 for every run, under its outcome.');
  const successes = gauge('success', 'Whether a run that reached a verdict passed.');
  const durations = gauge('duration', 'How long the last attempt of a run that reached a verdict took.', 's');
  const recorded = gauge('number', 'A number that a run recorded.');
  for (const json of runs) {
    const { task, outcome, scheduledAt, ms, numbers = {} } = parseOwnJson<RunView>(json);
    // A series takes one point for each time, and runs can share their start but not their slot.
    const timeUnixNano = nanoseconds(scheduledAt);
    const add = (metric: typeof outcomes, asDouble: number, labels?: Record<string, string>): void =>
      void metric.gauge.dataPoints.push({ attributes: attributesOf({ task, ...labels }), timeUnixNano, asDouble });
    add(outcomes, 1, { outcome });
    for (const [name, value] of Object.entries(numbers)) add(recorded, value, { name });
    if (!hasVerdict(outcome)) continue;
    add(successes, Number(isPass(outcome)));
    add(durations, ms / SECOND);
  }
  return [outcomes, successes, durations, recorded].filter((metric) => metric.gauge.dataPoints.length > 0);
}

function attributesOf(values: Record<string, string>): object[] {
  return Object.entries(values).map(([key, stringValue]) => ({ key, value: { stringValue } }));
}

/** A 64-bit integer is a string of digits. */
function nanoseconds(time: string): string {
  return `${Date.parse(time)}000000`;
}
