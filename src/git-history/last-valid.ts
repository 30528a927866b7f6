import { hasErrors } from '../config/finding.ts';
import type { LoadedConfig } from '../config/loader.ts';
import { objectOf } from '../source/revisions.ts';
import { latestConfigCommits } from './commits.ts';

export interface ConfigHistory {
  directory: string;
  prefix: string;
  at(revision: string): Promise<LoadedConfig>;
}

export interface ValidRevision {
  commit: string;
  config: LoadedConfig;
}

const MOST_INVALID_IN_A_ROW = 200;

/** What a runtime runs with this commit at the head: the commit itself, or the nearest valid one before it. */
export async function lastValid(history: ConfigHistory, start: string | undefined): Promise<ValidRevision | undefined> {
  const { directory: repository, prefix } = history;
  let commit = start;
  for (let i = 0; commit && i < MOST_INVALID_IN_A_ROW; i++) {
    const config = await history.at(commit);
    if (!hasErrors(config.findings)) return { commit, config };
    const [change] = await latestConfigCommits({ kind: 'commit', repository, prefix, commit }, 1);
    commit = change && (await objectOf(repository, `${change.commit}^`, 'commit'));
  }
  return undefined;
}
