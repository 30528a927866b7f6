/** The series of each task. They are made as they are sent, so a removed task leaves none behind. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { hasTags } from '../../alerts/routing.ts';
import { isFailure, OUTCOMES, type Run, type RunDetails } from '../../engine/run.ts';
import { isLive, targetOf, type Task } from '../../engine/task.ts';
import { parseOwnJson } from '../../schema/data.ts';
import type { RunMeter } from '../run-meter.ts';
import { header, label, labelList, line, seconds, type Value } from './exposition.ts';

/** `labels` are those besides `task`. */
type Emit = (value: Value, labels?: string) => void;

type TaskFamily = [name: string, help: string, write: (emit: Emit, task: Task, runs: RunMeter) => void];

const TASKS_PER_SLICE = 500;
const UP: Record<string, boolean> = { up: true, degraded: true, down: false };

const FAMILIES: TaskFamily[] = [
  ['watchbill_task_info', 'The name and tags of a task.', (emit, task) => emit(1, infoOf(task))],
  [
    'watchbill_task_health',
    'How a task stands: up, degraded, down, stale, unknown, paused or disabled.',
    (emit, task) => emit(1, `health="${standingOf(task)}"`),
  ],
  [
    'watchbill_task_up',
    '1 if a task is up or degraded, 0 if it is down. Absent when that is not known.',
    (emit, task) => emit(UP[standingOf(task)]),
  ],
  [
    'watchbill_task_runs_total',
    'Runs of a task by outcome, for the outcomes that it has had.',
    (emit, task, runs) =>
      runs.countsOf(task).forEach((count, i) => count > 0 && emit(count, `outcome="${OUTCOMES[i]}"`)),
  ],
  [
    'watchbill_task_failures_total',
    'Runs of a task that ended in fail, timeout or error. It starts at 0, so that increase() sees the first.',
    (emit, task, runs) =>
      emit(OUTCOMES.reduce((sum, outcome, i) => sum + (isFailure(outcome) ? (runs.countsOf(task)[i] ?? 0) : 0), 0)),
  ],
  [
    'watchbill_task_last_run_timestamp_seconds',
    'When the last run with a verdict began.',
    (emit, task, runs) => emit(seconds(runs.lastVerdictOf(task)?.startedAt)),
  ],
  [
    'watchbill_task_last_duration_seconds',
    'How long the last attempt of that run took.',
    (emit, task, runs) => emit(seconds(runs.lastVerdictOf(task)?.ms)),
  ],
  [
    'watchbill_task_certificate_expiry_timestamp_seconds',
    'When the certificate chain that it saw expires.',
    (emit, task, runs) => {
      const cert = detail(runs.lastVerdictOf(task), 'cert');
      emit(cert && seconds(Date.parse(cert.expiresAt)));
    },
  ],
  [
    'watchbill_task_number',
    'The numbers that it recorded.',
    (emit, task, runs) => {
      for (const [name, value] of Object.entries(detail(runs.lastVerdictOf(task), 'numbers') ?? {}))
        emit(value, label('name', name));
    },
  ],
];

export function standingOf(task: Task): string {
  const target = targetOf(task);
  return target === 'running' ? task.state.health : target;
}

/** In slices, between which the event loop turns. The format wants the lines of a family together. */
export async function* taskMetrics(
  all: readonly Task[],
  tags: Record<string, string>,
  runs: RunMeter,
): AsyncGenerator<string> {
  const tasks: Task[] = [];
  for await (const slice of slicesOf(all))
    tasks.push(...slice.filter((task) => isLive(task) && hasTags(task.spec, tags)));
  for (const [name, help, write] of FAMILIES) {
    let head = header(name, help);
    for await (const slice of slicesOf(tasks)) {
      let [text, id] = ['', ''];
      // An id has no character that needs an escape.
      const emit: Emit = (value, labels) =>
        void (text += line(name, `task="${id}"${labels ? `,${labels}` : ''}`, value));
      for (const task of slice) {
        id = task.record.id;
        write(emit, task, runs);
      }
      if (text === '') continue;
      yield head + text;
      head = '';
    }
  }
}

async function* slicesOf(tasks: readonly Task[]): AsyncGenerator<Task[]> {
  for (let i = 0; i < tasks.length; i += TASKS_PER_SLICE) {
    yield tasks.slice(i, i + TASKS_PER_SLICE);
    await nextTurn();
  }
}

/** Of tags that come to the same label name, one is kept: a repeated label would fail the whole scrape. */
function infoOf({ spec: { id, name = id, tags = {} } }: Task): string {
  const labels = new Map([['name', name]]);
  for (const [key, value] of Object.entries(tags)) labels.set(tagLabel(key), value);
  return labelList(labels);
}

function tagLabel(key: string): string {
  if (/^[a-z\d_]*$/.test(key)) return `tag_${key}`;
  const words = key.replace(/([a-z])([A-Z])/g, '$1_$2');
  return `tag_${words.toLowerCase().replace(/[^a-z\d]/g, '_')}`;
}

/** Most runs have neither, and need not be parsed. */
function detail<Key extends 'cert' | 'numbers'>(run: Run | undefined, key: Key): RunDetails[Key] | undefined {
  return run?.details.includes(`"${key}":`) ? parseOwnJson<RunDetails>(run.details)[key] : undefined;
}
