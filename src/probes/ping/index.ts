import { hostField, hostProblems, ipFamilyField } from '../../net/hosts.ts';
import { count, duration, fields, withDefault, type Infer } from '../../schema/fields.ts';
import type { Problem } from '../../schema/problem.ts';
import { MINUTE, parseDuration } from '../../time/duration.ts';
import { ipVariable } from '../connection-values.ts';
import type { ProbeKind } from '../probe.ts';
import { storedNumber } from '../stored.ts';

/** What every iputils allows a user who is not root. */
const SHORTEST_INTERVAL_MS = 200;

const schema = fields(
  "Sends ICMP echo requests with the system's `ping`. At least one must be answered, unless an `expect` assertion reads `loss`.",
  {
    host: hostField,
    count: withDefault(count('How many to send. Fewer are sent when the timeout has no room for them.', 1, 100), 3),
    interval: withDefault(duration('The time between them, from 200ms to 1m.'), '200ms'),
    // A smaller one has no room for the time at which it was sent.
    size: withDefault(count('The bytes of data in each.', 16, 65_507), 56),
    ipFamily: ipFamilyField,
  },
  ['host'],
);

const sample = fields('A made-up series of pings.', {
  loss: withDefault({ type: 'number', description: 'The percentage that is lost.', minimum: 0, maximum: 100 }, 0),
  rtt: withDefault(
    { type: 'number', description: 'The milliseconds that each round trip takes.', minimum: 0, maximum: 86_400_000 },
    1,
  ),
});

export type PingSpec = Infer<typeof schema>;
export type PingSample = Infer<typeof sample>;

export const ping = {
  schema,
  problems,
  sample: sample.properties,
  variables: {
    loss: {
      type: 'double',
      description: 'The percentage of requests with no reply, from 0 to 100.',
      stored: storedNumber(() => 'loss'),
    },
    sent: { type: 'int', description: 'How many requests were sent.' },
    received: { type: 'int', description: 'How many of them were answered.' },
    rtt: {
      type: 'map<string, double>',
      description: 'Round-trip times in milliseconds. Missing when nothing was answered.',
      fields: { min: 'The shortest.', avg: 'The mean.', max: 'The longest.' },
      stored: storedNumber(([field]) => field === 'avg' && 'rtt'),
    },
    ip: { ...ipVariable, description: 'The address that was pinged.' },
  },
  mostAtOnce: 200,
  fieldsIn: () => ({ numbers: ['loss', 'rtt'] }),
  storedComplaints: {
    unlessRead: ['loss'],
    from: (loss) => (loss === 100 ? [{ reason: 'no reply', unlessRead: 'loss' }] : []),
  },
  load: () => import('./run.ts'),
} as const satisfies ProbeKind<PingSpec, PingSample>;

function problems({ host, interval = schema.properties.interval.default }: PingSpec): Problem[] {
  const found = hostProblems(host, { hasPort: false });
  const ms = parseDuration(interval);
  if (ms < SHORTEST_INTERVAL_MS || ms > MINUTE) {
    const help = 'this is the gap between the pings of one run; the schedule is every';
    found.push({ rule: 'config/value', path: ['interval'], message: 'interval must be from 200ms to 1m', help });
  }
  return found;
}
