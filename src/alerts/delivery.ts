import { Refusal, type ChannelKind, type Sender } from '../channels/channel.ts';
import { channels } from '../channels/registry.ts';
import type { ChannelSpec, Settings } from '../config/settings-schema.ts';
import { withinDeadline } from '../net/deadline.ts';
import { shortageToLoad } from '../net/descriptors.ts';
import type { NameResolver } from '../net/name-resolver.ts';
import { redactNothing, redactor } from '../secrets/redact.ts';
import type { Vault } from '../secrets/vault.ts';
import { messageOf } from '../text/errors.ts';
import { printable } from '../text/words.ts';
import type { Clock } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';
import { withLinks } from './links.ts';
import type { Alert, Message } from './message.ts';

interface Addressed {
  sequence: number;
  channel: string;
  /** A person's address at the channel. */
  to?: string | undefined;
  /** The channel as it was then, for when it has left the config by the time of sending. */
  spec: ChannelSpec;
  createdAt: number;
}

/** One message on its way to one receiver. */
export interface Delivery extends Addressed {
  /** Messages that share a key reach the receiver in order. */
  orderKeys: string[];
  /** When the receiver asked to be tried again. */
  notBefore?: number;
  message: Message;
}

/** An alert, or a notice about a task, that waits for others to share its message. */
export interface Item extends Addressed {
  orderKey: string;
  /** Of its task: 0 is the most urgent. */
  urgency: number;
  content: { alert: Alert; isNew: boolean } | { notice: string };
}

/** What the outbox stores. */
export type Pending = Delivery | Item;

export function drillOf(pending: Pending): string | undefined {
  if ('message' in pending) return pending.message.drill;
  return 'alert' in pending.content ? pending.content.alert.drill : undefined;
}

/** Gives the troubles that did not stop the delivery, or rejects with a {@link Refusal}. Neither holds a secret. */
export type Send = (channel: ChannelSpec, message: Message, to?: string) => Promise<string[]>;

const SEND_TIMEOUT_MS = 15 * SECOND;

function senderOf(kind: ChannelKind): Promise<Sender> {
  const shortage = shortageToLoad(kind);
  return shortage ? Promise.reject(shortage) : kind.load();
}

/** A page should not depend on reading a file in the middle of an incident. What fails here shows at the delivery. */
export function loadSenders(settings: Settings): void {
  for (const channel of Object.values(settings.channels ?? {}))
    senderOf(channels.chosenBy(channel).kind).catch(() => undefined);
}

export function createSend(clock: Clock, vault: Vault, resolver: NameResolver, publicUrl?: string): Send {
  return async (channel, message, to) => {
    const { kind, spec } = channels.chosenBy(channel);

    let redact = redactNothing;
    try {
      const { value, secrets } = await vault.reveal(spec);
      redact = redactor(secrets);
      const sender = await senderOf(kind);
      const warnings = new Set<string>();
      const warn = (text: string): void => void warnings.add(printable(redact(text)));
      await withinDeadline({ clock, resolver }, SEND_TIMEOUT_MS, (network) =>
        sender.send(value, withLinks(message, publicUrl), { ...network, to, warn }),
      );
      return [...warnings];
    } catch (error) {
      const { affectsChannel = true, retryAfterMs } = error instanceof Refusal ? error : {};
      throw new Refusal(printable(redact(messageOf(error))), affectsChannel, retryAfterMs);
    }
  };
}
