import type { Alert } from '../../alerts/message.ts';
import type { Outbox } from '../../alerts/outbox.ts';
import { channelOf, partsOf, traitsOf } from '../../alerts/receivers.ts';
import type { OpenAlert } from '../../alerts/state.ts';
import { plural } from '../../text/words.ts';
import type { Roster } from '../roster.ts';

/** An alert that has been sent, and still fires. */
export interface Standing {
  alert: OpenAlert;
  orderKey: string;
  again(): Alert;
}

/** Sends firing alerts again to the channels that forget them otherwise. */
export class Refresher {
  readonly #roster: Pick<Roster, 'settings' | 'clock'>;
  readonly #outbox: Pick<Outbox, 'post' | 'owesRefresh'>;
  readonly #refreshedAt = new Map<string, number>();

  constructor(roster: Pick<Roster, 'settings' | 'clock'>, outbox: Pick<Outbox, 'post' | 'owesRefresh'>) {
    this.#roster = roster;
    this.#outbox = outbox;
  }

  refresh(all: () => Standing[], startedAt: number): void {
    const { settings, clock } = this.#roster;
    const byReceiver = new Map<string, Standing[]>();
    const isAnyForgetful = Object.values(settings.channels ?? {}).some((channel) => traitsOf(channel).refreshEvery);
    for (const standing of isAnyForgetful ? all() : [])
      for (const receiver of standing.alert.told)
        if (traitsOf(channelOf(receiver, settings)).refreshEvery && !byReceiver.get(receiver)?.push(standing))
          byReceiver.set(receiver, [standing]);
    for (const [receiver, open] of byReceiver) {
      const { refreshEvery = Infinity } = traitsOf(channelOf(receiver, settings));
      // What it was told before a restart may be about to expire.
      const isOld = (): boolean => open.some(({ alert }) => (alert.lastSentAt ?? Infinity) < startedAt);
      const last = this.#refreshedAt.get(receiver) ?? (isOld() ? -Infinity : clock.monotonic());
      const isDue =
        clock.monotonic() - last >= refreshEvery &&
        !this.#outbox.owesRefresh(partsOf(receiver, settings.channels).channel);
      this.#refreshedAt.set(receiver, isDue ? clock.monotonic() : last);
      if (!isDue) continue;
      this.#outbox.post(
        [receiver],
        open.map(({ orderKey }) => orderKey),
        {
          kind: 'alert',
          text: `${plural(open.length, 'alert')} still firing`,
          alerts: open.map((standing) => standing.again()),
        },
      );
    }
    for (const receiver of this.#refreshedAt.keys()) if (!byReceiver.has(receiver)) this.#refreshedAt.delete(receiver);
  }
}
