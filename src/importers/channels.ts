/** Channels that several sources describe in their own words. */
import type { ChannelSpec } from '../config/settings-schema.ts';
import type { Draft } from './draft.ts';
import type { Place } from './importer.ts';
import type { Field } from './input/field.ts';
import { hasMark } from './marks.ts';

/** All of the value is a credential, whatever it looks like. */
export function credential(field: Field, hint: string, draft: Draft): string {
  const text = field.required();
  return hasMark(text) ? text : draft.secrets.literal(text, hint, `the value of ${field.name}`, field.place);
}

export function recipients(...lists: (string | undefined)[]): string[] {
  return lists.flatMap((list) => list?.split(/[,;]/) ?? []).flatMap((address) => address.trim() || []);
}

export function googleChat(url: string): ChannelSpec {
  return { webhook: { url, body: '{"text": "{{ text }}"}' } };
}

export function gotify(server: string, token: string, priority: number): ChannelSpec {
  const body = `{"title": "{{ headline }}", "message": "{{ text }}", "priority": ${priority}}`;
  return { webhook: { url: `${server.replace(/\/$/, '')}/message`, headers: { 'X-Gotify-Key': token }, body } };
}

/** On the public server a topic serves as the password. */
export function ntfy(
  server: string | undefined,
  topic: Field,
  rest: Omit<NonNullable<ChannelSpec['ntfy']>, 'url' | 'topic'>,
  draft: Draft,
): ChannelSpec {
  const url = server?.replace(/\/$/, '');
  const isPublic = url === undefined || url.endsWith('//ntfy.sh');
  const name = isPublic ? credential(topic, 'topic', draft) : topic.required();
  return { ntfy: { url: isPublic ? undefined : url, topic: name, ...rest } };
}

/** Gatus and Kuma send in plain text to a server that offers no STARTTLS, and a channel refuses to. */
export function email(spec: NonNullable<ChannelSpec['email']>, place: Place, draft: Draft): ChannelSpec {
  if (spec.security === undefined && spec.port !== 465 && spec.password === undefined)
    draft.note(place, 'the mail server must now offer STARTTLS; if it does not, set security: none on the channel');
  return { email: spec };
}
