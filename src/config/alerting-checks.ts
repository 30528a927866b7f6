/** What a schema cannot say about maintenance, monitors, the pace of alerts, and the addresses that channels need. */
import { traitsOf } from '../alerts/receivers.ts';
import { monitorProblems } from '../monitors/checks.ts';
import { own, valueAt, type DataMap } from '../schema/data.ts';
import { under, type Path, type Problem } from '../schema/problem.ts';
import { HOUR, parseDuration } from '../time/duration.ts';
import type { Settings } from './settings-schema.ts';
import { windowProblems } from './window-schema.ts';

export function alertingProblems(settings: Settings, written: DataMap): Problem[] {
  const problems = monitorProblems(settings.monitors, written);
  const report = (path: Path, message: string, help?: string): void => {
    problems.push({ rule: 'config/value', path, message, help });
  };
  for (const [i, window] of (settings.maintenance ?? []).entries()) {
    const path = ['maintenance', i];
    const keys = valueAt(written, path) ?? {};
    problems.push(...under(path, windowProblems(window, keys)));
    const isEmpty = window.all === false || (window.tags && Object.keys(window.tags).length === 0);
    if (isEmpty || Object.keys(keys).filter((key) => ['tasks', 'tags', 'all'].includes(key)).length !== 1)
      report(path, 'a maintenance window needs exactly one of tasks, tags and all: true');
  }
  for (const field of ['groupWait', 'digestEvery'] as const)
    if (parseDuration(settings.alerts?.[field] ?? '0s') > HOUR)
      report(['alerts', field], `${field} must be at most 1h`);

  for (const [name, person] of Object.entries(settings.people ?? {})) {
    for (const [i, channel] of (person.notify ?? []).entries()) {
      const { address } = traitsOf(own(settings.channels, channel));
      if (address && !address.hasOwn && valueAt(written, ['people', name, address.field]) === undefined)
        report(
          ['people', name, 'notify', i],
          `${channel} has no address for ${name}`,
          `add ${address.field} to ${name}`,
        );
    }
  }
  return problems;
}
