import { crossCheck } from './cross-checks.ts';
import { MISNAMED_SETTINGS_FILE, SETTINGS_FILE, type ConfigFile } from './files.ts';
import { tidyFindings, type Finding } from './finding.ts';
import type { Layers } from './layer.ts';
import { LARGEST_EXPANDED_CONFIG, MOST_TASKS } from './limits.ts';
import { loadSettings, noSettings, type LoadedSettings } from './load-settings.ts';
import { loadTasks, NO_ID, type LoadedTask, type TaskFile, type Usage } from './load-tasks.ts';
import { readFile, type ReadFile } from './read-file.ts';
import { SourceText } from './source-text.ts';

export interface LoadedConfig {
  settings: LoadedSettings;
  tasks: LoadedTask[];
  findings: Finding[];
}

interface Cached<T> {
  blob: string;
  /** The settings that it was resolved with. */
  settings?: LoadedSettings;
  result: T;
}

const NO_SETTINGS = noSettings(true);

/**
 * Turns the files of a revision into tasks and findings. `validate` and the runtime both go through here. It keeps the
 * last revision's work, so that loading the next costs only what changed.
 */
export class ConfigLoader {
  #blobs: ReadonlyMap<string, ReadFile>;
  #settings: Cached<LoadedSettings> | undefined;
  #taskFiles = new Map<string, Cached<TaskFile>>();
  #leftOut: Layers | undefined;

  /** `parsed` holds files that were read before, by blob id. */
  constructor(parsed: ReadonlyMap<string, ReadFile> = new Map()) {
    this.#blobs = parsed;
  }

  /** The files of the last load, by blob id. */
  get parsed(): ReadonlyMap<string, ReadFile> {
    return this.#blobs;
  }

  /** A loader that starts from this one's work and leaves it as it is. It passes over the tasks with these layers. */
  fork(leftOut?: Layers): ConfigLoader {
    const fork = new ConfigLoader(this.#blobs);
    [fork.#settings, fork.#taskFiles, fork.#leftOut] = [this.#settings, this.#taskFiles, leftOut];
    return fork;
  }

  /** Whether the next {@link load} can do without this blob's bytes. */
  has(blob: string): boolean {
    return this.#blobs.has(blob);
  }

  load(files: readonly ConfigFile[]): LoadedConfig {
    const blobs = new Map<string, ReadFile>();
    const readable: { path: string; blob: string; read: ReadFile }[] = [];
    const refusals: Finding[] = [];
    for (const file of files.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
      if ('refused' in file || file.path === MISNAMED_SETTINGS_FILE) {
        const message = 'refused' in file ? file.refused : `the settings file must be named ${SETTINGS_FILE}`;
        refusals.push({ rule: 'config/file', severity: 'error', message, file: file.path, line: 1, column: 1 });
        continue;
      }
      const read = this.#blobs.get(file.blob) ?? blobs.get(file.blob) ?? (file.bytes && readFile(file.bytes));
      if (!read) throw new Error(`${file.path} came without its bytes`);
      blobs.set(file.blob, read);
      readable.push({ path: file.path, blob: file.blob, read });
    }
    this.#blobs = blobs;

    const settingsFile = readable.find(({ path }) => path === SETTINGS_FILE);
    const isRefused = refusals.some(({ file }) => file === SETTINGS_FILE || file === MISNAMED_SETTINGS_FILE);
    const settings = settingsFile
      ? this.#loadSettings(settingsFile.blob, settingsFile.read)
      : isRefused
        ? noSettings(false)
        : NO_SETTINGS;

    const taskFiles = new Map<string, Cached<TaskFile>>();
    const used: Usage = { tasks: 0, weight: 0 };
    const results: TaskFile[] = [];
    for (const { path, blob, read } of readable) {
      if (path === SETTINGS_FILE) continue;
      const result = this.#cachedTasks(path, blob, settings, used) ?? loadTaskFile(path, read, settings, used);
      results.push(result);
      if (result.isCutShort) break;
      taskFiles.set(path, { blob, settings, result });
      used.tasks += result.tasks;
      used.weight += result.weight;
    }
    this.#taskFiles = taskFiles;

    const tasks = results.flatMap((result) => result.loaded).filter(({ layers }) => layers !== this.#leftOut);
    const findings = [...refusals, ...results.flatMap((result) => result.findings), ...settings.findings];
    const isWhole = !findings.some(({ rule }) => HIDES_TASKS.has(rule)) && tasks.every(({ id }) => id !== NO_ID);
    return { settings, tasks, findings: tidyFindings([...findings, ...crossCheck(tasks, settings, isWhole)]) };
  }

  #loadSettings(blob: string, read: ReadFile): LoadedSettings {
    if (this.#settings?.blob === blob) return this.#settings.result;
    const source = new SourceText(SETTINGS_FILE, read.text);
    const result = withSyntaxFindings(loadSettings(source, read.parsed), source, read);
    this.#settings = { blob, result };
    return result;
  }

  #cachedTasks(path: string, blob: string, settings: LoadedSettings, used: Usage): TaskFile | undefined {
    const cached = this.#taskFiles.get(path);
    if (cached?.blob !== blob || cached.settings !== settings) return undefined;
    const fits =
      used.tasks + cached.result.tasks <= MOST_TASKS && used.weight + cached.result.weight <= LARGEST_EXPANDED_CONFIG;
    return fits ? cached.result : undefined;
  }
}

const HIDES_TASKS = new Set(['config/file', 'config/encoding', 'config/syntax', 'config/limit']);

function loadTaskFile(path: string, read: ReadFile, settings: LoadedSettings, used: Usage): TaskFile {
  const source = new SourceText(path, read.text);
  return withSyntaxFindings(loadTasks(source, read.parsed.entries, settings, used), source, read);
}

/** On a line with a syntax fault, that fault is the only thing worth saying. */
function withSyntaxFindings<T extends { findings: Finding[] }>(result: T, source: SourceText, { parsed }: ReadFile): T {
  const syntax = parsed.faults.map(({ rule = 'config/syntax', message, help, offset }): Finding => {
    const { source: line, ...place } = source.placeOf(offset);
    return { rule, severity: 'error', message, ...place, help, source: line };
  });
  const lines = new Set(syntax.map(({ line }) => line));
  return {
    ...result,
    findings: [...syntax, ...result.findings.filter(({ file, line }) => file !== source.file || !lines.has(line))],
  };
}
