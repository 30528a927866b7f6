/** The config at one revision, read and resolved, as the thing that edits are made on. */
import { createHash } from 'node:crypto';
import type { ConfigFile } from '../config/files.ts';
import type { Layers } from '../config/layer.ts';
import type { LoadedTask } from '../config/load-tasks.ts';
import { ConfigLoader, type LoadedConfig } from '../config/loader.ts';
import { validateFiles } from '../lint/validate.ts';
import { readCommit } from '../source/read-commit.ts';
import { readDirectory } from '../source/read-directory.ts';
import { scriptsOf } from '../source/read-scripts.ts';
import type { Snapshot } from '../source/source.ts';
import { noSuchTask } from '../text/suggest.ts';
import { outlineOf, type Outline, type Slot } from './outline.ts';
import { EditRefusal } from './refusal.ts';
import { ownText } from './slot-text.ts';
import { plainText } from './splice.ts';

export interface Written {
  task: LoadedTask;
  slot: Slot;
  outline: Outline;
  /** The ids of all the tasks that the same text makes. */
  members: string[];
}

export class Checkout {
  readonly snapshot: Snapshot;
  /** By path, each with its bytes. */
  readonly files: ReadonlyMap<string, ConfigFile>;
  readonly config: LoadedConfig;
  readonly #loader: ConfigLoader;
  /** By blob id. */
  readonly #outlines = new Map<string, Outline>();
  readonly #tasks = new Map<string, LoadedTask>();
  readonly #members = new Map<Layers, string[]>();

  private constructor(snapshot: Snapshot, files: ConfigFile[], loader: ConfigLoader, config: LoadedConfig) {
    this.snapshot = snapshot;
    this.files = new Map(files.map((file) => [file.path, file]));
    this.config = config;
    this.#loader = loader;
    for (const task of config.tasks) {
      if (!this.#tasks.has(task.id)) this.#tasks.set(task.id, task);
      const members = this.#members.get(task.layers) ?? [];
      members.push(task.id);
      this.#members.set(task.layers, members);
    }
  }

  /** Whatever it shares with `near` is not read, parsed or resolved again. */
  static async of(snapshot: Snapshot, near?: Checkout): Promise<Checkout> {
    if (snapshot.kind === 'commit' && near?.commit === snapshot.commit) return near;
    const known = new Map(
      [...(near?.files.values() ?? [])].flatMap((file) => ('blob' in file ? [[file.blob, file.bytes] as const] : [])),
    );
    const read =
      snapshot.kind === 'commit'
        ? await readCommit(snapshot, (blob) => known.has(blob))
        : readDirectory(snapshot.directory);
    const files = read.map((file) => ('blob' in file ? { ...file, bytes: file.bytes ?? known.get(file.blob) } : file));
    const loader = near ? near.#loader.fork() : new ConfigLoader();
    const checkout = new Checkout(snapshot, files, loader, await validateFiles(loader, files, scriptsOf(snapshot)));
    for (const [blob, outline] of near ? near.#outlines : [])
      if (loader.has(blob)) checkout.#outlines.set(blob, outline);
    return checkout;
  }

  get commit(): string | null {
    return this.snapshot.kind === 'commit' ? this.snapshot.commit : null;
  }

  /** Loads other files, at the cost of those that differ, and keeps nothing of them. */
  load(files: readonly ConfigFile[], scripts = scriptsOf(this.snapshot), leftOut?: Layers): Promise<LoadedConfig> {
    return validateFiles(this.#loader.fork(leftOut), files, scripts);
  }

  hasFilesOf({ files }: Checkout): boolean {
    const idOf = (file: ConfigFile | undefined): string | undefined =>
      file && 'blob' in file ? file.blob : file?.refused;
    return (
      files.size === this.files.size && [...files].every(([path, file]) => idOf(file) === idOf(this.files.get(path)))
    );
  }

  bytesOf(path: string): Buffer | undefined {
    const file = this.files.get(path);
    if (file && 'refused' in file) throw new EditRefusal(409, `${path} cannot be edited: ${file.refused}`);
    return file?.bytes && Buffer.from(file.bytes.buffer, file.bytes.byteOffset, file.bytes.length);
  }

  /** That of a file which does not exist is empty. */
  outline(path: string): Outline {
    const file = this.files.get(path);
    const blob = file && 'blob' in file ? file.blob : '';
    const outline = this.#outlines.get(blob) ?? outlineOf(plainText(this.bytesOf(path)?.toString() ?? ''));
    this.#outlines.set(blob, outline);
    return outline;
  }

  find(id: string): Written {
    const task = this.#tasks.get(id);
    if (!task) {
      const why = this.config.findings.length > 0 ? ' (the head is not valid, so it may be in a broken file)' : '';
      throw new EditRefusal(404, noSuchTask(id, this.#tasks.keys()) + why);
    }
    const outline = this.outline(task.file);
    const slot = outline.slots.get(task.layers[0].find([]).marks[0]);
    if (!slot) throw new EditRefusal(409, `${id} is only an alias in ${task.file}: edit that file by hand`);
    return { task, slot, outline, members: this.#members.get(task.layers) ?? [id] };
  }

  /** Undefined when there is no such task. */
  textOf(id: string): string | undefined {
    if (!this.#tasks.has(id)) return undefined;
    const { outline, slot } = this.find(id);
    return ownText(outline.text, slot);
  }
}

/** Stands in for a commit where the source has none. */
export function fingerprintOf(text: string | undefined): string {
  return `text-${createHash('sha256')
    .update(text ?? '')
    .digest('hex')
    .slice(0, 32)}`;
}
