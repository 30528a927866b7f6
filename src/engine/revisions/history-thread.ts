/** Reads past revisions, apart from the load thread: a new commit never waits for somebody's look at an old one. */
import { LRUCache } from 'lru-cache';
import { hasErrors, type Finding } from '../../config/finding.ts';
import { Layer } from '../../config/layer.ts';
import { noSettings } from '../../config/load-settings.ts';
import { ConfigLoader, type LoadedConfig } from '../../config/loader.ts';
import { specOf, type Revision } from '../../config/revision.ts';
import { SourceText } from '../../config/source-text.ts';
import { withHeads, type BranchCommit } from '../../git-history/branch.ts';
import { latestConfigCommits } from '../../git-history/commits.ts';
import { lastValid, type ConfigHistory } from '../../git-history/last-valid.ts';
import { changesOf, logSteps } from '../../git-history/task-log.ts';
import { validateFiles } from '../../lint/validate.ts';
import { settingsChanges } from '../../plan/changes.ts';
import { cutChanges, cutFindings, cutPlan, DETAIL, SUMMARY, type CutChanges, type CutPlan } from '../../plan/cut.ts';
import { planOf } from '../../plan/plan.ts';
import { readCommit } from '../../source/read-commit.ts';
import { scriptsOf } from '../../source/read-scripts.ts';
import { objectOf } from '../../source/revisions.ts';
import type { CommitSnapshot } from '../../source/source.ts';
import type { Cut } from '../../text/cut.ts';
import { serveParent } from '../../threads/thread.ts';
import { enforcedErrors } from './compliance.ts';

export interface Summary {
  /** The valid commit that it is compared with. */
  base: string | null;
  /** Why it is not valid. */
  findings: Cut<Finding>;
  /** Null when it is not valid. */
  changes: CutChanges | null;
}

export interface BranchQuery {
  start: CommitSnapshot;
  limit: number;
  /** A commit to one of these files changes the config too. */
  scripts: string[];
}

export interface BranchPage {
  commits: (BranchCommit & { summary?: Summary })[];
  /** The commit after which the next page starts, and all ids that the task is known by so far. */
  next: { after: string; ids: string[] } | null;
}

/** A commit, or a revision from the store. */
export type Side = CommitSnapshot | Revision;

export interface HistoryApi {
  commits(query: BranchQuery): Promise<BranchPage>;
  /** The commits that changed a task, with what they did to it. After `withinMs` it gives what it has. */
  taskCommits(query: BranchQuery, ids: string[], withinMs: number): Promise<BranchPage>;
  summary(commit: CommitSnapshot): Promise<Summary>;
  /** Tasks that are the same in both may be left out. */
  storedSummary(before: Revision, after: Revision): Summary;
  /** `standIn` is the last valid commit before a base that is not valid. */
  plan(base: Side, head: Side): Promise<{ plan: CutPlan; standIn: string | undefined }>;
}

const COMMITS_PER_SEARCH = 1000;
const NO_FINDINGS = cutFindings([], SUMMARY);

/** It holds one revision's files at a time, so calls must not overlap. */
const loader = new ConfigLoader();
/** A commit's base is the next commit to be asked about. */
const configs = new LRUCache<string, LoadedConfig>({ max: 2 });

serveParent<HistoryApi>({
  async commits({ start, limit, scripts }) {
    const found = await latestConfigCommits(start, limit + 1, scripts);
    const commits = await withHeads(start, found.slice(0, limit));
    const after = found.length > limit ? commits.at(-1)?.commit : undefined;
    return { commits, next: after === undefined ? null : { after, ids: [] } };
  },

  async taskCommits({ start, limit, scripts }, known, withinMs) {
    const [ids, deadline] = [new Set(known), performance.now() + withinMs];
    const commits = await latestConfigCommits(start, COMMITS_PER_SEARCH, scripts);
    const goesOn = commits.length === COMMITS_PER_SEARCH;
    const stretch = { commits, scripts, isFirstParent: true, goesOn };
    const summaries = new Map<string, Summary>();
    let after = goesOn ? commits.at(-1)?.commit : undefined;
    for await (const { commit, entry } of logSteps(historyOf(start), ids, stretch)) {
      if (entry)
        summaries.set(entry.commit, { base: entry.base, findings: NO_FINDINGS, changes: cutChanges(entry, DETAIL) });
      if (commit === commits.at(-1)?.commit || (summaries.size < limit && performance.now() < deadline)) continue;
      after = commit;
      break;
    }
    const passed = commits.slice(0, commits.findLastIndex(({ commit }) => summaries.has(commit)) + 1);
    const changing = (await withHeads(start, passed)).flatMap((each) => {
      const summary = summaries.get(each.commit);
      return summary ? { ...each, summary } : [];
    });
    return { commits: changing, next: after === undefined ? null : { after, ids: [...ids] } };
  },

  async summary(snapshot) {
    const config = await configOf(snapshot);
    if (hasErrors(config.findings))
      return { base: null, findings: cutFindings(config.findings, SUMMARY), changes: null };
    const parent = await objectOf(snapshot.repository, `${snapshot.commit}^`, 'commit');
    const base = await lastValid(historyOf(snapshot), parent);
    return summaryOf(base?.config ?? storedConfig({ settings: {}, tasks: [] }), config, base?.commit);
  },

  storedSummary: (before, after) => summaryOf(storedConfig(before), storedConfig(after)),

  async plan(base, head) {
    const [before, after] = [await configOf(base), await configOf(head)];
    const standIn =
      'commit' in base && hasErrors(before.findings) ? await lastValid(historyOf(base), base.commit) : undefined;
    const { plan } = planOf(standIn?.config ?? before, after);
    const enforced = 'commit' in head ? (enforcedErrors(after, Date.now())?.findings ?? []) : [];
    return { plan: cutPlan({ ...plan, findings: [...enforced, ...plan.findings] }), standIn: standIn?.commit };
  },
});

function summaryOf(before: LoadedConfig, after: LoadedConfig, base: string | null = null): Summary {
  const settings = settingsChanges(before.settings.settings, after.settings.settings);
  const changes = cutChanges({ ...changesOf(before.tasks, after.tasks), settings }, SUMMARY);
  return { base, findings: NO_FINDINGS, changes };
}

function historyOf(snapshot: CommitSnapshot): ConfigHistory {
  return { directory: snapshot.repository, prefix: snapshot.prefix, at: (commit) => configOf({ ...snapshot, commit }) };
}

async function configOf(side: Side): Promise<LoadedConfig> {
  if (!('commit' in side)) return storedConfig(side);
  const config =
    configs.get(side.commit) ??
    (await validateFiles(loader, await readCommit(side, (blob) => loader.has(blob)), scriptsOf(side)));
  configs.set(side.commit, config);
  return config;
}

/** The text of its files is gone, so a finding names a file but no line of it. */
function storedConfig({ settings, tasks }: Revision): LoadedConfig {
  return {
    settings: { ...noSettings(true), settings },
    tasks: tasks.map((task) => {
      const layer = new Layer({}, new SourceText(task.file, ''), [0, 0]);
      return { id: task.id, file: task.file, spec: specOf(task), isValid: true, layers: [layer], templates: [] };
    }),
    findings: [],
  };
}
