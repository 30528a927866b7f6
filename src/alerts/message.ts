export type Severity = 'critical' | 'warning';

/** How an alert ended. Only `recovered` says that the target is well. `eased` ends a page when only a warning is left. */
export type Resolution = 'recovered' | 'removed' | 'disabled' | 'expired' | 'fallback' | 'eased' | 'drill';

export interface Alert {
  /** For a worker's monitor it reads `worker:NAME`, which no task's id can. */
  task: string;
  /** The built-in monitor that raised it. Such an alert says nothing of the task's health, not even as it ends. */
  monitor?: string;
  /** The worker that the monitor watches, if it watches no task. */
  worker?: string;
  /** The same in the firing and the resolved messages of one alert, also when its severity changes. */
  key: string;
  name: string;
  severity: Severity;
  status: 'firing' | 'resolved';
  /** One line for people: "CRITICAL: Shop is down: status is 503". It holds the reason. */
  summary: string;
  /** What failed, with the target's own text in it; or how it ended, and after how long. */
  reason: string;
  /** When the trouble began, RFC 3339. */
  since: string;
  commit: string | null;
  resolution?: Resolution;
  resolvedAt?: string;
  /** Why a firing alert that was sent before is sent again. */
  repeat?: 'reminder' | 'escalation' | 'refresh';
  owner?: string | undefined;
  runbook?: string | undefined;
  /** Where to look. */
  link?: string | undefined;
  tags?: Record<string, string> | undefined;
  /** The commit that changed the task just before it broke. */
  change?: { commit: string; author: string; at: string } | undefined;
  /** The tasks that depend on it, and whose own alerts it holds back. */
  affects?: string[] | undefined;
  /** The receiver has heard of it in digests alone. */
  inDigest?: true;
  /** The id of the drill that caused it. */
  drill?: string | undefined;
}

/** What a channel delivers. The id stays the same when a delivery is retried. */
export interface Message {
  id: string;
  kind: 'alert' | 'digest' | 'notice';
  /** One line: the summary of a single alert, the counts of several, or the whole of a notice. */
  text: string;
  /** The most urgent first, except that those of one task are in the order in which they happened. */
  alerts: Alert[];
  /**
   * For a digest: the same key throughout a storm, and how many of its alerts still fire. The last says 0. A new storm
   * takes over what is left of the one that it `replaces`.
   */
  storm?: { key: string; firing: number; replaces?: string | undefined };
  /** A drill's alerts never share a message with real ones. */
  drill?: string | undefined;
}

export const DRILL_LABEL = '[DRILL]';
