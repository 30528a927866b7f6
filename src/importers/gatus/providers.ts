/** Gatus's alerting providers as channels. */
import type { ChannelSpec } from '../../config/settings-schema.ts';
import { own } from '../../schema/data.ts';
import { credential, email, googleChat, gotify, ntfy, recipients } from '../channels.ts';
import type { Draft } from '../draft.ts';
import type { Field } from '../input/field.ts';
import { hasMark } from '../marks.ts';

type Provider = (setting: (key: string) => Field, draft: Draft) => ChannelSpec;

const hook =
  (channelAt: (url: string) => ChannelSpec): Provider =>
  (setting, draft) =>
    channelAt(credential(setting('webhook-url'), 'url', draft));

/** Mattermost and Rocket.Chat take what Slack takes. */
const slack = hook((url) => ({ slack: { url } }));
const teams = hook((url) => ({ teams: { url } }));

export const PROVIDERS: Record<string, Provider> = {
  slack,
  mattermost: slack,
  rocketchat: slack,
  teams,
  'teams-workflows': teams,
  discord: hook((url) => ({ discord: { url } })),
  googlechat: hook(googleChat),
  telegram(setting) {
    const [token, chatId] = [setting('token').required(), setting('id').required()];
    const [url, proxy] = [setting('api-url').text(), setting('client').get('proxy-url').text()];
    return { telegram: { token, chatId, threadId: setting('topic-id').number(), url, proxy } };
  },
  pagerduty: (setting) => ({ pagerduty: { routingKey: setting('integration-key').required() } }),
  ntfy: (setting, draft) =>
    ntfy(
      setting('url').text(),
      setting('topic'),
      { token: setting('token').text(), priority: setting('priority').number() || 3 },
      draft,
    ),
  gotify: (setting) =>
    gotify(setting('server-url').required(), setting('token').required(), setting('priority').number() ?? 5),
  pushover(setting) {
    const [token, userKey] = [setting('application-token').required(), setting('user-key').required()];
    return { pushover: { token, userKey, priority: setting('priority').number() ?? 0 } };
  },
  twilio(setting) {
    const [accountSid, authToken] = [setting('sid').required(), setting('token').required()];
    return { twilio: { accountSid, authToken, from: phone(setting('from')), to: phone(setting('to')) } };
  },
  email(setting, draft) {
    const [from, password, port] = [setting('from').required(), setting('password').text(), setting('port')];
    const username = setting('username').text() ?? from;
    return email(
      {
        host: setting('host').required(),
        port: draft.attempt(port.place, 'mail goes to port 587', () => port.number()),
        username: password === undefined ? undefined : username,
        password,
        from,
        to: recipients(setting('to').required()),
        tls: insecurity(setting('client')),
      },
      port.place,
      draft,
    );
  },
  custom(setting, draft) {
    const [url, body] = [setting('url').required(), setting('body').text()];
    const method = setting('method').oneOf(['GET', 'POST', 'PUT', 'PATCH']) ?? 'GET';
    const words = setting('placeholders').get('ALERT_TRIGGERED_OR_RESOLVED');
    const [triggered, resolved] = ['TRIGGERED', 'RESOLVED'].map((word) => words.get(word).text() ?? word);
    const state = `{% assign ended = alerts | where: 'status', 'resolved' %}{% if ended.size > 0 and ended.size == alerts.size %}${resolved}{% else %}${triggered}{% endif %}`;
    const asLiquid = (text: string): string =>
      text
        .replace(/\{[{%]/g, '{% raw %}$&{% endraw %}')
        .replace(/(\{?)\[([A-Z_]+)\]/g, (written, brace: string, name: string) => {
          const liquid = name === 'ALERT_TRIGGERED_OR_RESOLVED' ? state : own(PLACEHOLDERS, name);
          return liquid === undefined ? written : (brace && '{% raw %}{{% endraw %}') + liquid;
        });
    draft.note(
      setting('url').place,
      'a custom message can now be about several tasks, and has the alert text for its description and the task id for its URL; send a test with watchbill drill',
    );
    if (method === 'GET' && body !== undefined)
      draft.lose(setting('body').place, 'the body is left out: a GET request has none');
    return {
      webhook: {
        url: hasMark(url) || /\[[A-Z_]+\]/.test(url) ? asLiquid(url) : credential(setting('url'), 'url', draft),
        method,
        headers: setting('headers').textMap(),
        body: method === 'GET' || body === undefined ? undefined : asLiquid(body),
        tls: insecurity(setting('client')),
      },
    };
  },
};

const ofEach = (field: string): string => `{{ alerts | map: '${field}' | uniq | join: ', ' }}`;

const PLACEHOLDERS: Record<string, string> = {
  ENDPOINT_NAME: ofEach('name'),
  ENDPOINT_GROUP: `{{ alerts | map: 'tags' | map: 'group' | uniq | join: ', ' }}`,
  ENDPOINT_URL: ofEach('task'),
  ALERT_DESCRIPTION: '{{ text }}',
  RESULT_ERRORS: ofEach('reason'),
  RESULT_CONDITIONS: ofEach('reason'),
};

function phone(field: Field): string {
  return field.required().replace(/[-() ]/g, '');
}

function insecurity(client: Field): { insecure: true } | undefined {
  return client.get('insecure').flag() ? { insecure: true } : undefined;
}
