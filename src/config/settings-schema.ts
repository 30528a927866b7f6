import { archiveField } from '../archive/schema.ts';
import { channels } from '../channels/registry.ts';
import { monitorsField } from '../monitors/schema.ts';
import { resultsField } from '../results/schema.ts';
import {
  anyData,
  count,
  duration,
  fields,
  flag,
  listOf,
  mapOf,
  matching,
  oneOf,
  text,
  withDefault,
  type Infer,
} from '../schema/fields.ts';
import { statusPageField } from '../status-page/schema.ts';
import { windowFields } from './window-schema.ts';

/** Settings that go into tasks. They are gone once the tasks are resolved. */
export const sharedFields = {
  vars: mapOf('Values for `${{ vars.NAME }}`. One may be a list or a map, and may use other vars.', anyData()),
  defaults: mapOf('What every task starts from: any task field but `id` and the probe.', anyData()),
  templates: mapOf('Parts of tasks, for `extends`. A template may extend another.', mapOf('A template.', anyData())),
} as const;

const severity = oneOf('What a finding of the rule counts as.', ['error', 'warn', 'off']);

const receivers = (description: string) => listOf(description, text());

export const settingsSchema = fields('The settings of a config repository, in `watchbill.yaml`. All are optional.', {
  version: { type: 'integer', description: 'The format of the config.', enum: [1] },
  people: mapOf(
    'Who can own tasks, by name.',
    fields('A person or a team.', {
      notify: listOf(
        'The channels that reach them. The default is those that their `email` and `phone` address.',
        text(),
      ),
      email: matching('Their address, for mail channels.', '^[^\\s@<>,;]+@[^\\s@<>,;]+$', 'must be one mail address'),
      phone: matching(
        'Their number, for SMS channels.',
        '^\\+[1-9][\\d ().-]{4,24}$',
        'must be a number with its country code, such as +15550100',
      ),
    }),
  ),
  channels: mapOf('Where messages go, by name.', fields('A channel: exactly one kind key.', channels.fields)),
  alerts: fields('Who hears of what.', {
    groupWait: withDefault(duration('How long an alert waits for others to share its message.'), '5s'),
    stormAfter: withDefault(
      count('More alerts than this in a minute, for one receiver, make a storm.', 1, 100_000),
      10,
    ),
    digestEvery: withDefault(duration('The longest wait between the digests of a storm.'), '5m'),
    flapping: fields('When a task that keeps failing and recovering is muted.', {
      after: withDefault(count('The alert with which it is.', 2, 1000), 5),
      within: withDefault(duration('The time in which they are counted.'), '30m'),
      muteFor: withDefault(duration('How long it is muted.'), '30m'),
      staysDown: withDefault(duration('An alert that lasts this long is sent in spite of the mute.'), '5m'),
    }),
    holdLimit: withDefault(duration('When `engine` hears of a critical alert that is still held back.'), '4h'),
    default: receivers('Channels or people for alerts that reach nobody else. The default is every channel.'),
    engine: receivers("Who hears of the engine's own troubles, such as a rejected commit. The default is `default`."),
    routes: listOf(
      'Further receivers. Every route that matches applies.',
      fields(
        'A route.',
        {
          match: fields('What an alert must have. Leave it out to match all.', {
            tags: mapOf('Tags that the task must have.', text()),
            severity: oneOf('The severity of the alert. A channel that pages takes warnings only where this says so.', [
              'critical',
              'warning',
            ]),
          }),
          notify: receivers('Channels or people to tell.'),
        },
        ['notify'],
      ),
    ),
  }),
  maintenance: listOf(
    'Times in which tasks run, but their alerts are held back.',
    fields('A window, for one of `tasks`, `tags` and `all`.', {
      reason: text('What it is for.'),
      tasks: { ...listOf('The ids of its tasks.', text()), minItems: 1 },
      tags: mapOf('Tags that its tasks all have.', text()),
      all: flag('It is for every task.'),
      ...windowFields,
    }),
  ),
  canaries: listOf(
    "Ids of tasks whose targets are always up. When all of them fail, the runtime's own network is at fault.",
    text(),
  ),
  monitors: monitorsField,
  results: resultsField,
  archive: archiveField,
  statusPage: statusPageField,
  policy: fields('What `lint` asks of tasks.', {
    rules: mapOf('The severity of a rule, by its id.', severity),
    custom: mapOf(
      'Rules of your own, by name. The id of each is `custom/NAME`.',
      fields(
        'A rule.',
        {
          when: text(
            'A CEL condition that picks the tasks to judge. A missing field makes it false. The default is all.',
          ),
          assert: text('A CEL condition that those tasks must meet.'),
          message: text('What to say of a task that does not.'),
          severity: withDefault(severity, 'error'),
        },
        ['assert', 'message'],
      ),
    ),
    enforce: withDefault(flag('Whether the runtime also refuses a new config that has lint errors.'), false),
  }),
});

export type Settings = Infer<typeof settingsSchema>;
export type ChannelSpec = NonNullable<Settings['channels']>[string];
