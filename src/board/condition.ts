import type { Health } from '../alerts/state.ts';
import type { Pause, TargetState } from '../engine/task.ts';

/** A task's state and health in one word, the worst first. */
export const CONDITIONS = ['down', 'broken', 'stale', 'degraded', 'paused', 'unknown', 'up', 'disabled'] as const;

export type Condition = (typeof CONDITIONS)[number];

export type Counts = Record<Condition, number>;

export interface Signs {
  targetState: TargetState;
  health: Health;
  failures: number;
  pause?: Pick<Pause, 'by'> | null | undefined;
  fault?: object | null | undefined;
}

/** A task that the engine paused is still in trouble: only a person's pause says that somebody knows. */
export function conditionOf({ targetState, health, failures, pause, fault }: Signs): Condition {
  if (targetState === 'disabled' || targetState === 'deleted') return 'disabled';
  if (pause?.by === 'person') return 'paused';
  if (health === 'down') return 'down';
  return pause || fault || (health === 'unknown' && failures > 0) ? 'broken' : health;
}

export function isWrong(condition: Condition): boolean {
  return CONDITIONS.indexOf(condition) <= CONDITIONS.indexOf('degraded');
}

export function noCounts(): Counts {
  return { down: 0, broken: 0, stale: 0, degraded: 0, paused: 0, unknown: 0, up: 0, disabled: 0 };
}
