/** Turns edits into new files, and checks that they did what was asked and no more. */
import { isEnabled } from '../config/effective.ts';
import { isHidden, isYamlName, TASKS_DIRECTORY, type ConfigFile } from '../config/files.ts';
import { hasErrors } from '../config/finding.ts';
import { LARGEST_FILE } from '../config/limits.ts';
import type { LoadedConfig } from '../config/loader.ts';
import { SourceText } from '../config/source-text.ts';
import { parseYaml } from '../config/yaml/parse.ts';
import { textOf } from '../config/yaml/spelt.ts';
import { valueAt } from '../schema/data.ts';
import { blobId } from '../source/read-directory.ts';
import { TOO_LARGE } from '../source/refusals.ts';
import { messageOf } from '../text/errors.ts';
import { someOf } from '../text/words.ts';
import type { TaskEdit } from './api.ts';
import type { Checkout, Written } from './checkout.ts';
import { fieldValue } from './field-value.ts';
import { quickLoad } from './quick-load.ts';
import { EditRefusal } from './refusal.ts';
import { rewriteFile, type FileEdits, type Region, type Typed } from './rewrite-file.ts';
import { fieldPath, withEnabled, withValue } from './set-in-task.ts';
import { refuseLostAnchors, refuseSideEffects } from './side-effects.ts';
import { ownText } from './slot-text.ts';
import { plainText } from './splice.ts';

export interface Draft {
  /** What to write, by path. Null deletes. */
  changes: Map<string, Uint8Array | null>;
  after: LoadedConfig;
  regions: (Region & { file: string })[];
}

const LONGEST_NAME = 255;

/** With `isPreview`, places in a large file outside the edited task may be those from before the edit. */
export async function draftOf(head: Checkout, edits: TaskEdit[], isPreview = false): Promise<Draft> {
  const byFile = new Map<string, FileEdits>();
  const editsOf = (path: string): FileEdits => {
    const found = byFile.get(path) ?? { slots: new Map(), additions: [] };
    byFile.set(path, found);
    return found;
  };
  for (const [number, edit] of edits.entries()) {
    if (edit.op === 'create') {
      const typed = typedText(edit.text, number);
      editsOf(taskFile(edit.file ?? defaultFile(typed.text))).additions.push(typed);
      continue;
    }
    const change = changeFor(edit, number);
    for (const written of entriesOf(head, edit)) {
      const { task, slot, outline } = written;
      const { slots } = editsOf(task.file);
      const earlier = slots.get(slot);
      if (earlier === null || earlier?.edit !== undefined || (earlier && ['edit', 'delete'].includes(edit.op)))
        throw new EditRefusal(400, `${task.id} is deleted or given a new text, so no other edit can name it`);
      slots.set(slot, change(earlier?.text ?? ownText(outline.text, slot), written));
    }
  }

  const changes: Draft['changes'] = new Map();
  const regions: Draft['regions'] = [];
  for (const [file, fileEdits] of byFile) {
    const [old, outline] = [head.bytesOf(file)?.toString(), head.outline(file)];
    const { raw, regions: placed } = rewriteFile(old ?? '', outline, fileEdits);
    if (raw !== old) changes.set(file, raw === null ? null : Buffer.from(raw));
    regions.push(...placed.map((region) => ({ ...region, file })));
  }
  const replaced = edits[0]?.op === 'edit' ? head.find(edits[0].id).task.layers : undefined;
  const quick = isPreview && edits.length === 1 ? quickLoad(head, byFile, regions, replaced) : undefined;
  const after = await (quick ?? head.load(filesAfter(head, changes)));
  if (hasErrors(after.findings)) refuseLostAnchors(head, edits, after);
  else refuseSideEffects(head, edits, after);
  return { changes, after, regions };
}

