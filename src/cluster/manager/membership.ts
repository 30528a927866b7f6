/** Who is in the cluster, as the manager has it. */
import type { Hello } from '../letters.ts';

export interface Member extends Hello {
  name: string;
  process: string;
  /** One that is `leaving` still runs what it has, and is given no more. */
  state: 'active' | 'leaving' | 'left' | 'lost';
  /** When it came to that state. */
  since: number;
}

export interface Rebalance {
  generation: number;
  /** What set it off, and what came while it was under way. */
  reasons: string[];
  /** The groups that it touches. */
  groups: string[];
  startedAt: number;
  moved: number;
  /** Undefined until it ends. */
  ms?: number;
}

/** What one manager leaves for the next. */
export interface CrewFacts {
  members: Member[];
  generation: number;
  /** By group. */
  generations: Record<string, number>;
  /** Newest first. Only the first can be under way. */
  rebalances: Rebalance[];
}

export function isPresent({ state }: Pick<Member, 'state'>): boolean {
  return state === 'active' || state === 'leaving';
}
