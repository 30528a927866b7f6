import { UsageError } from '../../text/errors.ts';
import { listed } from '../../text/words.ts';
import { DAY, MINUTE, SECOND } from '../../time/duration.ts';
import type { Draft } from '../draft.ts';
import type { Check, Importer, Maintenance, Task } from '../importer.ts';
import { exactDuration } from '../input/duration.ts';
import type { Field } from '../input/field.ts';
import { readConfigs, readText } from '../input/files.ts';
import { hasMark, shown } from '../marks.ts';
import { Alerting } from './alerting.ts';
import { probeOf, timeoutOf } from './endpoint.ts';
import { stepsOf } from './suite.ts';

type Convert = (entry: Field, draft: Draft) => Task;

/** `services` is what endpoints were called before version 4. */
const LISTS: Record<string, Convert> = {
  endpoints: polled,
  services: polled,
  'external-endpoints': pushed,
  suites: suite,
};

const SETTINGS_LEFT_OUT: Record<string, string> = {
  connectivity: 'add a tcp task for its target, and name that under canaries',
  ui: 'statusPage makes a public page',
  announcements: 'statusPage.description can hold a message',
  security: 'the runtime has tokens and sign-in links of its own',
  remote: "import the other instances' files too",
  tunneling: 'probes cannot go through an SSH tunnel',
};

const VARIABLE = /\$\$|\$\{([A-Za-z_]\w*)(?::?[-=]((?:[^{}\n]|\{[^{}\n]*\})*)|:[^{}\n]*)?\}|\$([A-Za-z_]\w*)/g;
const DAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'] as const;
const LONGEST_INTERVAL = 3650 * DAY;

export default {
  title: 'Gatus',
  read(paths, draft) {
    const documents = paths.flatMap((path) => readConfigs(path, withVariables(path, draft)));
    const alerting = new Alerting(documents, draft);
    for (const document of documents) {
      for (const [key, convert] of Object.entries(LISTS))
        for (const entry of document.get(key).items()) addCheck(entry, convert, alerting, draft);
      draft.windows.push(...windowOf(document.get('maintenance'), draft));
      for (const [key, advice] of Object.entries(SETTINGS_LEFT_OUT))
        if (document.get(key).isSet) draft.note(document.get(key).place, `${key} is left out: ${advice}`);
    }
    if (draft.checks.length + draft.skipped.length === 0)
      throw new UsageError(`no Gatus endpoints are in ${listed(paths, 'or')}`);
    alerting.finish();
  },
} satisfies Importer;

/** Gatus fills variables in before it parses a file, so one can stand where YAML allows no brace. */
function withVariables(path: string, draft: Draft): string {
  const lines = readText(path).split('\n');
  const fill = (line: string, i: number): string =>
    line.replace(VARIABLE, (_, braced?: string, fallback?: string, bare?: string) => {
      const name = braced ?? bare;
      if (name === undefined) return '$';
      const value = draft.secrets.variable(name);
      if (fallback === undefined || !hasMark(value)) return value;
      draft.note({ file: path, line: i + 1 }, `${name} takes its default; for another value, pass --var ${name}=…`);
      return fill(fallback, i);
    });
  for (const [i, line] of lines.entries())
    if (/^[^#]*\$\$\{/.test(line))
      draft.note({ file: path, line: i + 1 }, '$${ is text, as in Gatus; if it hides a variable from Flux, write ${');
  return lines.map(fill).join('\n');
}

function addCheck(entry: Field, convert: Convert, alerting: Alerting, draft: Draft): void {
  const label = (key: string): string | undefined =>
    entry.isMap ? draft.attempt(entry.place, `${key} is left out`, () => entry.get(key).text()) : undefined;
  const [name = 'endpoint', group] = [label('name'), label('group')];
  draft.check(name, entry.place, (): Check => {
    if (hasMark(name + group))
      draft.note(entry.place, 'a variable in a name or a group stays as it is, unless --var gives it');
    const { alert, description } = alerting.of(entry, group);
    const enabled = draft.attempt(entry.place, 'it is enabled', () => entry.get('enabled').flag());
    const task: Task = {
      description,
      tags: { ...(group && { group }), ...entry.get('extra-labels').textMap() },
      enabled: enabled === false ? false : undefined,
      ...convert(entry, draft),
      alert,
    };
    const windows = entry
      .get('maintenance-windows')
      .items()
      .flatMap((window) => windowOf(window, draft));
    entry.ignore('ui');
    draft.loseUnread(entry);
    return { task, group, windows, key: shown(group ? `${group} ${name}` : name) };
  });
}

function intervalOf(entry: Field, usual: number, draft: Draft): string {
  const field = entry.get('interval');
  const interval = draft.attempt(field.place, `it runs every ${exactDuration(usual)}`, () => field.duration()) || usual;
  if (interval < SECOND) draft.lose(field.place, 'it runs every 1s, which is the shortest interval');
  return exactDuration(Math.max(interval, SECOND));
}

function polled(entry: Field, draft: Draft): Task {
  const [every, timeout] = [intervalOf(entry, MINUTE, draft), exactDuration(timeoutOf(entry, draft))];
  return { every, timeout, retry: { times: 0 }, concurrency: 'skip', ...probeOf(entry, draft) };
}

function suite(entry: Field, draft: Draft): Task {
  const every = intervalOf(entry, 10 * MINUTE, draft);
  const { steps, time } = stepsOf(entry, draft);
  const timeout = exactDuration(Math.min(entry.get('timeout').duration() || 5 * MINUTE, time));
  const limits = steps.length > 10 ? { requests: Math.min(2 * steps.length, 1000) } : undefined;
  return { every, timeout, retry: { times: 0 }, concurrency: 'skip', limits, steps };
}

function pushed(entry: Field, draft: Draft): Task {
  entry.ignore('token');
  draft.note(entry.place, 'its job must ping a new URL in place of using the token: watchbill explain ID shows it');
  const interval = entry.get('heartbeat').get('interval').duration();
  if (!interval)
    draft.note(
      entry.place,
      'it has no heartbeat.interval, so as before only a reported failure counts; set every to hear of silence',
    );
  const every = interval || LONGEST_INTERVAL;
  // Gatus looks once in each interval, so it too puts up with a ping that is a little late.
  return { every: exactDuration(every), heartbeat: { grace: exactDuration(Math.min(every, 5 * MINUTE)) } };
}

function windowOf(field: Field, draft: Draft): Maintenance[] {
  const convert = (): Maintenance[] => {
    if (!field.isSet || field.get('enabled').flag() === false) {
      field.entries();
      return [];
    }
    const days = field
      .get('every')
      .items()
      .flatMap((day) => day.oneOf(DAYS)?.slice(0, 3).toLowerCase() ?? []);
    const duration = exactDuration(field.get('duration').duration() ?? 0);
    return [
      draft.window({ start: field.get('start').known(), duration, days, timezone: field.get('timezone').known() }),
    ];
  };
  return draft.attempt(field.place, 'a maintenance window is left out', convert) ?? [];
}
