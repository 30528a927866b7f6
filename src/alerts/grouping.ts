/** When one receiver's waiting alerts go out, and in which messages. Pure. Times are on the monotonic clock. */
import type { Pacing } from '../config/effective.ts';
import { plural, someOf } from '../text/words.ts';
import { MINUTE, SECOND } from '../time/duration.ts';
import type { Item } from './delivery.ts';
import type { Alert, Message } from './message.ts';

export interface Waiting {
  item: Item;
  at: number;
}

export interface Rhythm {
  /** When the latest alerts came: one more of them than makes a storm. */
  arrivals: number[];
  /** When the latest three messages of a storm went. */
  sends: number[];
  digestAt: number;
  gap: number;
}

/** The alerts that a receiver has heard of in digests alone, and that still fire. */
export interface Storm {
  key: string;
  members: string[];
  /** When the latest of them was raised, on the wall clock. */
  joinedAt: number;
}

interface Terms extends Pick<Pacing, 'stormAfter' | 'digestEvery'> {
  isStorm: boolean;
  /** Names a storm that begins here. */
  newKey: string;
  foldsNotices: boolean;
}

export interface Batch {
  items: Item[];
  message: Omit<Message, 'id'>;
}

export const QUIET_RHYTHM: Rhythm = { arrivals: [], sends: [], digestAt: -Infinity, gap: 0 };
const FIRST_GAP_MS = 30 * SECOND;
/** In a storm. The last is kept for a new P1. */
const MOST_A_MINUTE = 3;
const MOST_NOTICES = 10;
/** In the order in which a headline counts them. */
const NOUNS = {
  critical: ['critical alert', 'critical alerts'],
  warning: ['warning', 'warnings'],
  recovered: ['recovered', 'recovered'],
  closed: ['closed', 'closed'],
} as const;

/** What can go now, or else when to look again. */
export function nextTurn(
  waiting: Waiting[],
  rhythm: Rhythm,
  { groupWait, stormAfter, digestEvery }: Pacing,
  now: number,
): { groups: Item[][]; isStorm: boolean; rhythm: Rhythm } | { wakeAt: number } {
  const readyAt = (waiting[0]?.at ?? Infinity) + groupWait;
  const isStorm = waiting.length > stormAfter || now - (rhythm.arrivals.at(-stormAfter - 1) ?? -Infinity) < MINUTE;
  const itemsOf = (some: Waiting[]): Item[] => some.map(({ item }) => item);
  if (!isStorm) return now < readyAt ? { wakeAt: readyAt } : { groups: [itemsOf(waiting)], isStorm, rhythm };

  const freeAt = (most: number): number => (rhythm.sends.at(-most) ?? -Infinity) + MINUTE;
  const urgentKeys = new Set(waiting.flatMap(({ item }) => (isNewP1(item) ? item.orderKey : [])));
  const [urgent = [], rest = []] = [true, false].map((is) =>
    waiting.filter(({ item }) => urgentKeys.has(item.orderKey) === is),
  );
  const urgentAt = Math.max((urgent[0]?.at ?? Infinity) + groupWait, freeAt(MOST_A_MINUTE));
  const restAt = Math.max(
    (rest[0]?.at ?? Infinity) + groupWait,
    rhythm.digestAt + rhythm.gap,
    freeAt(MOST_A_MINUTE - 1),
  );
  // The storm may die down meanwhile.
  if (now < Math.min(urgentAt, restAt)) return { wakeAt: Math.min(urgentAt, restAt, now + SECOND) };

  const groups = [urgent, now >= restAt ? rest : []].filter((group) => group.length > 0).map(itemsOf);
  const sends = [...rhythm.sends, ...groups.map(() => now)].slice(-MOST_A_MINUTE);
  if (now < restAt) return { groups, isStorm, rhythm: { ...rhythm, sends } };
  const gap = Math.min(now - rhythm.digestAt < 2 * rhythm.gap ? 2 * rhythm.gap : FIRST_GAP_MS, digestEvery);
  return { groups, isStorm, rhythm: { ...rhythm, sends, digestAt: now, gap } };
}

function isNewP1({ urgency, content }: Item): boolean {
  if (urgency > 1 || !('alert' in content)) return false;
  const { status, severity, repeat } = content.alert;
  return status === 'firing' && severity === 'critical' && repeat !== 'reminder';
}

