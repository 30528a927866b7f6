import { randomUUID } from 'node:crypto';
import type { Level, Logger } from 'pino';
import { pacingOf } from '../config/effective.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { Events } from '../engine/events.ts';
import { own } from '../schema/data.ts';
import type { Journal } from '../store/journal.ts';
import { messageOf } from '../text/errors.ts';
import { waitAtMost, type Clock } from '../time/clock.ts';
import { MINUTE } from '../time/duration.ts';
import { drillOf, type Delivery, type Item, type Pending, type Send } from './delivery.ts';
import { Gatherer } from './gatherer.ts';
import type { Batch, Storm } from './grouping.ts';
import { Lane } from './lane.ts';
import { DRILL_LABEL, type Message } from './message.ts';
import { partsOf, receiverAt, traitsOf } from './receivers.ts';

export interface OutboxOptions {
  clock: Clock;
  log: Logger;
  events: Pick<Events, 'add'>;
  journal: Pick<Journal, 'addDelivery' | 'removeDelivery' | 'putFacts' | 'flush'>;
  send: Send;
  settings(): Settings;
  /** The tasks that a task's page stands for. */
  affectedBy(task: string): string[];
  /** A message has been refused for a minute, or with no reason the channel has nothing left that it refuses. */
  onTrouble(channel: string, reason: string | undefined): void;
  /** A drill's message was accepted, or with `error` refused. */
  onDrillMessage(receiver: string, message: Message, error: string | undefined): void;
}

export interface ChannelStatus {
  channel: string;
  /** Messages on their way, and alerts that wait to share one. */
  pending: number;
  lastError: string | null;
}

type Address = Pick<Pending, 'channel' | 'to' | 'spec'>;

/** How long a message waits to be stored. One that is sent unstored may be repeated under a new id after a crash. */
const STORE_WAIT_MS = 500;
/** A larger message is one event, and not one for each of its tasks. */
const MOST_NOTED = 100;

/**
 * Delivers everything at least once. Channels do not wait for one another, and none waits for a disk. Call `gather` and
 * `post` in the same turn as the change of state that they announce, so that both are stored together.
 */
export class Outbox {
  readonly #options: OutboxOptions;
  readonly #lanes = new Map<string, Lane>();
  readonly #gatherers = new Map<string, { channel: string; gatherer: Gatherer }>();
  #storms: Record<string, Storm> = {};
  #sequence = 0;
  #unreleased: Delivery[] = [];
  #releasing: Promise<void> | undefined;
  #onProgress: (() => void) | undefined;

  constructor(options: OutboxOptions) {
    this.#options = options;
  }

