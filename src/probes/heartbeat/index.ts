import { anyData, count, duration, fields, flag, text, withDefault, type Infer } from '../../schema/fields.ts';
import type { Problem } from '../../schema/problem.ts';
import { DAY, parseDuration, SECOND } from '../../time/duration.ts';
import type { ProbeKind } from '../probe.ts';
import { storedInteger } from '../stored.ts';

const schema = fields(
  "Waits for a job to ping its URL on the task's schedule. A missing ping, a failure, an exit code other than 0 or a reported exception fails it.",
  {
    grace: withDefault(duration('How late a ping may be.'), '5m'),
    maxDuration: duration('How long a job may take after its start ping. The default is `grace`.'),
    keyVersion: withDefault(
      count('Each version has a ping URL of its own. Raise it to replace one that leaked.', 1, 1_000_000),
      1,
    ),
  },
);

export type HeartbeatSpec = Infer<typeof schema>;

const sample = fields('A made-up ping.', {
  exitCode: withDefault(count('Its exit code.', 0, 255), 0),
  body: text('Its body.'),
  json: anyData('Its body, as JSON.'),
  missing: flag('No ping comes.'),
});

export type HeartbeatSample = Infer<typeof sample>;

export const heartbeat = {
  schema,
  sample: sample.properties,
  variables: {
    ms: { type: 'double', description: 'How long the job took, in milliseconds: 0 if it sent no start ping.' },
    exitCode: {
      type: 'int',
      description: 'The exit code in the ping: 0 for a plain one, and missing for `/fail`.',
      stored: storedInteger('exitCode'),
    },
    body: { type: 'string', description: 'The body of the ping, as UTF-8.' },
    json: { type: 'dyn', description: 'The body parsed as JSON.' },
    exceptions: {
      type: 'list<dyn>',
      description: 'The first 20 `exceptions` in a JSON body, each with its `type`, `message` and `stack`.',
    },
  },
  givesNumbers: true,
  storedComplaints: { unlessRead: ['exitCode', 'exceptions'] },
  problems: (spec): Problem[] =>
    (['grace', 'maxDuration'] as const).flatMap((field) => {
      const ms = parseDuration(spec[field] ?? '1s');
      const message = `${field} must be from 1s to 3650d, not ${spec[field]}`;
      return ms >= SECOND && ms <= 3650 * DAY ? [] : { rule: 'config/value', path: [field], message };
    }),
} as const satisfies ProbeKind<HeartbeatSpec, HeartbeatSample>;
