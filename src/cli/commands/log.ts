import { subjectOf } from '../../git-history/commits.ts';
import { taskLog, type LogEntry } from '../../git-history/task-log.ts';
import { gitAnswer } from '../../source/git.ts';
import { resolveRevision } from '../../source/revisions.ts';
import { UsageError } from '../../text/errors.ts';
import { noSuchTask } from '../../text/suggest.ts';
import { printable, shortCommit, someOf } from '../../text/words.ts';
import type { CommonOptions } from '../options.ts';
import { colors, print, printJson } from '../output.ts';
import { changeLines, fieldLines } from '../plan-report.ts';
import { Workspace } from '../workspace.ts';

export default async function log(
  { directory, format, limit }: CommonOptions & { limit: number },
  id: string | undefined,
): Promise<number> {
  const workspace = new Workspace(directory);
  await resolveRevision(workspace.directory, 'HEAD');
  if ((await gitAnswer(workspace.directory, ['rev-parse', '--is-shallow-repository'])) === 'true')
    console.error('note: this clone is shallow, so its oldest commit stands for all before it');
  const items: LogEntry[] = [];
  for await (const entry of taskLog(workspace, id)) {
    if (format === 'text') print(entryText(entry), '');
    if (items.push(entry) === limit) break;
  }
  if (id !== undefined && items.length === 0)
    throw new UsageError(
      noSuchTask(
        id,
        (await workspace.at('HEAD')).tasks.map((task) => task.id),
      ),
    );
  if (items.length === 0) throw new UsageError(`no commit has a valid config in ${workspace.directory}`);
  if (format === 'json') printJson({ items });
  return 0;
}

function entryText(entry: LogEntry): string {
  const { commit, time, author, settings, renamed } = entry;
  const joined = new Set(renamed.flatMap(({ from, to }) => [from, to]));
  const listing = (sign: string, ids: string[]): string[] => (ids.length > 0 ? [`${sign} ${someOf(ids, 20)}`] : []);
  return [
    `${colors.yellow(shortCommit(commit))} ${time} ${printable(`${author.name} <${author.email}>`)}`,
    colors.bold(printable(subjectOf(entry))),
    ...listing(
      '+',
      entry.added.filter((id) => !joined.has(id)),
    ),
    ...listing(
      '-',
      entry.removed.filter((id) => !joined.has(id)),
    ),
    ...changeLines(entry),
    ...(settings.length > 0 ? ['~ settings', ...fieldLines(settings)] : []),
  ].join('\n');
}
