/**
 * The pipeline, in its order. A run moves the counts, and the thresholds open, change or close the alert. Then whatever
 * message is due meets each layer that may hold it back. Nothing is queued behind a hold: `review` is asked again each
 * second, and sends what is due by then.
 */
import { alertPolicyOf } from '../config/effective.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { Run } from '../engine/run.ts';
import { MINUTE } from '../time/duration.ts';
import { countFlap, endMute, heldByBreaker } from './breaker.ts';
import { heldByParents } from './dependencies.ts';
import { dueMessage, heldByInterval, send, type Due } from './due.ts';
import type { Resolution } from './message.ts';
import { stillThere } from './receivers.ts';
import { receiversFor } from './routing.ts';
import { countRun, severityDue, type Hold, type OpenAlert, type TaskState } from './state.ts';
import type { Decision, Subject } from './subject.ts';
import { resolvedAlert } from './wording.ts';

type Counted = Pick<Run, 'outcome' | 'startedAt' | 'reason' | 'cause'>;

/** A change this long before the trouble began is named as a suspect, even if a run passed in between. */
const SUSPECT_FOR_MS = 15 * MINUTE;

export function decideOnRun(before: TaskState, run: Counted, subject: Subject): Decision {
  const state = countRun(before, run.outcome, run.startedAt);
  if (state === before) return { state };
  const severity = severityDue(state, alertPolicyOf(subject.task));
  if (run.cause === 'fallback') state.isOnFallback = true;
  if (!severity) return closeAlert(state, 'recovered', run.startedAt, subject);
  // The page ends under its own name, and the warning is an alert of its own.
  const isHandedOver = state.isOnFallback && state.alert?.severity === 'critical' && severity === 'warning';
  const closed = isHandedOver
    ? closeAlert({ ...state, since: run.startedAt }, 'fallback', run.startedAt, subject)
    : { state };

  let { alert } = closed.state;
  // A good run, or a milder one than the alert is about, says nothing new of it.
  if (run.reason !== null && (severity === 'warning' || state.failures > 0)) {
    const since = alert?.since ?? closed.state.since ?? run.startedAt;
    alert ??= {
      key: `${subject.task.id}-${since}`,
      severity,
      since,
      reason: '',
      raisedAt: run.startedAt,
      told: [],
      change: suspect(since, subject),
    };
    alert = {
      ...alert,
      severity,
      reason: run.reason,
      raisedAt: severity === alert.severity ? alert.raisedAt : run.startedAt,
    };
  }
  const next = review({ ...closed.state, alert }, subject);
  return { ...next, dispatches: [...(closed.dispatches ?? []), ...(next.dispatches ?? [])] };
}

/** Gives back the same state when nothing has changed. */
export function review(before: TaskState, subject: Subject): Decision {
  const eased = ease(before, subject);
  const next = reviewFiring(eased.state, subject);
  return eased.dispatches ? { ...next, dispatches: [...eased.dispatches, ...(next.dispatches ?? [])] } : next;
}

/** A pager that takes no warnings would keep its incident open. Like any ending, this is held back by nothing. */
function ease(state: TaskState, subject: Subject): Decision {
  const { alert } = state;
  if (alert?.severity !== 'warning' || alert.toldAs !== 'critical') return { state };
  const staying = dueMessage(alert, subject)?.receivers ?? [];
  const receivers = stillThere(alert.told, subject.settings).filter((each) => !staying.includes(each));
  if (receivers.length === 0) return { state };
  const told = alert.told.filter((each) => !receivers.includes(each));
  const dispatches = [{ alert: resolvedAlert(alert, 'eased', subject.now, subject), receivers, newcomers: [] }];
  return { state: { ...state, alert: { ...alert, told } }, dispatches };
}

function reviewFiring(before: TaskState, subject: Subject): Decision {
  const unmuted = endMute(before, subject);
  const { state } = unmuted;
  const { alert } = state;
  const due = alert && dueMessage(alert, subject);
  if (!alert || !due) return alert?.held ? { state: { ...state, alert: { ...alert, held: undefined } } } : unmuted;

  const outer = heldAsRecovering(state, alert) ?? subject.quiet?.();
  if (outer) return { state: hold(state, outer, subject) };
  const byParents = heldByParents(alert, due, subject);
  const isPacedStill = (): boolean =>
    ['breaker', 'interval'].includes(alert.held?.by ?? '') && !passBreaker(state, alert, due, subject).dispatches;
  // It has waited for its parents once, and does so again only when it would otherwise be sent.
  if (byParents && !(byParents.hold.by === 'checking' && isPacedStill()))
    return { state: hold(state, byParents.hold, subject), ask: byParents.ask };
  if (subject.drill === undefined) return passBreaker(state, alert, due, subject);
  // A drill leaves no trace that could mute or delay a real alert.
  const sent = send(state, alert, due, subject);
  return { ...sent, state: { ...sent.state, memory: state.memory } };
}

/** Only alerts that would have been sent count as flapping. */
function passBreaker(before: TaskState, alert: OpenAlert, due: Due, subject: Subject): Decision {
  const { state, notice } = countFlap(before, alert, subject);
  const held = heldByBreaker(state, alert, due, subject) ?? heldByInterval(state, alert, due, subject);
  return held
    ? { state: hold(state, held, subject), notice }
    : { ...send(state, state.alert ?? alert, due, subject), notice };
}

/** Its end goes to whoever was told of it, whatever would hold a firing message back. */
export function closeAlert(before: TaskState, resolution: Resolution, at: number, subject: Subject): Decision {
  const { alert } = before;
  if (!alert) return { state: before };
  const state = { ...before, alert: undefined, passes: 0, calm: 0 };
  if (!alert.toldAs) return { state };
  const { task, settings } = subject;
  const receivers = owedTheEnd(alert, receiversFor(task, alert.toldAs, settings), settings);
  const resolved = resolvedAlert(alert, resolution, at, subject);
  return { state, dispatches: [{ alert: resolved, receivers, newcomers: [], formerChannels: alert.incidents }] };
}

/** `routed` are those who would be told of it now. */
export function owedTheEnd(alert: OpenAlert, routed: string[], settings: Settings): string[] {
  const told = stillThere(alert.told, settings);
  // A channel that is gone may have been replaced, and its readers are still owed the end of the alert.
  const heirs = told.length < alert.told.length ? routed : [];
  return [...new Set([...told, ...heirs, ...Object.keys(alert.incidents ?? {})])];
}

function heldAsRecovering({ health }: TaskState, { severity }: OpenAlert): Hold | undefined {
  const isBetter = health === 'up' || (health === 'degraded' && severity === 'critical');
  return isBetter ? { by: 'recovering', why: 'its last run did not fail' } : undefined;
}

function hold(state: TaskState, next: Hold, { now }: Subject): TaskState {
  const alert = state.alert && withHold(state.alert, next, now);
  return alert === state.alert ? state : { ...state, alert };
}

/** Gives back the same alert when it is held so already. */
export function withHold(alert: OpenAlert, next: Hold, now: number): OpenAlert {
  if (alert.held?.by === next.by && alert.held.why === next.why) return alert;
  const { by, since = now, from = now, isAnnounced } = alert.held ?? {};
  return { ...alert, held: { ...next, since: by === next.by ? since : now, from, isAnnounced } };
}

function suspect(since: number, { change }: Subject): OpenAlert['change'] {
  if (!change) return undefined;
  const { isFollowedByPass, ...named } = change;
  const age = since - Date.parse(change.at);
  return age >= 0 && (age <= SUSPECT_FOR_MS || !isFollowedByPass) ? named : undefined;
}
