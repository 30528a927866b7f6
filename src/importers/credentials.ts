/**
 * Finds credentials that are written out. It suspects more than `lint` does: a needless secret costs a minute, and a
 * credential in git cannot be taken back.
 */
import { plaintextCredentials } from '../lint/credentials.ts';
import { hasMark, mark, MARK, shown, spelt } from './marks.ts';

/** Gives what to put in the place of a credential. `hint` is a word for it, such as `password`. */
export type Replace = (value: string, hint: string) => string;

const NAME =
  /pass(word|wd|phrase)|secret|token|credential|(api|access|private|auth|app|license|routing|subscription|user)[-_]?key|(^|[-_.])(pass|pwd|pw|auth|authorization|bearer|bypass|cookie|session(id)?|sid|jwt|sig|signature)$|[-_]key$/i;
const NOT_A_VALUE =
  /^no[-_]|[-_.](file|path|dir|url|uri|type|name|ttl|command|fd|stdin|env)$|tokenUrl|clientAuth|tokens$/i;
const SCHEME = /^(Bearer|Basic|Token|Bot|ApiKey) +/i;
/** Alone, the name `key` is as likely to pick a record. */
const LOOKS_LIKE_KEY = /^(.{16}|(?=.*\d)(?=.*[a-z]).{6})/i;
/** A long run of letters and digits. Neither an address on a blockchain nor the hash in a file's name is one. */
const RANDOM = String.raw`(?!0x)(?=[\w-]{0,64}?(?=[a-z]{0,18}\d)(?=\d{0,18}[a-z])[a-z\d]{20})(?<value>[\w-]{20,1024}={0,2})(?![\w.-])`;
const IN_URL = String.raw`(?<=(?::\/\/[^\s/"']{1,256}|\uFDD1)(?:[/?][^\s"']{0,512}))`;

export function namesCredential(name: string): boolean {
  return NAME.test(name) && !NOT_A_VALUE.test(name);
}

/** Each has a group `value`, and is a credential if it has no group `name` or that names one. */
const SHAPES: [hint: string, RegExp][] = [
  ['password', /(?<=:\/\/[^/@:\s]{0,256}:)(?<value>[^/\s]{1,1024})(?=@)/dg],
  ['token', /(?<=https?:\/\/)(?<value>[^/@:\s]{16,1024})(?=:?@)/dg],
  ['', /(?<![\w.-])(?<name>[\w.-]{1,64})=(?<quote>["'])(?<value>(?:(?!\k<quote>).){1,4096})\k<quote>/dg],
  [
    '',
    /(?<![\w.-])(?<name>[\w.-]{1,64})=(?<=(?:pass|pw|secret|token|cred|key|auth|bearer|cookie|session|sid|jwt|sig)[\w.-]{0,64}=)(?<value>[^&#;\s"'<>]+)/dgi,
  ],
  [
    '',
    /(?<![\w.-])(?<name>[\w.-]{1,64})["']?\s{0,8}:\s{0,8}(?<quote>["'])(?<value>(?:(?!\k<quote>)[^\\]|\\.){1,4096})\k<quote>/dg,
  ],
  // In JSON: a number, and a text that is quoted inside another.
  ['', /"(?<name>[\w.-]{1,64})"\s{0,8}:\s{0,8}(?<value>\d{4,64})\b/dg],
  ['', /(?<![\w.-])(?<name>[\w.-]{1,64})(?:\\")?\s{0,8}[:=]\s{0,8}\\"(?<value>[^"\\]{1,4096})\\"/dg],
  ['', /<(?:\w{1,16}:)?(?<name>\w{1,64})>(?<value>[^<]{1,4096})</dg],
  ['token', /\b(?:Bearer|Basic) +(?<value>(?=[\w.~+/-]{0,256}[\d=_-])[\w.~+/=-]{8,})/dg],
  [
    'key',
    /(?<=hc-ping\.com\/|\/api\/push\/|cronitor\.link\/p\/|nosnch\.in\/|\/ping\/(?=[\da-f-]{32}))(?<value>[\w-]{8,})/dg,
  ],
  ['token', /(?<=\/bot)(?<value>\d+:[\w-]{16,})/dg],
  ['key', /(?<=\/(?:web)?hooks?\/)(?<value>[\da-f]{8}-[\da-f-]{27})/dg],
  ['key', new RegExp(`(?<=[/=])(?=[\\w-]{20})${IN_URL}${RANDOM}`, 'dgi')],
];

/** Replaces each credential in a text. `more` are further shapes, for a text of a known kind. */
export function replaceCredentials(text: string, replace: Replace, more: typeof SHAPES = []): string {
  // Most texts are one short word, which no shape fits.
  if (/^[\w.-]{0,19}$/.test(text)) return text;
  let result = text;
  for (const [hint, shape] of [...more, ...SHAPES]) {
    // Much cheaper than `matchAll`, which copies the pattern.
    if (result.search(shape) < 0) continue;
    let [done, next] = [0, ''];
    for (const { groups: { name, value = '' } = {}, indices } of result.matchAll(shape)) {
      const [start = 0, end = 0] = indices?.groups?.['value'] ?? [];
      const isNamed = name === undefined || namesCredential(name) || (name === 'key' && LOOKS_LIKE_KEY.test(value));
      if (!isNamed || start < done || hasMark(value) || /^\{[{%]/.test(value)) continue;
      next += result.slice(done, start) + replace(value, name ?? hint);
      done = end;
    }
    result = next + result.slice(done);
  }
  for (const { value } of plaintextCredentials(spelt(result), [])) result = replaceValue(result, value, replace);
  return result;
}

/** Replaces the text wherever it stands outside a mark. */
export function replaceValue(text: string, value: string, replace: Replace): string {
  const parts = text.split(new RegExp(`(${MARK.source.replace(/[()]/g, '')})`));
  return parts.map((part) => (hasMark(part) ? part : part.replaceAll(value, () => replace(value, 'token')))).join('');
}

/** For the value of a field or a header, whose name may say that all of it is a credential. */
export function replaceInField(name: string, text: string, replace: Replace): string {
  if (!namesCredential(name) || hasMark(text)) return replaceCredentials(text, replace);
  const scheme = SCHEME.exec(text)?.[0] ?? '';
  return text === scheme ? text : scheme + replace(text.slice(scheme.length), name);
}

/** Whether the value shows itself to be a credential wherever it stands. A short word may well be a host's name too. */
export function isTelltale(value: string): boolean {
  return value.length >= 12 || (value.length >= 6 && /[^a-z]/i.test(value) && /\D/.test(value));
}

/** Fit for a name, a description or the report. */
export function withoutCredentials(text: string): string {
  return shown(replaceCredentials(text, () => mark('0')));
}
