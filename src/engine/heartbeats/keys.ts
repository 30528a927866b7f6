import { createHmac, randomBytes } from 'node:crypto';
import { heartbeat } from '../../probes/heartbeat/index.ts';
import type { Roster } from '../roster.ts';
import { isDefined, type Task } from '../task.ts';

const KEY_BYTES = 16;
const KEY_IN_URL = /(?<=\/ping\/)[0-9a-f]{32}/g;
const HIDDEN = '[secret key]';

/** The secret part of a ping URL. It follows from the version, so that reverting a change of version restores it. */
export function pingKeyOf({ spec, life: { pingSeed } }: Task): string | undefined {
  if (!spec.heartbeat || pingSeed === undefined) return undefined;
  const version = spec.heartbeat.keyVersion ?? heartbeat.schema.properties.keyVersion.default;
  return createHmac('sha256', pingSeed).update(String(version)).digest().toString('hex', 0, KEY_BYTES);
}

/** A traced script prints ping URLs, its own or another job's, and its output goes on into alerts. */
export function withoutKey(body: string, task: Task): string {
  const key = body === '' ? undefined : pingKeyOf(task);
  return key === undefined ? body : withoutPingUrls(body.replaceAll(key, HIDDEN));
}

export function withoutPingUrls(text: string): string {
  return text.replace(KEY_IN_URL, HIDDEN);
}

/** A heartbeat takes over the URL of a task that it once was, so that its job needs no edit. */
export function giveSeed(roster: Roster, task: Task): void {
  if (!task.spec.heartbeat || task.life.pingSeed !== undefined) return;
  const former = task.record.lineage
    .flatMap((id) => roster.task(id) ?? [])
    .find((each) => !isDefined(each) && each.life.pingSeed !== undefined);
  task.life.pingSeed = former?.life.pingSeed ?? randomBytes(KEY_BYTES).toString('hex');
  if (!former) return;
  former.life.pingSeed = undefined;
  roster.save(former);
}
