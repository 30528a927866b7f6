import type { Layers } from '../config/layer.ts';
import type { LoadedConfig } from '../config/loader.ts';
import { blobId } from '../source/read-directory.ts';
import { KiB } from '../text/size.ts';
import type { Checkout } from './checkout.ts';
import type { Draft } from './draft.ts';
import { mayHaveAnchor, shapeOf } from './nodes.ts';
import type { FileEdits } from './rewrite-file.ts';
import { ownText } from './slot-text.ts';

const LARGE_FILE = 64 * KiB;
const ALIAS = /(?:^|[:,[{-])\s*\*[^\s*/]/m;

/**
 * Parsing a file of 10,000 tasks at each keystroke would take seconds. One typed text that shares no anchor with the
 * rest is loaded as a file of its own instead, at the lines and columns that it will have. Undefined for anything else.
 */
export function quickLoad(
  head: Checkout,
  byFile: ReadonlyMap<string, FileEdits>,
  [region]: Draft['regions'],
  replaced: Layers | undefined,
): Promise<LoadedConfig> | undefined {
  const edits = region && byFile.get(region.file);
  if (!edits) return undefined;
  const { text } = head.outline(region.file);
  const [[slot, typed] = [undefined, edits.additions[0]]] = edits.slots;
  if (!typed || text.length < LARGE_FILE || head.config.findings.length > 0) return undefined;
  if (mayHaveAnchor(typed.text) || ALIAS.test(typed.text) || (slot && mayHaveAnchor(ownText(text, slot))))
    return undefined;
  // A list or a second document means something else inside a list.
  if (shapeOf(typed.text) === 'other') return undefined;

  const lines = typed.text.split('\n').map((line, i) => ' '.repeat(region.shifts[i] ?? 0) + line);
  const bytes = Buffer.from('\n'.repeat(region.line - 1) + lines.join('\n'));
  return head.load([...head.files.values(), { path: region.file, bytes, blob: blobId(bytes) }], undefined, replaced);
}
