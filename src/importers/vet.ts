/** Judges one part of a config as `validate` would, so that a bad check costs only itself. */
import { SETTINGS_FILE } from '../config/files.ts';
import { LimitError } from '../config/limits.ts';
import { ConfigLoader, type LoadedConfig } from '../config/loader.ts';
import { resolve } from '../config/resolve.ts';
import { Substitution } from '../config/substitute.ts';
import { shapeProblems, valueProblems } from '../config/task-checks.ts';
import { taskSchema, type TaskSpec } from '../config/task-schema.ts';
import { Validator } from '../config/validator.ts';
import type { NewFile } from '../init/new-files.ts';
import type { DataMap } from '../schema/data.ts';
import { Unsupported } from './importer.ts';

const validator = new Validator<Partial<TaskSpec>>({ ...taskSchema, required: [] }, []);

export function vetTask(task: DataMap, channels: ReadonlySet<string>): void {
  try {
    const { written, sound, problems } = resolve(task, validator, new Substitution({ vars: {} }));
    const names = { people: new Set<string>(), channels, receivers: channels };
    const [problem] = [...problems, ...shapeProblems(written), ...valueProblems({ ...sound, id: '' }, written, names)];
    if (problem) throw new Unsupported(problem.message);
  } catch (error) {
    throw error instanceof LimitError ? new Unsupported(error.message) : error;
  }
}

export function vetSettings(settings: DataMap): void {
  const [finding] = loadFiles([{ path: SETTINGS_FILE, text: JSON.stringify(settings) }]).findings;
  if (finding) throw new Unsupported(finding.message);
}

export function loadFiles(files: NewFile[]): LoadedConfig {
  return new ConfigLoader().load(files.map(({ path, text }) => ({ path, blob: path, bytes: Buffer.from(text) })));
}
