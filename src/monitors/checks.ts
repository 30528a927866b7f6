/** What a schema cannot say about `monitors`. */
import { unknownNames, type Names } from '../config/references.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { windowProblems } from '../config/window-schema.ts';
import { valueAt, type DataMap } from '../schema/data.ts';
import { pathText, under, type Path, type Problem } from '../schema/problem.ts';
import { DAY, parseDuration } from '../time/duration.ts';
import type { Override, Overrides } from './rules.ts';
import { isTimed, TASK_MONITORS, WORKER_ONLY, type MonitorName } from './schema.ts';

const ALL = [...TASK_MONITORS, ...WORKER_ONLY];

/** `written` is the whole of the settings or of the task. */
export function monitorProblems(monitors: Overrides | undefined, written: DataMap): Problem[] {
  return ALL.flatMap((name) => {
    const [override, path] = [monitors?.[name], ['monitors', name]];
    if (!override) return [];
    return [
      ...rangeProblems(name, override, path),
      ...(override.activeHours ?? []).flatMap((window, i) => {
        const at = [...path, 'activeHours', i];
        return under(at, windowProblems(window, valueAt(written, at) ?? {}));
      }),
    ];
  });
}

export function monitorReceiverProblems(monitors: Overrides | undefined, names: Names): Problem[] {
  return ALL.flatMap((name) =>
    unknownNames(monitors?.[name]?.notify, ['monitors', name, 'notify'], names, 'receivers'),
  );
}

export function taskMonitorProblems({ monitors }: TaskSpec, written: DataMap, names: Names): Problem[] {
  if (!monitors) return [];
  const sound: Overrides = Object.fromEntries(TASK_MONITORS.map((name) => [name, monitors[name]]));
  return [
    ...WORKER_ONLY.filter((name) => name in monitors).map((name) => ({
      rule: 'config/value',
      path: ['monitors', name],
      atKey: true,
      message: `the ${name} monitor watches a worker, not a task`,
      help: 'it belongs under monitors at the top of watchbill.yaml',
    })),
    ...monitorProblems(sound, written),
    ...monitorReceiverProblems(sound, names),
  ];
}

function rangeProblems(name: MonitorName, override: Override, path: Path): Problem[] {
  const { threshold, for: lasts = '0s', interval = '0s' } = override;
  const unless = (isFine: boolean, field: 'threshold' | 'for' | 'interval', must: string) => {
    const message = `${pathText([...path, field])} must be ${must}, not ${override[field]}`;
    return isFine ? [] : [{ rule: 'config/value', path: [...path, field], message }];
  };
  const text = typeof threshold === 'string' ? threshold : undefined;
  const delay = isTimed(name) && text !== undefined ? parseDuration(text) : 1;
  const share = text?.endsWith('%') ? parseFloat(text) : 1;
  return [
    ...unless(delay >= 1 && delay <= DAY, 'threshold', 'from 1ms to 1d'),
    ...unless(share > 0 && share < 100, 'threshold', 'above 0% and below 100%'),
    ...unless(parseDuration(lasts) <= DAY, 'for', 'at most 1d'),
    ...unless(parseDuration(interval) <= 30 * DAY, 'interval', 'at most 30d'),
  ];
}
