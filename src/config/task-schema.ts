import { taskMonitorsField } from '../monitors/schema.ts';
import type { Scripts } from '../probes/probe.ts';
import { probes } from '../probes/registry.ts';
import {
  anyData,
  count,
  day,
  duration,
  durationOrOff,
  fields,
  flag,
  listOf,
  mapOf,
  matching,
  oneOf,
  size,
  text,
  withDefault,
  type Infer,
} from '../schema/fields.ts';
import { NAME_PATTERN, NAME_RULE } from '../text/names.ts';
import { testsField } from './tests-schema.ts';
import { windowFields } from './window-schema.ts';

export const taskId = (description?: string) =>
  matching(
    description,
    '^[a-z0-9][a-z0-9._-]{0,199}$',
    'must be lower-case letters, digits, dots, dashes and underscores, start with a letter or digit, and be at most 200 long',
  );

/** Fields that say how a task is put together. They are gone once it is resolved. */
export const reuseFields = {
  extends: text('A template to build on, from the settings or built in. Maps merge, lists replace, and `null` unsets.'),
  matrix: mapOf(
    'Makes one task for each combination of these values, with `${{ matrix.NAME }}` in the id and elsewhere.',
    { ...listOf('The values of one axis.', anyData()), minItems: 1 },
  ),
} as const;

export const taskSchema = fields(
  'One thing to watch. It needs an `id`, one schedule (`every` or `cron`) and one probe.',
  {
    id: taskId("The task's identity, of up to 200 characters. Its file and its name may change freely."),
    name: text('What people call it. The default is the id.'),
    previousIds: listOf('Ids that it had before. Their history and alert state carry over.', taskId()),
    description: text('What is true when the task passes.'),
    runbook: text('Where to read what to do when it fails. Alerts carry it.'),
    docs: fields('Notes for whoever is on call.', {
      source: text('Where the data comes from.'),
      logic: text('How the verdict is reached.'),
    }),
    owner: fields('Who answers for it, by their names under `people` in the settings.', {
      primary: text('Gets its alerts.'),
      backup: text('Is paged when nobody acknowledges a critical alert.'),
    }),
    tags: mapOf('Labels to route and filter by, such as `business`, `env` and `priority`.', text()),

    every: duration('Run at this interval: 1s or more.'),
    cron: text('Run on this cron schedule: five fields, or six with seconds first. Quote it.'),
    timezone: withDefault(text('The IANA zone that `cron` is read in, such as Europe/Berlin.'), 'UTC'),
    catchUp: withDefault(
      durationOrOff('How late a cron slot may still run, once, after downtime. `off` never does.'),
      '1h',
    ),
    timeout: duration('The deadline for a whole attempt. The default is a fifth of the period, at most 10s.'),
    retry: fields(
      'Further attempts within a run. One starts only if its wait and its timeout fit in half the period.',
      {
        times: withDefault(count('How many, at most.', 0, 100), 2),
        backoff: withDefault(duration('The wait before the first. It doubles each time.'), '1s'),
      },
    ),
    concurrency: withDefault(
      oneOf('What a slot does while the last run is still going: it is skipped, waits its turn, or runs beside it.', [
        'skip',
        'queue',
        'parallel',
      ]),
      'skip',
    ),
    enabled: withDefault(flag('Whether it runs.'), true),
    expires: day('The day at whose start (UTC) it is soft-deleted, and its owner told.'),

    locations: {
      ...listOf(
        "The groups of a cluster's workers that it runs from, once in each. The default is once, from any worker.",
        matching(undefined, NAME_PATTERN, NAME_RULE),
      ),
      minItems: 1,
    },
    quorum: count('How many `locations` must find it failing for it to be down. The default is a majority.', 1, 100),

    ...probes.fields,
    expect: listOf('CEL conditions that must all hold, or the task is down.', text()),
    warnIf: listOf('CEL conditions. Any that holds makes the task degraded.', text()),
    record: mapOf(
      'Numbers to keep with each run, as CEL expressions by name. Conditions read them as `numbers.NAME`.',
      text(),
    ),

    alert: fields('When and whom to alert.', {
      after: withDefault(count('Bad runs in a row before it fires.', 1, 10_000), 1),
      recoverAfter: withDefault(count('Good runs in a row before it resolves.', 1, 10_000), 1),
      interval: withDefault(
        duration('The least time between two firing messages. A critical one waits only for a critical one.'),
        '2m',
      ),
      remind: withDefault(durationOrOff('How often to repeat an unacknowledged alert: a warning at most daily.'), '1h'),
      escalateAfter: withDefault(durationOrOff('When an unacknowledged critical alert goes to the backup.'), '15m'),
      activeHours: listOf('When it may alert. The default is always.', fields('A window.', windowFields)),
      notify: withDefault(listOf('Channels or people to tell besides the owner.', text()), []),
      enabled: withDefault(flag('Whether it alerts at all.'), true),
    }),
    monitors: taskMonitorsField,
    dependsOn: listOf('Tasks whose failure explains this one. While one of them has paged, this does not.', taskId()),
    fallback: fields('A probe to run when the main one keeps failing. While it passes, the task is degraded.', {
      ...probes.fields,
      expect: listOf("Its own conditions. The default is the task's, if it is the same kind of probe.", text()),
    }),
    degrade: fields('When to fall back, and when to pause.', {
      fallbackAfter: withDefault(count('The failure in a row with which the fallback first runs.', 1, 10_000), 3),
      pauseAfter: withDefault(count('Bad runs in a row before it pauses.', 1, 10_000), 5),
      pauseOn: withDefault(
        oneOf('Which runs count: those of a broken task, or any that fail.', ['error', 'failure']),
        'error',
      ),
    }),
    limits: fields('What a task may use. Past a limit its run fails, as `resource-exceeded`.', {
      time: duration('The time for a whole run, with its retries and its fallback.'),
      memory: withDefault(size('The resident memory of a program and all that it starts. Linux only.'), '256MiB'),
      requests: withDefault(count('Requests in an attempt, redirects included.', 1, 1000), 20),
      response: withDefault(
        size("The size of a response, before and after decompression, or of a program's output."),
        '4MiB',
      ),
    }),
    retention: withDefault(
      matching(
        'How long its runs and events are kept. A shorter value takes effect a week later.',
        '^[1-9]\\d{0,4}d$',
        'must be a number of days, such as 90d',
      ),
      '90d',
    ),

    waivers: listOf(
      'Lint rules that do not apply to it, for a time.',
      fields(
        'A waiver.',
        {
          rule: text('The id of the rule.'),
          reason: matching('Why the rule cannot be met.', '\\S', 'must say why'),
          expires: day('The last day (UTC) on which the waiver holds.'),
        },
        ['rule', 'reason', 'expires'],
      ),
    ),
    tests: testsField,
  },
  ['id'],
);

/** A task after defaults from the settings, templates, its matrix and vars. Built-in defaults are not filled in. */
export type TaskSpec = Infer<typeof taskSchema> & { scripts?: Scripts };
