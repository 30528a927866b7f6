/** What workers and the manager tell each other. Nothing is asked and answered: each side says what it has done or wants. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Pending } from '../alerts/delivery.ts';
import type { Silence } from '../alerts/quiet.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { EngineEvent } from '../engine/events.ts';
import type { Signal } from '../engine/heartbeats/heartbeats.ts';
import type { Assignment, Claim, Handover } from '../engine/owners.ts';
import type { Run } from '../engine/run.ts';
import type { StoredState, TaskRecord } from '../engine/task.ts';
import { parseOwnJson } from '../schema/data.ts';

/** The manager's two addresses. What is only history waits at the second, so that a backlog delays no alert. */
export const MANAGER = 'manager';
export const BACKLOG = 'backlog';

/** What a worker must know of the config besides its tasks. */
export interface Brief {
  /** False before the first revision. */
  isApplied: boolean;
  commit: string | null;
  settings: Settings;
  silences: readonly Silence[];
  pingKeys: string[];
}

/** A task's counters and alert, as of a verdict. */
export interface Standing {
  state: StoredState;
  verdictAt: number;
}

/** A task as a worker holds it: enough to run it, and to alert on it alone. */
export interface Duty extends Standing, Pick<TaskRecord, 'file' | 'lineage' | 'changedAt'> {
  assignment: Assignment;
  /** The engine's execution, of which the assignment's is one start. */
  basis: string;
  /** When this worker was given it. */
  since: number;
}

export type Order =
  | { kind: 'brief'; brief: Brief }
  /** Follows a hello: it must drop every other task. */
  | { kind: 'keep'; ids: string[] }
  /** Only a grant gives it a task. A change is for one that it still has. */
  | { kind: 'grant' | 'change'; duties: Duty[] }
  | { kind: 'stop' | 'trigger'; ids: string[] }
  /** Let go of each between two runs. */
  | { kind: 'release'; ids: string[] }
  | { kind: 'standings'; standings: [id: string, standing: Standing][] }
  | { kind: 'sync'; generation: number }
  | { kind: 'switch'; name: 'log-level' | 'max-runs'; value: string | number }
  /** It has been given up for lost, and must say hello again. */
  | { kind: 'dismiss' };

export interface Hello {
  /** Its address from now on. Orders to an earlier one are void. */
  session: string;
  location: string;
  allowsExec: boolean;
}

/** What a worker decided while it alerted alone. */
export interface Handback {
  since: number;
  /** `knownKey` is of the alert that was open when it began. */
  tasks: (Standing & { id: string; basis: string; knownKey: string | undefined })[];
  unsent: Pending[];
}

export type Report =
  /** `succeeds` is a process that stopped in good order in an outage, and whose tasks this one has gone on with. */
  | ({ kind: 'hello'; succeeds?: string | undefined } & Hello)
  | { kind: 'leaving' | 'bye' }
  | { kind: 'runs'; runs: Run[] }
  | { kind: 'claims'; claims: Claim[] }
  | { kind: 'released'; tasks: (Handover & Pick<Duty, 'since'>)[] }
  /** They were never between two runs. */
  | { kind: 'kept'; ids: string[] }
  | { kind: 'synced'; generation: number }
  /** Its threads no longer run these. */
  | { kind: 'loss'; ids: string[]; reason: string }
  | { kind: 'bug'; stack: string }
  /** One that no manager answered. */
  | { kind: 'ping'; key: string; signal: Signal; at: number }
  | ({ kind: 'handback' } & Handback)
  /** It has alerted on these runs itself. */
  | { kind: 'past'; runs: Run[]; events: Omit<EngineEvent, 'sequence'>[] };

export interface Letter {
  worker: string;
  process: string;
  reports: Report[];
}

export function pack(content: object): Uint8Array {
  return deflateRawSync(JSON.stringify(content), { level: 1 });
}

/** `body` is what {@link pack} made of a `Content`. */
export function unpack<Content>(body: Uint8Array & { readonly of?: Content }): Content {
  return parseOwnJson<Content>(inflateRawSync(body).toString());
}
