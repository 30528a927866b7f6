import { hasErrors } from '../config/finding.ts';
import type { LoadedConfig } from '../config/loader.ts';
import { lastValid } from '../git-history/last-valid.ts';
import { objectOf } from '../source/revisions.ts';
import { printable, shortCommit } from '../text/words.ts';
import type { Workspace } from './workspace.ts';

/** What a plan starts from. No runtime applies an invalid revision, so the one that it keeps running stands in. */
export async function runningBase(workspace: Workspace, revision: string, config: LoadedConfig): Promise<LoadedConfig> {
  if (!hasErrors(config.findings)) return config;
  const running = await lastValid(workspace, await objectOf(workspace.directory, revision, 'commit'));
  const consequence = running
    ? `the plan starts from ${shortCommit(running.commit)}, the last revision that is`
    : 'the plan may be incomplete';
  console.error(`note: ${printable(revision)} is not valid, so ${consequence}`);
  return running?.config ?? config;
}