/** The messages for one group, and the storm as they leave it. */
export function batchesOf(
  items: Item[],
  { isStorm, stormAfter, digestEvery, newKey, foldsNotices }: Terms,
  storm: Storm | undefined,
): { batches: Batch[]; storm: Storm | undefined } {
  const members = new Set(storm?.members);
  const isDigest = items.length > stormAfter || (isStorm && !items.some(isNewP1));
  const [digested, single, notices]: [Item[], Item[], Item[]] = [[], [], []];
  const [inDigest, onTheirOwn]: [Alert[], Alert[]] = [[], []];
  for (const item of mostUrgentFirst(items)) {
    if (!('alert' in item.content)) {
      notices.push(item);
      continue;
    }
    const { alert, isNew } = item.content;
    if (isDigest && isNew) members.add(alert.key);
    const isMember = members.has(alert.key);
    if (alert.status === 'resolved') members.delete(alert.key);
    (isDigest || isMember ? digested : single).push(item);
    (isDigest || isMember ? inDigest : onTheirOwn).push(isMember ? { ...alert, inDigest: true } : alert);
  }

  const joining = isDigest ? items.filter(({ content }) => 'alert' in content && content.isNew) : [];
  const lull = Math.abs((joining[0]?.createdAt ?? NaN) - (storm?.joinedAt ?? NaN));
  // Under the old key it would join an incident that somebody has acknowledged already, and wake nobody.
  const isNewWave = lull > digestEvery || joining.some(isNewP1);
  const [key, replaces] = storm && !isNewWave ? [storm.key] : [newKey, storm?.key];
  const joinedAt = joining.at(-1)?.createdAt ?? storm?.joinedAt ?? 0;
  const batches: Batch[] = [];
  // A storm has no message to spare for notices.
  const aside = foldsNotices && isDigest && inDigest.length > 0 ? notices.splice(0) : [];
  if (inDigest.length > 0) {
    const text = `${key === storm?.key ? 'Storm update' : 'Storm'}: ${counts(inDigest)}; ${members.size.toLocaleString('en-US')} of the storm still firing`;
    const all = aside.length > 0 ? `${text}. ${noticeText(aside)}` : text;
    const message = {
      kind: 'digest',
      text: all,
      alerts: inDigest,
      storm: { key, firing: members.size, replaces },
    } as const;
    batches.push({ items: [...digested, ...aside], message });
  }
  const [only, another] = onTheirOwn;
  if (only)
    batches.push({
      items: single,
      message: { kind: 'alert', text: another ? counts(onTheirOwn) : only.summary, alerts: onTheirOwn },
    });
  if (notices.length > 0)
    batches.push({ items: notices, message: { kind: 'notice', text: noticeText(notices), alerts: [] } });
  return { batches, storm: members.size > 0 ? { key, members: [...members], joinedAt } : undefined };
}

/** A task's own items keep their order. */
function mostUrgentFirst(items: Item[]): Item[] {
  const ranks = new Map<string, number>();
  for (const { orderKey, urgency, content } of items) {
    const alert = 'alert' in content ? content.alert : undefined;
    const weight = alert?.status !== 'firing' ? 2 : alert.severity === 'critical' ? 0 : 1;
    ranks.set(orderKey, weight * 100 + urgency * 2 + (alert?.affects ? 0 : 1));
  }
  return items.toSorted((a, b) => (ranks.get(a.orderKey) ?? 0) - (ranks.get(b.orderKey) ?? 0));
}

function counts(alerts: Alert[]): string {
  const sortOf = ({ status, severity, resolution }: Alert): keyof typeof NOUNS =>
    status === 'firing' ? severity : resolution === 'recovered' ? resolution : 'closed';
  return Object.entries(NOUNS)
    .flatMap(([sort, [one, many]]) => {
      const names = alerts
        .filter((alert) => sortOf(alert) === sort)
        .map(({ name, monitor }) => (monitor === undefined ? name : `${monitor} of ${name}`));
      return names.length === 0 ? [] : `${plural(names.length, one, many)} (${someOf(names, 3)})`;
    })
    .join(', ');
}

function noticeText(items: Item[]): string {
  const texts = items.flatMap(({ content }) => ('notice' in content ? content.notice : []));
  const others = texts.length > MOST_NOTICES ? [`And ${plural(texts.length - MOST_NOTICES, 'more notice')}`] : [];
  return [...texts.slice(0, MOST_NOTICES), ...others].join('. ');
}
