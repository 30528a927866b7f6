import { windowFields } from '../config/window-schema.ts';
import { anyData, count, duration, fields, flag, listOf, matching, text, withDefault } from '../schema/fields.ts';
import type { Schema } from '../schema/fields.ts';
import { SIZE_PATTERN } from '../text/size.ts';

export const TASK_MONITORS = ['mismatch', 'conflict', 'delay', 'exception', 'latency'] as const;
export const CLUSTER_MONITORS = ['lost', 'skew', 'unassigned', 'rebalance'] as const;
export const WORKER_ONLY = ['heap', 'disk', 'restart', 'job', ...CLUSTER_MONITORS] as const;
/** In a cluster each worker has its own of these. The others are the whole cluster's. */
export const MEMBER_MONITORS = ['heap', 'disk', 'lost', 'skew'] as const;
/** Each comes after those that can stand for it. */
export const WORKER_MONITORS = [
  'heap',
  'disk',
  'restart',
  'mismatch',
  'conflict',
  'delay',
  'exception',
  'job',
] as const;

export type MonitorName = (typeof TASK_MONITORS | typeof WORKER_ONLY)[number];

const SHARE_PATTERN = '^(100|\\d\\d?(\\.\\d{1,3})?) ?%$';

type Defaulting = <const S extends Schema>(schema: S, value: unknown) => S;

function monitorsWith(usually: Defaulting) {
  const shared = {
    enabled: usually(flag('Whether it is on.'), true),
    interval: usually(duration('The least time between two firing messages.'), '2m'),
    notify: listOf("Channels or people to tell, in place of the task's receivers or `alerts.engine`.", text()),
    activeHours: listOf(
      "When it may alert. The default is the task's `alert.activeHours`, or always.",
      fields('A window.', windowFields),
    ),
  };
  const tolerated = (what: string, most = 0) => usually(count(`How many ${what} are tolerated.`, 0, 1_000_000), most);
  const lasting = (time: string) => usually(duration('How long that must last.'), time);
  return {
    task: {
      mismatch: fields('A task is not in its target state, or has lost its thread.', {
        threshold: tolerated('findings'),
        ...shared,
      }),
      conflict: fields('A task is being run twice at once.', { threshold: tolerated('findings'), ...shared }),
      delay: fields('Runs start late.', {
        threshold: usually(duration('How long after its slot a run may start.'), '2s'),
        for: lasting('3m'),
        ...shared,
      }),
      exception: fields('A run counts `numbers.exceptions`, or a probe thread has an error that nothing catches.', {
        threshold: tolerated('exceptions'),
        ...shared,
      }),
      latency: fields("A task's P99 is far above its own baseline.", {
        threshold: usually(
          { type: 'number', description: 'How many times the baseline P99 may be.', minimum: 1, maximum: 1000 },
          2,
        ),
        minRuns: usually(count('The fewest successful runs on each side of the comparison.', 1, 1_000_000), 100),
        minMs: usually(count('The least milliseconds by which P99 must exceed the baseline.', 0, 86_400_000), 100),
        ...shared,
      }),
    },
    worker: {
      heap: fields("A thread's heap is nearly full.", {
        threshold: usually(
          matching('The share of its limit that it may use.', SHARE_PATTERN, 'must be a share, such as 90%'),
          '90%',
        ),
        for: lasting('0s'),
        ...shared,
      }),
      disk: fields('The disk of the data directory is nearly full.', {
        threshold: usually(
          matching(
            'The least free space, as a size or a share. `auto` is 5% or 5GiB, whichever is less.',
            `^auto$|${SHARE_PATTERN}|${SIZE_PATTERN}`,
            'must be a size, such as 1GiB, a share, such as 5%, or auto',
          ),
          'auto',
        ),
        for: lasting('0s'),
        ...shared,
      }),
      restart: fields('The runtime has started after ending without a stop.', {
        threshold: tolerated('such restarts'),
        ...shared,
      }),
      job: fields('A background job keeps failing, or is stuck.', {
        threshold: tolerated('failed rounds in a row', 2),
        for: lasting('2m'),
        ...shared,
      }),
      lost: fields("A cluster's worker has let its lease run out. It takes the place of `restart`.", shared),
      skew: fields("A worker's clock, time-zone data or config source disagrees with the rest of its cluster.", {
        threshold: usually(duration('How far its clock may be from theirs.'), '1s'),
        for: lasting('10s'),
        ...shared,
      }),
      unassigned: fields('A task, or one of its locations, has no worker.', { for: lasting('30s'), ...shared }),
      rebalance: fields('A rebalance of a cluster has not ended.', { for: lasting('1m'), ...shared }),
    },
  };
}

const inSettings = monitorsWith(withDefault);

export const monitorsField = fields('Overrides of the built-in monitors, for every task and worker.', {
  ...inSettings.task,
  ...inSettings.worker,
});

/** The schema knows these only so that validate can say where they belong. */
const misplaced = anyData('Only in the settings, since it watches a worker.');

/** It has no defaults: what a task leaves out comes from the settings, so writing out a built-in value is a change. */
export const taskMonitorsField = fields('Overrides of the built-in monitors, over those in the settings.', {
  ...monitorsWith((schema) => schema).task,
  heap: misplaced,
  disk: misplaced,
  restart: misplaced,
  job: misplaced,
  lost: misplaced,
  skew: misplaced,
  unassigned: misplaced,
  rebalance: misplaced,
});

/** Whether its threshold is a duration. */
export function isTimed(name: MonitorName): boolean {
  return name === 'delay' || name === 'skew';
}
