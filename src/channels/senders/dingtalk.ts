import { createHmac } from 'node:crypto';
import type { Message } from '../../alerts/message.ts';
import { MINUTE } from '../../time/duration.ts';
import type { SendContext } from '../channel.ts';
import { requireCodeZero, type Codes } from '../coded-answer.ts';
import { request, urlOf, type Answer } from '../http.ts';
import type { SignedHookSpec } from '../kinds/chat.ts';
import { compose } from '../text/compose.ts';
import { defuse, escaped, jsonBytes, type Format } from '../text/format.ts';
import { textFor } from '../text/writer.ts';

/** The whole request may have 20,000 bytes. */
const FORMAT: Format = { limit: 19_000, measure: jsonBytes, escape: defuse };

/** An unsafe link, or unsuitable content of three kinds. */
const FILTERED = [430_101, 430_102, 430_103, 430_104];
const TOO_LONG = 460_101;
/** A bad signature, or a missing keyword, which the next message may have. */
const NOT_ALLOWED = 310_000;

const CODES: Codes = {
  service: 'DingTalk',
  keys: ['errcode', 'errmsg'],
  aboutMessage: [TOO_LONG, ...FILTERED],
  waits: { 130_101: 10 * MINUTE, 410_100: 10 * MINUTE },
};

export async function send(spec: SignedHookSpec, message: Message, context: SendContext): Promise<void> {
  const post = (content: string): Promise<Answer> => {
    const body = JSON.stringify({ msgtype: 'text', text: { content } });
    return request({ ...spec, url: signedUrl(spec), body, reads: 'all' }, context);
  };
  let answer = await post(textFor(spec, message, FORMAT, context));
  // Otherwise a target could stop its own page by what it answers.
  if (FILTERED.includes(Number(answer.json['errcode']))) answer = await post(namesOnly(message));
  requireCodeZero(answer, /keyword|关键词/.test(answer.text) ? { ...CODES, aboutMessage: [NOT_ALLOWED] } : CODES);
}

function signedUrl({ url: written, secret }: SignedHookSpec): URL {
  const url = urlOf(written);
  if (secret === undefined) return url;
  const timestamp = String(Date.now());
  url.searchParams.set('timestamp', timestamp);
  url.searchParams.set('sign', createHmac('sha256', secret).update(`${timestamp}\n${secret}`).digest('base64'));
  return url;
}

function namesOnly(message: Message): string {
  const text = `DingTalk's filter rejected the text of this ${message.kind}. See Watchbill for it.`;
  const alerts = message.alerts.map((alert) => {
    const summary = `${(alert.resolution ?? alert.severity).toUpperCase()}: ${alert.task}${alert.monitor ? ` (${alert.monitor})` : ''}`;
    return { ...alert, summary, link: undefined, runbook: undefined, affects: undefined };
  });
  const format = { ...FORMAT, isBrief: true };
  return escaped(compose({ ...message, text, alerts }, format), format);
}
