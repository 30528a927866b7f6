import type { Alert, Message } from './message.ts';

/** Points each alert at its page of the dashboard. Links are not stored, so a backlog follows a new `--public-url`. */
export function withLinks(message: Message, publicUrl: string | undefined): Message {
  if (publicUrl === undefined) return message;
  const linked = (alert: Alert): Alert =>
    isChannelTest(alert)
      ? alert
      : { ...alert, link: `${publicUrl}/${alert.worker ? 'engine' : `tasks/${alert.task}`}` };
  return { ...message, alerts: message.alerts.map(linked) };
}

export function channelTestKey(drill: string): string {
  return `drill-${drill}`;
}

/** Its task is made up, and has no page. */
function isChannelTest({ key, drill }: Alert): boolean {
  return drill !== undefined && key === channelTestKey(drill);
}
