import { channelTestKey } from '../../alerts/links.ts';
import { DRILL_LABEL, type Alert, type Message } from '../../alerts/message.ts';
import { rfc3339 } from '../../time/clock.ts';
import type { Drill } from './drill.ts';

/** The made-up alert that tests a channel. With `resolvedAt`, its end. */
export function testMessage({ id, actor, since }: Drill, resolvedAt?: number): Omit<Message, 'id'> {
  const reason =
    resolvedAt === undefined ? `${actor} is testing this channel, and nothing is wrong` : 'the test is over';
  const alert: Alert = {
    task: 'watchbill-drill',
    key: channelTestKey(id),
    name: 'Watchbill drill',
    severity: 'critical',
    status: 'firing',
    summary: `${DRILL_LABEL} Watchbill: ${reason}`,
    reason,
    since: rfc3339(since),
    commit: null,
    drill: id,
    ...(resolvedAt !== undefined && { status: 'resolved', resolution: 'drill', resolvedAt: rfc3339(resolvedAt) }),
  };
  return { kind: 'alert', text: alert.summary, alerts: [alert], drill: id };
}
