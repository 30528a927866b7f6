/** Works out what a rollback would change, and checks the result, before anything is written. */
import { idsIn } from '../config/diff.ts';
import type { ConfigFile } from '../config/files.ts';
import { findingText, hasErrors } from '../config/finding.ts';
import type { LoadedConfig } from '../config/loader.ts';
import { scriptsIn, type ScriptFile, type ScriptReader } from '../config/scripts.ts';
import { taskChanges } from '../plan/changes.ts';
import { blobId } from '../source/read-directory.ts';
import { UsageError } from '../text/errors.ts';
import { shortCommit, someOf } from '../text/words.ts';
import type { ConfigHistory } from './last-valid.ts';
import { waysToRestore } from './restore-task.ts';

export interface Workbench extends ConfigHistory {
  filesAt(revision: string): Promise<ConfigFile[]>;
  scriptsAt(revision: string): ScriptReader;
  load(files: readonly ConfigFile[], scripts: ScriptReader): Promise<LoadedConfig>;
}

export interface Rollback {
  before: LoadedConfig;
  after: LoadedConfig;
  /** What to write, by path. Null deletes. */
  changes: Map<string, Uint8Array | null>;
}

const blobOf = (file: ConfigFile | undefined): string | undefined =>
  file && 'blob' in file ? file.blob : file?.refused;
const bytesOf = (file: ConfigFile | undefined): Uint8Array | undefined =>
  file && 'bytes' in file ? file.bytes : undefined;

export async function rollbackAll(bench: Workbench, target: string): Promise<Rollback> {
  const [current, files] = [await bench.filesAt('HEAD'), await bench.filesAt(target)];
  if (files.length === 0)
    throw new UsageError(`${shortCommit(target)} has no config here, so going back to it would delete all of it`);
  const [before, after] = [
    await bench.load(current, bench.scriptsAt('HEAD')),
    await bench.load(files, bench.scriptsAt(target)),
  ];
  const scripts = await scriptsToRestore(bench, after.tasks);
  return { before, after, changes: changesBetween(current, [...files, ...scripts]) };
}

export async function rollbackTask(bench: Workbench, target: string, id: string): Promise<Rollback> {
  const [current, earlier] = [await bench.filesAt('HEAD'), await bench.at(target)];
  const atHead = bench.scriptsAt('HEAD');
  const before = await bench.load(current, atHead);
  for (const [config, name] of [
    [before, 'HEAD'],
    [earlier, shortCommit(target)],
  ] as const) {
    const [first] = config.findings;
    if (first)
      throw new UsageError(`${name} is not valid, so one task cannot be told from the rest: ${findingText(first)}`);
  }
  const now =
    before.tasks.find((task) => task.id === id) ?? before.tasks.find(({ spec }) => spec.previousIds?.includes(id));
  const old =
    earlier.tasks.find((task) => task.id === id) ??
    earlier.tasks.find((task) => now?.spec.previousIds?.includes(task.id));
  if (!now && !old) throw new UsageError(`neither HEAD nor ${shortCommit(target)} has a task with the id ${id}`);
  if (isSame(now ? [now] : [], old ? [old] : [])) return { before, after: before, changes: new Map() };

  const wanted = [...before.tasks.filter((task) => task !== now), ...(old ? [old] : [])];
  const byPath = new Map(current.map((file) => [file.path, file]));
  const oldFile = bytesOf(byPath.get(old?.file ?? ''));
  const versions = {
    now,
    old,
    oldFileNow: oldFile && new TextDecoder().decode(oldFile).replace(/\r\n?/g, '\n'),
    defaults: before.settings.defaults?.value,
  };
  const scripts = await scriptsToRestore(bench, old ? [old] : []);
  const restored: ScriptReader = {
    read: async (paths) => [...(await atHead.read(paths)), ...scripts.filter(({ path }) => paths.includes(path))],
    list: async (path) => [
      ...(await atHead.list(path)),
      ...scripts.map((file) => file.path).filter((each) => `${each}/`.startsWith(`${path}/`)),
    ],
  };
  let obstacle = '';
  for (const edits of waysToRestore(versions)) {
    const written = [...edits].flatMap(([path, text]) =>
      text === null ? [] : fileOf(path, text, bytesOf(byPath.get(path))),
    );
    const files = [...current.filter(({ path }) => !edits.has(path)), ...written];
    const after = await bench.load(files, restored);
    const others = idsIn(taskChanges(wanted, after.tasks)).filter((each) => each !== (old?.id ?? id));
    if (!hasErrors(after.findings) && isSame(wanted, after.tasks))
      return { before, after, changes: changesBetween(current, [...files, ...scripts]) };
    obstacle = after.findings[0]
      ? findingText(after.findings[0])
      : `it shares its text${scripts.length > 0 ? ' or a script' : ''} with ${someOf(others)}`;
  }
  throw new UsageError(
    `${id} cannot be rolled back alone: ${obstacle}. Roll the whole config back, or edit it by hand`,
  );
}

/** The scripts of these tasks that HEAD has changed or lacks. */
async function scriptsToRestore(bench: Workbench, tasks: LoadedConfig['tasks']): Promise<ScriptFile[]> {
  const wanted = scriptsIn({ tasks });
  if (wanted.size === 0) return [];
  const now = new Map((await bench.scriptsAt('HEAD').read([...wanted.keys()])).map(({ path, blob }) => [path, blob]));
  return [...wanted].flatMap(([path, { blob, base64 }]) =>
    now.get(path) === blob ? [] : { path, blob, bytes: Buffer.from(base64, 'base64') },
  );
}

function isSame(a: LoadedConfig['tasks'], b: LoadedConfig['tasks']): boolean {
  return idsIn(taskChanges(a, b)).length === 0;
}

/** With the line endings and the byte order mark of the file that it replaces. */
function fileOf(path: string, text: string, replaced: Uint8Array = Buffer.alloc(0)): ConfigFile {
  const old = Buffer.from(replaced).toString();
  const bytes = Buffer.from(
    (old.startsWith('\uFEFF') ? '\uFEFF' : '') + (old.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text),
  );
  return { path, blob: blobId(bytes), bytes };
}

function changesBetween(before: ConfigFile[], after: ConfigFile[]): Rollback['changes'] {
  const [was, is] = [new Map(before.map((file) => [file.path, file])), new Map(after.map((file) => [file.path, file]))];
  const paths = [...new Set([...was.keys(), ...is.keys()])].filter(
    (path) => blobOf(was.get(path)) !== blobOf(is.get(path)),
  );
  return new Map(paths.map((path) => [path, bytesOf(is.get(path)) ?? null]));
}