  /** Takes up what an earlier process left, oldest first. Call it before anything else. */
  resume(stored: Pending[], storms: Record<string, Storm> = {}): void {
    [this.#sequence, this.#storms] = [stored.at(-1)?.sequence ?? 0, storms];
    for (const pending of stored) this.#take(pending);
  }

  /** Takes over what another outbox could not send, oldest first. Messages keep their ids. */
  adopt(unsent: Pending[]): void {
    for (const each of unsent) {
      const pending = { ...each, sequence: ++this.#sequence };
      this.#options.journal.addDelivery(pending);
      this.#take(pending);
    }
  }

  /** For what is about a task, and may share a message. `formerChannels` have just left the config. */
  gather(
    receiver: string,
    about: Pick<Item, 'orderKey' | 'urgency' | 'content'>,
    formerChannels?: Settings['channels'],
  ): void {
    const address = this.#addressOf(receiver, formerChannels);
    if (!address) return;
    const item = { ...address, ...about, sequence: ++this.#sequence, createdAt: this.#options.clock.now() };
    this.#options.journal.addDelivery(item);
    this.#gathererOf(item).add(item);
  }

  /** For a message that goes as it is, at once. */
  post(
    receivers: string[],
    orderKeys: string[],
    message: Omit<Message, 'id'>,
    formerChannels?: Settings['channels'],
  ): void {
    for (const address of receivers.flatMap((receiver) => this.#addressOf(receiver, formerChannels) ?? []))
      this.#queue(address, orderKeys, message);
  }

  /** One attempt, past the queue. */
  async test(receiver: string, message: Message): Promise<{ flaw?: string | undefined; refusal?: string }> {
    const address = this.#addressOf(receiver, undefined);
    if (!address) return { refusal: 'there is no such channel' };
    return this.#options.send(address.spec, message, address.to).then(
      ([flaw]) => ({ flaw }),
      (error: unknown) => ({ refusal: messageOf(error) }),
    );
  }

  /** Whether anything of a drill has yet to be delivered. */
  owes(drill: string): boolean {
    const isOwed = (pending: Pending): boolean => drillOf(pending) === drill;
    return (
      this.#unreleased.some(isOwed) ||
      [...this.#lanes.values()].some((lane) => lane.holds(isOwed)) ||
      [...this.#gatherers.values()].some(({ gatherer }) => gatherer.holds(isOwed))
    );
  }

  owesRefresh(channel: string): boolean {
    return this.#lanes.get(channel)?.holds(isRefresh) ?? false;
  }

  /** Whether its last attempt failed. */
  isRefusing(channel: string): boolean {
    return this.#lanes.get(channel)?.lastError !== undefined;
  }

  /** Whether it is refusing, with something under this key waiting for it. */
  isStuck(channel: string, orderKey: string): boolean {
    if (!this.isRefusing(channel)) return false;
    const isQueued = this.#laneOf(channel).holds((each) => !isRefresh(each) && each.orderKeys.includes(orderKey));
    return isQueued || (this.#gatherers.get(channel)?.gatherer.holds((item) => item.orderKey === orderKey) ?? false);
  }

  /** Its storms and waiting alerts go on under another name. With none, its storms are forgotten. */
  moveChannel(from: string, to: string | undefined): void {
    const { journal } = this.#options;
    const storms = Object.entries(this.#storms).flatMap(([receiver, storm]): [string, Storm][] => {
      const rest = receiver.slice(from.length);
      if (!receiver.startsWith(from) || !(rest === '' || /^ [<[]/.test(rest))) return [[receiver, storm]];
      return to === undefined ? [] : [[to + rest, storm]];
    });
    journal.putFacts({ storms: (this.#storms = Object.fromEntries(storms)) });
    if (to === undefined) return;
    const waiting = [...this.#gatherers.values()].flatMap(({ channel, gatherer }) =>
      channel === from ? gatherer.take() : [],
    );
    for (const item of waiting) {
      item.channel = to;
      journal.addDelivery(item);
      this.#gathererOf(item).add(item);
    }
  }

  status(): ChannelStatus[] {
    const pending = new Map([...this.#lanes].map(([channel, lane]) => [channel, lane.size]));
    for (const { channel, gatherer } of this.#gatherers.values())
      pending.set(channel, (pending.get(channel) ?? 0) + gatherer.size);
    return [...pending]
      .filter(([, count]) => count > 0)
      .map(([channel, count]) => ({ channel, pending: count, lastError: this.#lanes.get(channel)?.lastError ?? null }));
  }

  /** Sends what it can in the time given. The rest stays stored for the next start. */
  async close(graceMs: number): Promise<void> {
    for (const { gatherer } of this.#gatherers.values()) gatherer.flush();
    await this.#releasing;
    const idle = new Promise<void>((resolve) => {
      this.#onProgress = () => {
        if (![...this.#lanes.values()].some((lane) => lane.isSending)) resolve();
      };
      this.#onProgress();
    });
    await waitAtMost(this.#options.clock, graceMs, idle);
    for (const lane of this.#lanes.values()) lane.stop();
  }

  #take(pending: Pending): void {
    if ('message' in pending) this.#laneOf(pending.channel).add(pending);
    else this.#gathererOf(pending).add(pending);
  }

  #addressOf(receiver: string, formerChannels: Settings['channels']): Address | undefined {
    const { channels } = this.#options.settings();
    const known = formerChannels ? { ...formerChannels, ...channels } : channels;
    const { channel, to } = partsOf(receiver, known);
    const spec = own(known, channel);
    return spec && { channel, to, spec };
  }

  #queue({ channel, to, spec }: Address, orderKeys: string[], message: Omit<Message, 'id'>): void {
    const [sequence, createdAt] = [++this.#sequence, this.#options.clock.now()];
    const delivery = { sequence, channel, to, spec, orderKeys, createdAt, message: { id: randomUUID(), ...message } };
    this.#options.journal.addDelivery(delivery);
    this.#unreleased.push(delivery);
    this.#releasing ??= this.#release();
  }

  async #release(): Promise<void> {
    // Lets the caller finish its turn, so that the flush has all that belongs together.
    await Promise.resolve();
    while (this.#unreleased.length > 0) {
      const deliveries = this.#unreleased.splice(0);
      await waitAtMost(this.#options.clock, STORE_WAIT_MS, this.#options.journal.flush());
      for (const delivery of deliveries) this.#laneOf(delivery.channel).add(delivery);
    }
    this.#releasing = undefined;
  }

  /** Drills have one of their own, so that a rehearsed storm delays no real alert. */
  #gathererOf(first: Item): Gatherer {
    const { channel, spec } = first;
    const receiver = `${receiverAt(first)}${drillOf(first) === undefined ? '' : ` ${DRILL_LABEL}`}`;
    const known = this.#gatherers.get(receiver);
    if (known) return known.gatherer;
    const events = {
      pacing: () => pacingOf(this.#options.settings()),
      isBehind: () => this.#lanes.get(channel)?.isBehind ?? false,
      storm: () => own(this.#storms, receiver),
      keepsIncidents: () => traitsOf(own(this.#options.settings().channels, channel) ?? spec).escalates === true,
      complete: (item: Item) => this.#withAffected(item),
      onBatches: (batches: Batch[], storm: Storm | undefined) => this.#onBatches(receiver, batches, storm),
    };
    const gatherer = new Gatherer(this.#options.clock, events);
    this.#gatherers.set(receiver, { channel, gatherer });
    return gatherer;
  }

  #withAffected(item: Item): Item {
    const { content } = item;
    if (!('alert' in content)) return item;
    const { task, status, severity, monitor } = content.alert;
    const affects = status === 'firing' && severity === 'critical' && !monitor ? this.#options.affectedBy(task) : [];
    return affects.length === 0 ? item : { ...item, content: { ...content, alert: { ...content.alert, affects } } };
  }

  #onBatches(receiver: string, batches: Batch[], storm: Storm | undefined): void {
    const { journal, events } = this.#options;
    for (const { items, message } of batches) {
      for (const { sequence } of items) journal.removeDelivery(sequence);
      const last = items.at(-1);
      const { key = [], replaces = [] } = message.storm ?? {};
      const orderKeys = new Set(items.map(({ orderKey }) => orderKey).concat(key, replaces));
      if (last) this.#queue(last, [...orderKeys], { ...message, drill: drillOf(last) });
      if (items.length > 1) {
        const text = `${items.length} alerts and notices share a ${message.kind === 'digest' ? 'digest' : 'message'} to ${receiver}`;
        events.add(
          { kind: `alert.${message.kind === 'digest' ? 'digested' : 'grouped'}`, text, count: items.length },
          'debug',
        );
      }
    }
    const { [receiver]: before, ...others } = this.#storms;
    if (storm ?? before)
      journal.putFacts({ storms: (this.#storms = storm ? { ...others, [receiver]: storm } : others) });
  }

  #laneOf(channel: string): Lane {
    let lane = this.#lanes.get(channel);
    if (lane) return lane;
    const { clock, log, journal, send } = this.#options;
    const failing = new Set<number>();
    const current = () => own(this.#options.settings().channels, channel);
    const progress = (): void => queueMicrotask(() => this.#onProgress?.());
    const report = (delivery: Delivery, error: string | undefined): void => {
      if (delivery.message.drill !== undefined)
        this.#options.onDrillMessage(receiverAt(delivery), delivery.message, error);
      progress();
    };
    lane = new Lane(clock, {
      rate: () => traitsOf(current()).rate,
      // The current definition comes first, so that a commit that mends a channel frees its backlog.
      send: async (delivery) => {
        for (const warning of await send(current() ?? delivery.spec, delivery.message, delivery.to))
          this.#note(delivery, 'flawed', `a message to ${channel} went out with a flaw: ${warning}`, 'warn');
      },
      onDone: (delivery, reason) => {
        const { sequence, message } = delivery;
        journal.removeDelivery(sequence);
        failing.delete(sequence);
        if (failing.size === 0 && reason === undefined) this.#options.onTrouble(channel, undefined);
        if (reason === undefined) this.#note(delivery, 'sent', `sent to ${channel}: ${message.text}`, 'info');
        else this.#note(delivery, 'lost', `gave up on a message to ${channel} (${reason}): ${message.text}`, 'error');
        report(delivery, reason);
      },
      onFailure: (delivery, reason) => {
        const text = `could not deliver to ${channel}, and will try again: ${reason}`;
        if (failing.has(delivery.sequence)) log.warn({ channel, id: delivery.message.id }, text);
        else this.#note(delivery, 'failed', text, 'warn');
        failing.add(delivery.sequence);
        if (delivery.notBefore !== undefined) journal.addDelivery(delivery);
        if (clock.now() - delivery.createdAt >= MINUTE) this.#options.onTrouble(channel, reason);
        report(delivery, reason);
      },
    });
    this.#lanes.set(channel, lane);
    return lane;
  }

  #note(delivery: Delivery, name: string, text: string, level: Level): void {
    if (name === 'sent' && isRefresh(delivery)) return;
    const [{ channel }, { id, alerts }] = [delivery, delivery.message];
    const tasks =
      alerts.length > MOST_NOTED ? [] : [...new Set(alerts.flatMap(({ task, worker }) => (worker ? [] : task)))];
    for (const [i, task] of (tasks.length > 0 ? tasks : [undefined]).entries())
      this.#options.events.add(
        { kind: `delivery.${name}`, task, text, count: i === 0 ? 1 : 0 },
        i === 0 ? level : 'debug',
        { channel, id },
      );
  }
}

function isRefresh({ message }: Delivery): boolean {
  return message.alerts[0]?.repeat === 'refresh';
}
