/** Kuma's notifications as channels. */
import type { ChannelSpec } from '../../config/settings-schema.ts';
import { own } from '../../schema/data.ts';
import { credential, email, googleChat, gotify, ntfy, recipients } from '../channels.ts';
import type { Draft } from '../draft.ts';
import { Unsupported } from '../importer.ts';
import type { Field } from '../input/field.ts';
import { basicHeader } from './basic.ts';
import { Row } from './installation.ts';

interface Config {
  row: Row;
  get: (key: string) => Field;
  text: (key: string) => string | undefined;
  required: (key: string) => string;
  url: (key: string) => string;
}

/** A config keeps the fields of every type that was once chosen, so only those that bear on a message are reported. */
const TELLING_KEY = /template|custom|channel|thread|mention|prefix|device|dkim|silent|priority|autoresolve|httpMethod/i;

const PROVIDERS: Record<string, (config: Config, draft: Draft) => ChannelSpec> = {
  slack: ({ url }) => ({ slack: { url: url('slackwebhookURL') } }),
  mattermost: ({ url }) => ({ slack: { url: url('mattermostWebhookUrl') } }),
  'rocket.chat': ({ url }) => ({ slack: { url: url('rocketwebhookURL') } }),
  discord: ({ url }) => ({ discord: { url: url('discordWebhookUrl') } }),
  teams: ({ url }) => ({ teams: { url: url('webhookUrl') } }),
  googlechat: ({ url }) => googleChat(url('googleChatWebhookURL')),
  feishu: ({ url }) => ({ feishu: { url: url('feishuWebHookUrl') } }),
  dingding: ({ url, text }) => ({ dingtalk: { url: url('webHookUrl'), secret: text('secretKey') } }),
  wecom: ({ get }, draft) => ({
    wecom: {
      url: `https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=${credential(get('weComBotKey'), 'key', draft)}`,
    },
  }),
  pagerduty({ text, required }) {
    const url = text('pagerdutyIntegrationUrl')?.replace(/\/v2\/enqueue\/?$/, '');
    const routingKey = required('pagerdutyIntegrationKey');
    return { pagerduty: { routingKey, url: url === 'https://events.pagerduty.com' ? undefined : url } };
  },
  gotify: ({ get, required }) =>
    gotify(required('gotifyserverurl'), required('gotifyapplicationToken'), get('gotifyPriority').number() ?? 8),
  telegram: ({ get, text, required }) => ({
    telegram: {
      token: required('telegramBotToken'),
      chatId: required('telegramChatID'),
      threadId: get('telegramMessageThreadID').number(),
      url: text('telegramServerUrl'),
    },
  }),
  pushover: ({ get, required }) => ({
    pushover: {
      token: required('pushoverapptoken'),
      userKey: required('pushoveruserkey'),
      priority: get('pushoverpriority').number() ?? 0,
    },
  }),
  twilio: ({ text, required }) => ({
    twilio: {
      accountSid: required('twilioAccountSID'),
      apiKeySid: text('twilioApiKey'),
      authToken: required('twilioAuthToken'),
      from: required('twilioFromNumber'),
      to: required('twilioToNumber'),
    },
  }),
  ntfy({ row, get, text }, draft) {
    // The form keeps the fields of a method that is no longer chosen. Old versions have no choice.
    const user = text('ntfyusername');
    const method = text('ntfyAuthenticationMethod') ?? (user === undefined ? 'none' : 'usernamePassword');
    const basic =
      method === 'usernamePassword' && basicHeader(user ?? '', text('ntfypassword') ?? '', row.field.place, draft);
    const rest = {
      token: method === 'accessToken' ? text('ntfyaccesstoken') : undefined,
      headers: basic ? { Authorization: basic } : undefined,
      priority: get('ntfyPriority').number() || 4,
    };
    return ntfy(text('ntfyserverurl'), get('ntfytopic'), rest, draft);
  },
  smtp({ row, get, text, required }, draft) {
    if (text('smtpBCC')) draft.lose(get('smtpBCC').place, 'Bcc recipients now get the mail as the others do');
    return email(
      {
        host: required('smtpHost'),
        port: get('smtpPort').number(),
        security: get('smtpSecure').flag() ? 'tls' : get('smtpIgnoreSTARTTLS').flag() ? 'none' : undefined,
        username: text('smtpUsername'),
        password: text('smtpPassword'),
        from: required('smtpFrom'),
        to: recipients(text('smtpTo'), text('smtpCC'), text('smtpBCC')),
        tls: get('smtpIgnoreTLSError').flag() ? { insecure: true } : undefined,
      },
      row.field.place,
      draft,
    );
  },
  webhook({ row, url }, draft) {
    draft.lose(row.field.place, "the webhook now gets Watchbill's payload; a body can give it another shape");
    return { webhook: { url: url('webhookURL'), headers: row.json('webhookAdditionalHeaders').textMap() } };
  },
};

/** Gives the channel's name. */
export function channelOf(notification: Row, draft: Draft): string {
  const row = new Row(notification.json('config'));
  const get = (key: string): Field => row.get(key);
  const type = get('type').required();
  const provider = own(PROVIDERS, type.toLowerCase());
  if (!provider) throw new Unsupported(`there is no ${type} channel; a webhook with a body may reach it`);
  const config: Config = {
    row,
    get,
    text: (key) => get(key).text(),
    required: (key) => get(key).required(),
    url: (key) => credential(get(key), 'url', draft),
  };
  const name = draft.channel(
    notification.get('name').text() ?? type,
    notification.field.place,
    provider(config, draft),
  );
  for (const { name: key, place, value } of row.field.unread())
    if (value !== false && TELLING_KEY.test(key)) draft.lose(place, `${key} is left out: it has no counterpart`);
  return name;
}
