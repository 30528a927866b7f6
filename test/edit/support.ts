import { Checkout } from '../../src/edit/checkout.ts';
import { draftOf } from '../../src/edit/draft.ts';
import { Editor } from '../../src/edit/editor.ts';
import { scratch } from '../support/files.ts';

export const FILE = 'tasks/a.yaml';
export const SETTINGS = 'defaults: { every: 1m }\ntemplates: { up: { host: {} } }\n';

/** Text alone is one task file, beside settings that leave a task little to say. */
const filesOf = (files) => (typeof files === 'string' ? { [FILE]: files, 'watchbill.yaml': SETTINGS } : files);

export const checkoutOf = (files) => Checkout.of({ kind: 'directory', directory: scratch(filesOf(files)) });

/** The task file after edits whose result must be valid. Null if it is deleted. */
export async function edited(files, ...edits) {
  const { changes, after } = await draftOf(await checkoutOf(files), edits);
  if (after.findings.length > 0) throw new Error(`${after.findings[0]?.message}\n${String(changes.get(FILE))}`);
  if (!changes.has(FILE)) return filesOf(files)[FILE];
  const bytes = changes.get(FILE);
  return bytes && Buffer.from(bytes).toString();
}

export function editorOf(files) {
  const [editor, tip] = [new Editor(), { kind: 'directory', directory: scratch(filesOf(files)) } as const];
  return {
    directory: tip.directory,
    plan: (edits, base?) => editor.plan(tip, { edits, base }, Date.now()),
    source: (id) => editor.source(tip, id),
    starters: () => editor.starters(tip),
  };
}