function filesAfter(head: Checkout, changes: Draft['changes']): ConfigFile[] {
  const files = [...head.files.values()].filter(({ path }) => !changes.has(path));
  for (const [path, bytes] of changes) {
    if (!bytes) continue;
    files.push(
      bytes.length > LARGEST_FILE ? { path, refused: TOO_LARGE } : { path, bytes, blob: blobId(Buffer.from(bytes)) },
    );
  }
  return files;
}

/** Each text once, however many of its tasks are named. */
function entriesOf(head: Checkout, edit: Exclude<TaskEdit, { op: 'create' }>): Written[] {
  if (edit.op === 'edit') return [head.find(edit.id)];
  const named = new Set(edit.ids);
  const all = [...named].map((id) => head.find(id));
  const isWanted = ({ task }: Written): boolean =>
    (edit.op !== 'enable' && edit.op !== 'disable') || isEnabled(task.spec) !== (edit.op === 'enable');
  const entries = [...new Map(all.filter(isWanted).map((each) => [each.members, each])).values()];
  for (const { task, outline, members } of entries) {
    if (outline.hasFaults) throw new EditRefusal(409, `${task.file} has a syntax error: mend that first`);
    const others = members.filter((id) => !named.has(id));
    if (others.length === 0) continue;
    const verb = edit.op === 'set' ? 'changed' : `${edit.op}d`;
    throw new EditRefusal(
      409,
      `${task.id} comes from a matrix that also makes ${someOf(others)}, so it cannot be ${verb} alone: choose them all, or edit the matrix in its text`,
    );
  }
  return entries;
}

function changeFor(
  edit: Exclude<TaskEdit, { op: 'create' }>,
  number: number,
): (text: string, written: Written) => Typed | null {
  if (edit.op === 'edit') return () => typedText(edit.text, number);
  if (edit.op === 'delete') return () => null;
  const field = edit.op === 'set' && {
    path: fieldPath(edit.path),
    value: edit.value === null ? null : fieldValue(edit.value),
  };
  return (text, { task }) => {
    try {
      return {
        text: field ? withValue(text, task, field.path, field.value) : withEnabled(text, task, edit.op === 'enable'),
      };
    } catch (error) {
      if (!(error instanceof EditRefusal)) throw error;
      throw new EditRefusal(
        error.statusCode,
        `${task.id} cannot be changed this way, since ${messageOf(error)}: edit its text`,
      );
    }
  };
}

function typedText(raw: string, edit: number): Typed {
  const text = plainText(raw);
  const { entries, faults } = parseYaml(new SourceText('', text));
  const limit = faults.find(({ rule }) => rule === 'config/limit');
  if (limit) throw new EditRefusal(400, limit.message);
  if (entries.length + faults.length === 0) throw new EditRefusal(400, 'the text holds no task');
  return { text, edit };
}

/** While the id is being typed it may not be fit to name a file. */
function defaultFile(text: string): string {
  const ids = parseYaml(new SourceText('', text)).entries.flatMap(({ value }) => textOf(valueAt(value, ['id'])) ?? []);
  const stem = /[a-z0-9][a-z0-9._-]{0,199}/.exec(ids[0]?.replaceAll(/[._-]?\$\{\{.*?\}\}/g, '') ?? '')?.[0];
  return `${TASKS_DIRECTORY}/${stem ?? 'new-task'}.yaml`;
}

/** Also refuses what a clone on Windows could not check out. */
function taskFile(path: string): string {
  const [root, ...names] = path.split('/');
  const isOdd = (name: string): boolean =>
    /^$|[\\:*?"<>|\p{Cc}\p{Cf}\p{Cs}]|[. ]$|^git~\d/iu.test(name) || Buffer.byteLength(name) > LONGEST_NAME;
  if (root !== TASKS_DIRECTORY || !isYamlName(path) || isHidden(path) || names.some(isOdd)) {
    throw new EditRefusal(
      400,
      `the file must be under ${TASKS_DIRECTORY}/ and end in .yaml or .yml, with no name that starts with a dot and none of \\:*?"<>|`,
    );
  }
  return path;
}
