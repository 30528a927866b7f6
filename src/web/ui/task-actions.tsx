/** What an operator can do to tasks, the same for one as for thousands. */
import type { ActionReply } from '../../server/actions.ts';
import { plural, someOf } from '../../text/words.ts';
import { call } from '../data/api.ts';
import { act, ask, Field, ReasonField } from './dialog.tsx';
import { Icon, type IconName } from './icon.tsx';

export type ActionName = 'ack' | 'silence' | 'pause' | 'resume' | 'trigger';

const LENGTHS = ['15m', '1h', '4h', '12h', '1d', '7d'];
/** Ids of the longest kind fit in a request. */
const IDS_A_REQUEST = 5000;

const ACTIONS: Record<ActionName, { label: string; icon: IconName; start(ids: string[]): void }> = {
  ack: { label: 'Acknowledge', icon: 'check', start: (ids) => confirmMany(ids, 'ack', 'Acknowledge', 'Acknowledged') },
  silence: {
    label: 'Silence',
    icon: 'quiet',
    start: (ids) =>
      askHowLong(ids, 'Silence', 'Checks go on. Whatever still fails at the end is sent then.', async (body) => {
        await inRequests(ids, (some) => call('POST', 'silences', { body: { ...body, ids: some } }));
        return `Silenced ${nameOf(ids)} for ${body.for}`;
      }),
  },
  pause: {
    label: 'Pause',
    icon: 'paused',
    start: (ids) =>
      askHowLong(ids, 'Pause', 'Nothing is checked meanwhile, so nobody hears if it fails.', (body) =>
        send(ids, 'pause', 'Paused', body),
      ),
  },
  resume: { label: 'Resume', icon: 'play', start: (ids) => confirmMany(ids, 'resume', 'Resume', 'Resumed') },
  trigger: { label: 'Run now', icon: 'play', start: (ids) => confirmMany(ids, 'trigger', 'Run', 'Triggered') },
};

export function ActionButton({ name, ids, isPrimary }: { name: ActionName; ids: string[]; isPrimary?: boolean }) {
  const action = ACTIONS[name];
  return (
    <button class={isPrimary ? 'primary' : undefined} onClick={() => action.start(ids)}>
      <Icon name={action.icon} />
      {action.label}
    </button>
  );
}

function nameOf(ids: string[]): string {
  return ids.length === 1 ? ids.join('') : plural(ids.length, 'task');
}

function Named({ ids }: { ids: string[] }) {
  return ids.length > 1 ? <p class="muted">{someOf(ids, 8)}</p> : null;
}

function confirmMany(ids: string[], name: ActionName, label: string, done: string): void {
  if (ids.length === 1) return act(send(ids, name, done));
  ask({
    title: `${label} ${nameOf(ids)}`,
    body: (
      <>
        <Named ids={ids} />
        <ReasonField />
      </>
    ),
    action: { label, submit: (field) => send(ids, name, done, { reason: field('reason') || undefined }) },
  });
}

interface Period {
  reason?: string | undefined;
  for?: string | undefined;
}

function askHowLong(
  ids: string[],
  label: 'Silence' | 'Pause',
  effect: string,
  submit: (body: Period) => Promise<string>,
): void {
  ask({
    title: `${label} ${nameOf(ids)}`,
    body: (
      <>
        <p>{effect}</p>
        <Named ids={ids} />
        <ReasonField isRequired={label === 'Silence'} />
        <Field label="For">
          <select name="for">
            {LENGTHS.map((length) => (
              <option selected={length === '1h'}>{length}</option>
            ))}
            {label === 'Pause' && <option value="">until it is resumed</option>}
          </select>
        </Field>
      </>
    ),
    action: {
      label,
      submit: (field) => submit({ reason: field('reason') || undefined, for: field('for') || undefined }),
    },
  });
}

async function send(ids: string[], name: ActionName, done: string, body: Period = {}): Promise<string> {
  const replies = await inRequests(ids, (some) =>
    call<ActionReply>('POST', `actions/${name}`, { body: { ...body, ids: some } }),
  );
  const changed = replies.flatMap((reply) => reply.changed);
  if (changed.length === 0) return `Nothing changed: it does not apply to ${nameOf(ids)}`;
  const rest = ids.length - changed.length;
  return `${done} ${nameOf(changed)}${rest > 0 ? `; it does not apply to ${plural(rest, 'other')}` : ''}`;
}

async function inRequests<Reply>(ids: string[], request: (some: string[]) => Promise<Reply>): Promise<Reply[]> {
  const replies: Reply[] = [];
  for (let i = 0; i < ids.length; i += IDS_A_REQUEST) replies.push(await request(ids.slice(i, i + IDS_A_REQUEST)));
  return replies;
}
