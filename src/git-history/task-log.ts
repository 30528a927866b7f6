import { idsIn, type TaskDiff } from '../config/diff.ts';
import { SETTINGS_FILE } from '../config/files.ts';
import { hasErrors } from '../config/finding.ts';
import type { LoadedTask } from '../config/load-tasks.ts';
import type { LoadedConfig } from '../config/loader.ts';
import { scriptsIn } from '../config/scripts.ts';
import { byId, renamesIn, settingsChanges, taskChanges } from '../plan/changes.ts';
import type { Plan } from '../plan/plan.ts';
import { readBlobs } from '../source/git.ts';
import { configCommits, FIRST_PARENT, type ConfigCommit } from './commits.ts';
import { lastValid, type ConfigHistory } from './last-valid.ts';

export interface LogEntry
  extends Omit<ConfigCommit, 'parents' | 'files'>, TaskDiff, Pick<Plan, 'renamed' | 'settings'> {
  /** The valid revision that it is compared with. */
  base: string | null;
}

/** A stretch of history to look through. */
export interface Stretch {
  commits: ConfigCommit[];
  scripts: string[];
  /** A merge is credited with all that it brings. */
  isFirstParent: boolean;
  /** More commits follow, so the last of these is a step whatever its files hold. */
  goesOn?: boolean;
}

/** A commit that was looked into. A later search may start after it, with the ids as they are now, and miss nothing. */
export interface LogStep {
  commit: string;
  entry: LogEntry | undefined;
}

const COMMITS_PER_READ = 100;

/**
 * What commits changed, newest first, on the resolved tasks: through templates, and whatever file a task was in. An
 * invalid commit never ran, so its changes are put down to the commit that made the config valid again.
 */
export async function* taskLog(
  history: ConfigHistory,
  id: string | undefined,
  selection = ['HEAD'],
): AsyncGenerator<LogEntry> {
  const ids = id === undefined ? undefined : new Set([id]);
  const scripts = await scriptsAtHead(history);
  const commits = await configCommits(history.directory, history.prefix, selection, scripts);
  const stretch = { commits, scripts, isFirstParent: selection.includes(FIRST_PARENT) };
  for await (const { entry } of logSteps(history, ids, stretch)) if (entry) yield entry;
}

/** The work of {@link taskLog}, for a caller that may have to stop halfway. It adds the task's other ids to `ids`. */
export async function* logSteps(
  history: ConfigHistory,
  ids: Set<string> | undefined,
  stretch: Stretch,
): AsyncGenerator<LogStep> {
  const { commits, isFirstParent } = stretch;
  let memo: { commit: string; config: LoadedConfig } | undefined;
  const configAt = async (commit: string): Promise<LoadedConfig> => {
    if (memo?.commit !== commit) memo = { commit, config: await history.at(commit) };
    return memo.config;
  };
  const memoised = { directory: history.directory, prefix: history.prefix, at: configAt };

  // The commit that mends an invalid one need not touch the task's file, so it is looked for from there.
  const children = new Map(
    commits.flatMap((each) => each.parents.slice(0, 1).map((parent) => [parent, each] as const)),
  );
  const seen = new Set<string>();
  const entryFor = async (candidate: ConfigCommit): Promise<LogEntry | undefined> => {
    let current: ConfigCommit | undefined = candidate;
    while (current && !seen.has(current.commit) && hasErrors((await configAt(current.commit)).findings)) {
      seen.add(current.commit);
      current = children.get(current.commit);
    }
    if (!current || seen.has(current.commit)) return undefined;
    seen.add(current.commit);

    const { parents, files: _files, ...about } = current;
    const config = await configAt(current.commit);
    const chosen = ({ tasks }: LoadedConfig): LoadedTask[] => (ids ? tasks.filter((task) => ids.has(task.id)) : tasks);
    for (const { spec } of chosen(config)) for (const former of spec.previousIds ?? []) ids?.add(former);
    const others: LoadedConfig[] = [];
    for (const parent of isFirstParent ? [] : parents.slice(1)) others.push(await configAt(parent));
    const base = await lastValid(memoised, parents[0]);
    // The revert of a rename names no former id: the task that it removes does.
    for (const { spec } of base?.config.tasks ?? [])
      if (spec.previousIds?.some((former) => ids?.has(former)) && !config.tasks.some((task) => task.id === spec.id))
        ids?.add(spec.id);

    // A merge is credited only with what differs from all its parents: the rest has a commit of its own.
    const fromOthers = others.map((other) => new Set(idsIn(taskChanges(chosen(other), chosen(config)))));
    const isOwn = (task: LoadedTask): boolean => fromOthers.every((differing) => differing.has(task.id));
    const changes = changesOf(base ? chosen(base.config).filter(isOwn) : [], chosen(config).filter(isOwn));
    const settings =
      ids || others.length > 0 ? [] : settingsChanges(base?.config.settings.settings ?? {}, config.settings.settings);
    const isChange = idsIn(changes).length + changes.renamed.length + settings.length > 0;
    return isChange ? { ...about, base: base?.commit ?? null, ...changes, settings } : undefined;
  };
  for await (const candidate of mentioning(history.directory, stretch, ids))
    yield { commit: candidate.commit, entry: await entryFor(candidate) };
}

export async function scriptsAtHead(history: ConfigHistory): Promise<string[]> {
  return [...scriptsIn(await history.at('HEAD')).keys()];
}

export function changesOf(before: LoadedTask[], after: LoadedTask[]): TaskDiff & Pick<Plan, 'renamed'> {
  const diff = taskChanges(before, after);
  return { ...diff, renamed: renamesIn(diff, byId(before), byId(after)) };
}

/** Passes over commits whose files cannot hold any of the ids. The set may grow while this runs. */
async function* mentioning(
  directory: string,
  { commits, scripts, goesOn }: Stretch,
  ids: ReadonlySet<string> | undefined,
): AsyncGenerator<ConfigCommit> {
  if (!ids) return yield* commits;
  for (let i = 0; i < commits.length; i += COMMITS_PER_READ) {
    const some = commits.slice(i, i + COMMITS_PER_READ);
    const blobs = [...new Set(some.flatMap(({ files }) => files.flatMap((file) => file.blobs)))];
    const texts = new Map((await readBlobs(directory, blobs)).map((bytes, at) => [blobs[at], bytes.toString()]));
    const mayHold = (text = ''): boolean => [...ids].some((id) => text.includes(id)) || /\bid"?: .*\$\{\{/.test(text);
    for (const commit of some) {
      if (
        (goesOn && commit === commits.at(-1)) ||
        commit.files.some(
          ({ path, blobs: own }) =>
            path === SETTINGS_FILE || scripts.includes(path) || own.some((blob) => mayHold(texts.get(blob))),
        )
      )
        yield commit;
    }
  }
}
