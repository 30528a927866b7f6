import { Answers } from '../engine/revisions/answers.ts';
import type { CommitSnapshot } from '../source/source.ts';
import type { Parts } from './parts.ts';

export interface BranchHead {
  head: CommitSnapshot;
  /** The programs that the applied revision runs. */
  scripts: string[];
}

/** Gives the head as the reconciler last saw it, and asks git only when that has moved. Undefined with no git to read. */
export function branchHeadOf({ source, reconciler, engine }: Parts): () => Promise<BranchHead | undefined> {
  const answers = new Answers<BranchHead>(1);
  const look = async (name: string): Promise<BranchHead> => {
    const head = (await source.find?.(name)) ?? (await source.find?.('HEAD'));
    if (!head) throw new Error('the branch cannot be read');
    const scripts = engine.roster.tasks().flatMap(({ spec }) => Object.keys(spec.scripts ?? {}));
    return { head, scripts: [...new Set(scripts)] };
  };
  return async () => {
    const { desired, applied } = reconciler.status;
    if (!source.find) return undefined;
    return answers.to([desired, applied?.sequence], () => look(desired ?? 'HEAD')).catch(() => undefined);
  };
}
