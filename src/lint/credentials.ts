/** Spots credentials in probes, channels and sinks of any kind, by the names and the shapes that they usually have. */
import type { Finding } from '../config/finding.ts';
import type { LoadedConfig } from '../config/loader.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { probes } from '../probes/registry.ts';
import { isMap, type DataMap } from '../schema/data.ts';
import type { Path } from '../schema/problem.ts';
import { redactor, type Redact } from '../secrets/redact.ts';
import { hasSecret, maskReferences } from '../secrets/references.ts';

export interface Credential {
  path: Path;
  value: string;
}

const NAME =
  /(pass(word|wd|phrase)|secret|token|api[-_]?key|access[-_]?key|private[-_]?key|subscription[-_]?key|routing[-_]?key|auth[-_]?key|clickhouse-key|honeycomb-team|credentials?|authorization|^cookie|^bearer|^sig(nature)?|^pwd)$/i;
const URL_PASSWORD = /^\w+:\/\/[^/@:\s]*:([^/@\s]+)@/;
const PARAMETER = /(?:^|[?&])([\w.-]+)=([^&#\s]+)|"([\w.-]+)"\s*:\s*"([^"]+)"/g;
const WELL_KNOWN =
  /\b(gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{10,}|AKIA[0-9A-Z]{16}|[sr]k_live_\w{16,}|whsec_[\w+/]{16,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})|(?<=hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/|api\.telegram\.org\/bot|\/open-apis\/bot\/v2\/hook\/|\.office\.com\/webhookb2\/)[\w/:@-]{16,}|(?<=-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^-]+/;
const FROM_SECRET = '\0';
/** Channels whose URL is all that it takes to post, on whatever host. */
const HOOK_KINDS = new Set<unknown>(['slack', 'discord', 'teams', 'dingtalk', 'feishu', 'wecom']);

/** The main probe and the fallback, each with its path. */
export function probesOf(task: TaskSpec): { path: Path; spec: unknown }[] {
  const main = probes.presentIn(task).map(({ name, spec }) => ({ path: [name], spec }));
  return task.fallback
    ? [...main, ...probes.presentIn(task.fallback).map(({ name, spec }) => ({ path: ['fallback', name], spec }))]
    : main;
}

/** What the settings connect to: each channel, each sink and the archive's bucket, with its path. */
export function servicesOf({ channels = {}, results = {}, archive }: Settings): { path: Path; spec: unknown }[] {
  const named = Object.entries({ channels, results }).flatMap(([field, byName]) =>
    Object.entries<object>(byName).flatMap(([name, holder]) =>
      Object.entries(holder).map(([kind, spec]: [string, unknown]) => ({ path: [field, name, kind], spec })),
    ),
  );
  return archive?.s3 ? [...named, { path: ['archive', 's3'], spec: archive.s3 }] : named;
}

/** Under a step's `capture` and a metrics probe's `select`, a key such as `token` names an expression. */
function isAboutResponse(path: Path): boolean {
  const [kind, field, stepField] = path[0] === 'fallback' ? path.slice(1) : path;
  return (kind === 'steps' && stepField === 'capture') || (kind === 'metrics' && field === 'select');
}

/** What only the kind of a service shows to be a credential. */
function credentialsOfKind(spec: DataMap, path: Path): Credential[] {
  // Channels may also be given as a list of their maps.
  const kind = path.length === 3 && (path[0] === 'channels' || typeof path[0] === 'number') ? path[2] : undefined;
  const written = (field: string, parts = /.+/gs): Credential[] => {
    const text = spec[field];
    const values = typeof text === 'string' && !hasSecret(text) ? text.match(parts) : null;
    return (values ?? []).map((value) => ({ path: [...path, field], value }));
  };
  if (path.length === 2 && path[0] === 'archive') return written('accessKeyId');
  if (HOOK_KINDS.has(kind)) return written('url', /(?<=[^/][/=])[\w-]{16,}/g);
  if (kind === 'pushover') return written('userKey');
  // On the public server, whoever knows a topic that no account guards can read it.
  const isOpen = kind === 'ntfy' && !spec['token'] && !spec['headers'];
  return isOpen && (spec['url'] === undefined || written('url', /\/\/ntfy\.sh\b/).length > 0) ? written('topic') : [];
}

/** Those that are written out, instead of coming from a secret. */
export function plaintextCredentials(data: unknown, path: Path): Credential[] {
  if (Array.isArray(data)) return data.flatMap((item: unknown, i) => plaintextCredentials(item, [...path, i]));
  if (isAboutResponse(path)) return [];
  if (isMap(data)) {
    const inFields = Object.keys(data).flatMap((key) => plaintextCredentials(data[key], [...path, key]));
    return [...inFields, ...credentialsOfKind(data, path)];
  }
  if (typeof data !== 'string' || data === '') return [];
  const text = data.includes('${{') ? maskReferences(data, FROM_SECRET) : data;
  const candidates = [WELL_KNOWN.exec(text)?.[0], URL_PASSWORD.exec(text)?.[1]];
  if (NAME.test(String(path.at(-1)))) candidates.push(text.replace(/^(Bearer|Basic|Token) +/i, ''));
  for (const [, parameter, value, key, jsonValue] of text.matchAll(PARAMETER)) {
    if (path[0] === 'channels' && /^\{[{%]/.test(value ?? jsonValue ?? '')) continue;
    if (NAME.test(parameter ?? key ?? '') || (parameter === 'key' && (value?.length ?? 0) >= 16))
      candidates.push(value ?? jsonValue);
  }
  return candidates.flatMap((value) => (value && !value.includes(FROM_SECRET) ? { path, value } : []));
}

export function credentialsOfTask(task: TaskSpec): Credential[] {
  return probesOf(task).flatMap(({ path, spec }) => plaintextCredentials(spec, path));
}

export function credentialsOfSettings(settings: Settings): Credential[] {
  return servicesOf(settings).flatMap(({ path, spec }) => plaintextCredentials(spec, path));
}

/** Hides what was committed by mistake, so that a report does not spread it to a CI log or a pull request. */
export function credentialRedactor(credentials: Credential[]): Redact {
  const redact = redactor(
    new Map(credentials.flatMap(({ value }) => value.trim().split('\n')).map((value, i) => [`#${i}`, value])),
  );
  return (text) => redact(text).replaceAll(/\[secret #\d+\]/g, '[hidden]');
}

export function hideCredentials(findings: Finding[], { settings, tasks }: LoadedConfig): Finding[] {
  if (findings.length === 0) return findings;
  const inSettings = credentialsOfSettings(settings.settings);
  const specs = new Map(tasks.map(({ id, spec }) => [id, spec]));
  const byTask = new Map<string | undefined, Credential[]>();
  return findings.map((finding) => {
    const spec = specs.get(finding.task ?? '');
    let credentials = byTask.get(finding.task);
    if (!credentials) byTask.set(finding.task, (credentials = spec ? credentialsOfTask(spec) : inSettings));
    // The whole line goes: with a piece of it replaced, the caret would point at the wrong place.
    const isExposed = credentials.some(({ value }) => finding.source?.includes(value.trim().slice(0, 12)));
    return isExposed || finding.rule === 'security/plaintext-secret' ? { ...finding, source: undefined } : finding;
  });
}
