/** What is said of an alert: to its receivers, and by `explain`. */
import { alertPolicyOf } from '../config/effective.ts';
import { listed, plural, printable } from '../text/words.ts';
import { rfc3339 } from '../time/clock.ts';
import { formatDuration, SECOND } from '../time/duration.ts';
import { DRILL_LABEL, type Alert, type Resolution } from './message.ts';
import { has } from './receivers.ts';
import { receiversFor } from './routing.ts';
import type { Health, OpenAlert, TaskState } from './state.ts';
import type { Subject } from './subject.ts';

type Described = Pick<Subject['task'], 'id' | 'name' | 'owner' | 'runbook' | 'tags'>;

export const HEALTH_WORDS: Record<Health, string> = {
  down: 'is down',
  degraded: 'is degraded',
  unknown: 'cannot be checked',
  stale: 'is not being checked',
  up: 'is up',
};

export function firingAlert(alert: OpenAlert, health: Health, repeat: Alert['repeat'], subject: Subject): Alert {
  const { task, now } = subject;
  const lead = {
    first: '',
    refresh: '',
    reminder: `Still firing after ${lasting(now - alert.since)}. `,
    escalation: `For ${task.owner?.backup}, since nobody has acknowledged it. `,
  }[repeat ?? 'first'];
  const summary = `${labelOf(subject)}${lead}${alert.severity.toUpperCase()}: ${task.name ?? task.id} ${HEALTH_WORDS[health]}: ${alert.reason}`;
  return { ...describe(alert, subject), status: 'firing', summary, change: alert.change, ...(repeat && { repeat }) };
}

export function resolvedAlert(alert: OpenAlert, resolution: Resolution, at: number, subject: Subject): Alert {
  const reason = {
    recovered: `recovered after ${lasting(at - alert.since)}`,
    removed: 'was removed from the config while its alert was firing',
    expired: 'expired while its alert was firing',
    fallback: 'passes by its fallback, though its main probe still fails',
    drill: 'is out of the drill',
    eased: 'is no longer down, though still degraded',
    disabled: 'was disabled, or its alerts were, while its alert was firing',
  }[resolution];
  const described = describe(alert, subject);
  const summary = `${labelOf(subject)}${resolution === 'recovered' ? 'RESOLVED' : 'CLOSED'}: ${described.name} ${reason}`;
  const severity = alert.toldAs ?? alert.severity;
  return { ...described, severity, status: 'resolved', summary, reason, resolution, resolvedAt: rfc3339(at) };
}

function labelOf({ drill }: Subject): string {
  return drill === undefined ? '' : `${DRILL_LABEL} `;
}

export function describe(
  { key, severity, since, reason }: OpenAlert,
  { task, commit, drill }: Pick<Subject, 'commit' | 'drill'> & { task: Described },
) {
  const { id, name = id, owner, runbook, tags } = task;
  return {
    task: id,
    key,
    name,
    severity,
    reason,
    since: rfc3339(since),
    commit,
    owner: owner?.primary,
    runbook,
    tags,
    drill,
  };
}

export function lasting(ms: number): string {
  return formatDuration(Math.max(1, Math.round(ms / SECOND)) * SECOND);
}

/** Where a task's alert stands, and why. */
export function alertStanding(state: TaskState, subject: Subject): string[] {
  const { task, settings } = subject;
  const policy = alertPolicyOf(task);
  const { alert, troubles, passes, calm, memory } = state;
  if (!policy.enabled) return ['nobody is told, since alert.enabled is false'];
  const nobody = 'nobody, since no channel reaches anyone';
  if (!alert) {
    const receivers = listed(receiversFor(task, 'critical', settings), 'and');
    const quiet = subject.quiet?.()?.why ?? (memory?.mute && `it is muted until ${rfc3339(memory.mute.until)}`);
    return [
      troubles > 0
        ? `not firing yet: ${troubles} of ${plural(policy.after, 'bad run')} in a row (alert.after)`
        : `not firing; ${plural(policy.after, 'bad run')} in a row would tell ${receivers || nobody}`,
      ...(quiet ? [`an alert would be held back now: ${printable(quiet)}`] : []),
    ];
  }
  const good = `${alert.severity === 'critical' ? calm : passes} of ${plural(policy.recoverAfter, 'good run')} to resolve`;
  const told = alert.toldAs ? `sent to ${listed(alert.told, 'and') || nobody}` : 'not sent yet';
  return [
    `firing as ${alert.severity} since ${rfc3339(alert.since)}, ${told}; ${good}`,
    ...(alert.held ? [`${alert.toldAs ? 'its next message' : 'it'} is held back: ${alert.held.why}`] : []),
    ...followUp(alert, subject),
  ];
}

function followUp(
  { ack, told, toldAs, isEscalated, firstSentAt = 0 }: OpenAlert,
  { task, settings }: Subject,
): string[] {
  if (ack) return [`acknowledged by ${ack.actor} at ${rfc3339(ack.at)}, so there is no reminder or escalation`];
  const [backup, { escalateAfter }] = [task.owner?.backup, alertPolicyOf(task)];
  if (toldAs !== 'critical' || backup === undefined || escalateAfter === Infinity) return [];
  if (isEscalated) return [`escalated to ${backup}`];
  const own = told.find((receiver) => has('escalates', receiver, settings));
  if (own !== undefined) return [`escalation is left to ${own}, unless that refuses the alert`];
  return [`it goes to ${backup} at ${rfc3339(firstSentAt + escalateAfter)}, unless it is acknowledged`];
}
