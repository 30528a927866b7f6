/** What a monitor's findings call for. Pure. As with a task's alert, nothing is queued: `review` is asked each second. */
import { withHold } from '../alerts/decide.ts';
import { stillThere } from '../alerts/receivers.ts';
import type { Hold, OpenAlert } from '../alerts/state.ts';
import type { Settings } from '../config/settings-schema.ts';
import { rfc3339 } from '../time/clock.ts';
import { HOUR, MINUTE } from '../time/duration.ts';
import type { Kind } from './kinds.ts';
import type { Rule } from './rules.ts';
import type { MonitorState } from './state.ts';

/** Another message that stands for a monitor's. */
export interface Cover {
  why: string;
  /** Who gets that message. Others hear from the monitor too, if its `notify` names them. With none, nobody does. */
  told?(): string[];
  /** That message may never come, so it only delays the monitor's. */
  isAwaited?: boolean;
}

export interface Situation {
  kind: Kind;
  rule: Rule;
  settings: Settings;
  now: number;
  receivers(): string[];
  cover(): Cover | undefined;
  quiet(): Hold | undefined;
}

export interface Verdict {
  /** The same object when nothing has changed, and undefined when there is nothing left to remember. */
  state: MonitorState | undefined;
  /** Who is sent a firing message. */
  tell?: string[];
  isOver?: boolean;
}

const LONGEST_AWAIT_MS = 15 * MINUTE;
const RELAPSE_WITHIN_MS = HOUR;
/** Each relapse makes an alert slower to end, so that what comes and goes soon stays one incident. */
const CALM_BY_RELAPSES = [0, 10, 30, 70, 150].map((minutes) => minutes * MINUTE);

/** `name` begins the key of an alert that opens here. */
export function afterFinding(before: MonitorState, name: string, reason: string, situation: Situation): MonitorState {
  const { kind, rule, now } = situation;
  const count = kind.isOfEvents ? (before.count ?? 0) + 1 : undefined;
  const state = { ...before, count, wellSince: kind.isOfEvents ? now : undefined, isExcused: undefined };
  if (before.alert) return { ...state, alert: { ...before.alert, reason } };
  if (count !== undefined && count <= rule.threshold) return state;
  const isRelapse = now - (before.endedAt ?? -Infinity) < RELAPSE_WITHIN_MS;
  return {
    ...state,
    relapses: isRelapse ? Math.min((before.relapses ?? 0) + 1, CALM_BY_RELAPSES.length - 1) : undefined,
    alert: { key: `${name}-${now}`, severity: kind.severity, since: now, raisedAt: now, reason, told: [] },
  };
}

function afterEnd({ alert, sentAt, endedAt, relapses = 0 }: MonitorState, now: number): MonitorState {
  // One that nobody heard of was no relapse.
  if (alert?.toldAs) return { sentAt, endedAt: now, relapses };
  return { sentAt, endedAt, relapses: alert ? Math.max(0, relapses - 1) : relapses };
}

export function review(state: MonitorState, situation: Situation): Verdict {
  const { kind, rule, now } = situation;
  const { alert, wellSince, isExcused, relapses = 0 } = state;
  if (wellSince === undefined) {
    if (alert) return reviewFiring(state, alert, situation);
    const isRemembered =
      now - (state.endedAt ?? -Infinity) < RELAPSE_WITHIN_MS || now - (state.sentAt ?? -Infinity) < rule.interval;
    return { state: isRemembered ? state : undefined };
  }
  // The clock has stepped back.
  if (wellSince > now) return { state: { ...state, wellSince: now } };
  const isUntold = alert !== undefined && !alert.toldAs;
  // An event is owed its message however long ago it was, and so is what only waited to see if another would come.
  const isOwed = (isUntold && kind.isOfEvents) || alert?.held?.by === 'checking';
  if (alert && isOwed && !isExcused) return reviewFiring(state, alert, situation);
  const calm = (kind.calm ?? 0) + (alert?.toldAs ? (CALM_BY_RELAPSES[relapses] ?? 0) : 0);
  const isOver = (isUntold && !kind.isOfEvents) || now - wellSince >= calm;
  return isOver ? { state: afterEnd(state, now), isOver } : { state };
}

function reviewFiring(state: MonitorState, alert: OpenAlert, situation: Situation): Verdict {
  const { rule, settings, now } = situation;
  const found = situation.cover();
  const cover = found?.isAwaited && now - alert.since >= LONGEST_AWAIT_MS ? undefined : found;
  const covered = (): Verdict =>
    hold(state, alert, { by: cover?.isAwaited ? 'checking' : 'cause', why: cover?.why ?? '' }, situation);
  // Thousands can be covered at once, and need no routing.
  if (cover && !alert.toldAs && (!cover.told || rule.notify.length === 0)) return covered();

  const told = stillThere(alert.told, settings);
  const owed = situation.receivers().filter((receiver) => state.hasNews || !told.includes(receiver));
  if (alert.toldAs && owed.length === 0)
    return { state: alert.held ? { ...state, alert: { ...alert, held: undefined } } : state };
  const heard = cover && ((rule.notify.length > 0 && cover.told?.()) || owed);
  const tell = owed.filter((receiver) => !heard?.includes(receiver));
  if (cover && tell.length === 0) return covered();

  const isNews = !alert.toldAs || state.hasNews === true;
  const held = situation.quiet() ?? heldForRecheck(state) ?? (isNews ? heldByTime(state, alert, situation) : undefined);
  if (held) return hold(state, alert, held, situation);
  const sent = { told: [...new Set([...told, ...tell])], toldAs: alert.severity, lastSentAt: now, held: undefined };
  // An event that has waited must not be resolved in the same second.
  const wellSince = state.wellSince === undefined ? undefined : now;
  return { state: { ...state, alert: { ...alert, ...sent }, sentAt: now, wellSince, hasNews: undefined }, tell };
}

function heldForRecheck({ isExcused }: MonitorState): Hold | undefined {
  return isExcused ? { by: 'recheck', why: 'what held it back has ended, and it has not been seen since' } : undefined;
}

/** A time in the future means that the clock has stepped back, and holds nothing. */
function heldByTime({ sentAt }: MonitorState, { since }: OpenAlert, { kind, rule, now }: Situation): Hold | undefined {
  if (since <= now && now < since + (kind.gather ?? 0))
    return { by: 'checking', why: 'it waits a moment for what else the same cause brings' };
  if (sentAt !== undefined && sentAt <= now && now < sentAt + rule.interval)
    return { by: 'interval', why: `its interval runs until ${rfc3339(sentAt + rule.interval)}` };
  return undefined;
}

function hold(state: MonitorState, before: OpenAlert, next: Hold, { kind, now }: Situation): Verdict {
  const excuses = !kind.isOfHistory && (next.by === 'cause' || (next.by === 'pause' && !kind.isOfEvents));
  const [alert, isExcused] = [withHold(before, next, now), excuses || state.isExcused];
  return { state: alert === before && isExcused === state.isExcused ? state : { ...state, alert, isExcused } };
}
