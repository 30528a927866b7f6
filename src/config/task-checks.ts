/** What a schema cannot say about one task. */
import { taskMonitorProblems } from '../monitors/checks.ts';
import { probes } from '../probes/registry.ts';
import { isMap, valueAt, type DataMap } from '../schema/data.ts';
import { pathText, under, type Path, type Problem } from '../schema/problem.ts';
import { formatSize, MiB, parseSize } from '../text/size.ts';
import { listed, plural } from '../text/words.ts';
import { cronFault, isTimeZone, zoneHelp } from '../time/cron.ts';
import { DAY, parseDuration, SECOND } from '../time/duration.ts';
import { isRealDate } from '../time/range.ts';
import { expressionProblems } from './expression-checks.ts';
import { unknownName, unknownNames, type Names } from './references.ts';
import type { TaskSpec } from './task-schema.ts';
import { testProblems } from './tests-schema.ts';
import { windowProblems } from './window-schema.ts';

const LARGEST_RESPONSE = 256 * MiB;

/** Judges the keys that were written, so that one with a bad value is not also reported as missing. */
export function shapeProblems(written: DataMap): Problem[] {
  const problems = oneProbe(written, 'a task');
  if (isMap(written['fallback'])) problems.push(...under(['fallback'], oneProbe(written['fallback'], 'a fallback')));
  if ('every' in written && 'cron' in written) {
    problems.push({
      rule: 'config/value',
      path: ['cron'],
      atKey: true,
      message: 'a task has either every or cron, not both',
    });
  } else if (!('every' in written || 'cron' in written)) {
    const help = 'add every: 1m, or cron: "*/5 * * * *"';
    problems.push({ rule: 'config/required', path: ['every'], message: 'a task needs a schedule', help });
  }
  return problems;
}

function oneProbe(written: DataMap, holder: string): Problem[] {
  const [first, second] = probes.presentIn(written);
  if (!first) {
    const help = `add ${listed(probes.names, 'or')}; one with no fields is written as host: {}`;
    return [{ rule: 'config/required', path: probes.names.slice(0, 1), message: `${holder} needs a probe`, help }];
  }
  const message = `${holder} has one probe, but this has both ${first.name} and ${second?.name}`;
  return second ? [{ rule: 'config/value', path: [second.name], atKey: true, message }] : [];
}

export function valueProblems(task: TaskSpec, written: DataMap, names: Names): Problem[] {
  return [
    ...scheduleProblems(task),
    ...rangeProblems(task),
    ...probeProblems(task),
    ...under(['fallback'], probeProblems(task.fallback ?? {})),
    ...heartbeatProblems(task),
    ...locationProblems(task),
    ...(task.alert?.activeHours ?? []).flatMap((window, i) => {
      const path = ['alert', 'activeHours', i];
      return under(path, windowProblems(window, valueAt(written, path) ?? {}));
    }),
    ...taskMonitorProblems(task, written, names),
    ...expressionProblems(task, written),
    ...testProblems(task),
    ...unknownName(task.owner?.primary, ['owner', 'primary'], names, 'people'),
    ...unknownName(task.owner?.backup, ['owner', 'backup'], names, 'people'),
    ...unknownNames(task.alert?.notify, ['alert', 'notify'], names, 'receivers'),
  ];
}

function scheduleProblems({ cron, timezone }: TaskSpec): Problem[] {
  const problems: Problem[] = [];
  if (timezone !== undefined && !isTimeZone(timezone)) {
    problems.push({
      rule: 'config/value',
      path: ['timezone'],
      message: `unknown time zone ${timezone}`,
      help: zoneHelp(timezone),
    });
  }
  const fault = cron === undefined ? undefined : cronFault(cron);
  if (fault) problems.push({ rule: 'config/cron', path: ['cron'], message: `the cron expression "${cron}" ${fault}` });
  return problems;
}

function rangeProblems({ every, timeout, retry, limits, alert, expires, waivers }: TaskSpec): Problem[] {
  const problems: Problem[] = [];
  const check = (path: Path, text: string | undefined, isFine: (text: string) => boolean, must: string): void => {
    if (text === undefined || isFine(text)) return;
    problems.push({ rule: 'config/value', path, message: `${pathText(path)} must be ${must}, not ${text}` });
  };
  const within =
    (least: number, most: number, parse = parseDuration) =>
    (text: string) =>
      parse(text) >= least && parse(text) <= most;
  check(['every'], every, within(SECOND, 3650 * DAY), 'from 1s to 3650d');
  check(['timeout'], timeout, within(1, DAY), 'from 1ms to 1d');
  check(['limits', 'time'], limits?.time, within(1, DAY), 'from 1ms to 1d');
  check(['retry', 'backoff'], retry?.backoff, within(0, DAY), 'at most 1d');
  check(
    ['limits', 'response'],
    limits?.response,
    within(1, LARGEST_RESPONSE, parseSize),
    `from 1B to ${formatSize(LARGEST_RESPONSE)}`,
  );
  check(
    ['alert', 'remind'],
    alert?.remind,
    (text) => text === 'off' || parseDuration(text) >= SECOND,
    '1s or more, or off',
  );
  check(['expires'], expires, isRealDate, 'a day that exists');
  waivers?.forEach((waiver, i) => check(['waivers', i, 'expires'], waiver.expires, isRealDate, 'a day that exists'));
  return problems;
}

function probeProblems(holder: object): Problem[] {
  return probes.presentIn(holder).flatMap(({ name, kind, spec }) => under([name], kind.problems(spec)));
}

function heartbeatProblems({ heartbeat, fallback }: TaskSpec): Problem[] {
  if (!fallback || !(heartbeat ?? fallback.heartbeat)) return [];
  const message = `a heartbeat only waits for pings, so it cannot ${heartbeat ? 'have' : 'be'} a fallback`;
  return [{ rule: 'config/value', path: ['fallback'], atKey: true, message }];
}

/** A heartbeat runs nowhere, and may have inherited these. */
function locationProblems({ locations = [], quorum = 0, heartbeat }: TaskSpec): Problem[] {
  if (heartbeat) return [];
  const twice = locations.findIndex((name, i) => locations.indexOf(name) !== i);
  if (twice >= 0)
    return [{ rule: 'config/value', path: ['locations', twice], message: `locations has ${locations[twice]} twice` }];
  if (quorum <= Math.max(1, locations.length)) return [];
  const message = `quorum is ${quorum}, but the task has ${plural(locations.length, 'location')}, so it could never be down`;
  return [{ rule: 'config/value', path: ['quorum'], message }];
}
