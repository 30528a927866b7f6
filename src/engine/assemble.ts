import type { Logger } from 'pino';
import type { Pending, Send } from '../alerts/delivery.ts';
import { Notices } from '../alerts/notices.ts';
import { Outbox, type OutboxOptions } from '../alerts/outbox.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { Facts } from '../store/store.ts';
import type { Clock } from '../time/clock.ts';
import { Engine, type EngineOptions } from './engine.ts';
import type { Events } from './events.ts';
import type { Owners } from './owners.ts';
import type { StoredTask } from './task.ts';

export interface Assembly extends Pick<EngineOptions, 'isOutOfDescriptors'> {
  clock: Clock;
  log: Logger;
  events: Events;
  journal: EngineOptions['journal'] & OutboxOptions['journal'];
  send: Send;
  owners: Owners;
}

/** What an earlier engine left. */
export interface Legacy {
  settings: Settings;
  commit: string | null;
  tasks: StoredTask[];
  deliveries: Pending[];
  facts: Partial<Facts>;
}

/** An engine with its way out for alerts, going on from where another left off. It has not started. */
export function assembleEngine(assembly: Assembly, { facts, ...legacy }: Legacy) {
  const settings = (): Settings => engine.roster.settings;
  const outbox = new Outbox({
    ...assembly,
    settings,
    onTrouble: (channel, reason) => notices.onChannelTrouble(channel, reason),
    affectedBy: (id) => engine.alerter.affectedBy(id),
    onDrillMessage: (...news) => engine.drills.onMessage(...news),
  });
  const notices: Notices = new Notices({ ...assembly, outbox, settings }, facts.announced);
  const engine: Engine = new Engine({ ...assembly, outbox, notices });
  engine.roster.restore(legacy.settings, legacy.commit, legacy.tasks);
  engine.alerter.silences.all = facts.silences ?? [];
  engine.drills.all = facts.drills ?? [];
  outbox.resume(legacy.deliveries, facts.storms);
  return { engine, outbox, notices };
}
