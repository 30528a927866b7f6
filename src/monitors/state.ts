import type { OpenAlert } from '../alerts/state.ts';
import type { MonitorName } from './schema.ts';

/** One monitor of one task or worker. There is none while it has nothing to tell or to remember. */
export interface MonitorState {
  alert?: OpenAlert | undefined;
  /** Since when it has seen nothing wrong. */
  wellSince?: number | undefined;
  /** For a monitor of events: how many there have been, with no calm between them. */
  count?: number | undefined;
  /** What it last saw had another cause, or fell in a pause. It must see more before it tells anyone. */
  isExcused?: boolean | undefined;
  /** For restarts: the most that the runtime can have been away, over all that are counted. */
  awayMs?: number | undefined;
  /** The jobs that its alert is about. */
  jobs?: string[] | undefined;
  /** Those who were told have yet to hear of one of them. */
  hasNews?: boolean | undefined;
  /** When its last firing message went, and when its last alert that was sent ended. */
  sentAt?: number | undefined;
  endedAt?: number | undefined;
  /** Alerts in a row that came soon after the one before. */
  relapses?: number | undefined;
}

/** A worker's are a stored fact. A task's are stored with its state, and so follow a rename. */
export type MonitorStates = Partial<Record<MonitorName, MonitorState>>;
